"""What people know better than hindsight: a CUE sheet's tracks, and the user's own edits.

An edit names times and never track numbers, so it still fits when another model, or more sound, moves the tracks.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import attrgetter

from macroviz.model.legend import MUSIC, STATES
from macroviz.tracking.hindsight import Hindsight, Section, Track, settle_track
from macroviz.tracking.readings import Readings
from macroviz.tracking.runs import Run
from macroviz.tracking.sections import sections_of

SHORTEST_TRACK_S = 3.0  # That an edit may leave: one window.
_SAME_START_S = 15.0  # A sheet's track that starts this near a blend's middle has that blend.
_by_start = attrgetter("start")
_by_end = attrgetter("end")


@dataclass(frozen=True)
class TrackEdit:
    """The tracks from the one at `from_s` to the one at `until_s` become one, or two if there is a `cut_s`.

    With a `title`, the track at `from_s` is only named; "" gives it back the title that it had by itself.
    """

    from_s: float
    until_s: float
    cut_s: float | None = None
    title: str | None = None

    @classmethod
    def name(cls, track: Track, title: str) -> "TrackEdit":
        return cls(_middle_s(track), _middle_s(track), title=title)

    @classmethod
    def split(cls, time_s: float) -> "TrackEdit":
        return cls(time_s, time_s, time_s)

    @classmethod
    def merge(cls, first: Track, second: Track) -> "TrackEdit":
        return cls(_middle_s(first), _middle_s(second))

    @classmethod
    def move(cls, first: Track, second: Track, time_s: float) -> "TrackEdit":
        """The second is to start at `time_s`, which lies within one of them."""
        return cls(min(_middle_s(first), time_s), max(_middle_s(second), time_s), time_s)


@dataclass(frozen=True)
class Corrections:
    """`listed` is the start in seconds and the title of each track of a sheet. `edits` follow it, in their order."""

    listed: tuple[tuple[float, str], ...] = ()
    edits: tuple[TrackEdit, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.listed or self.edits)


@dataclass(frozen=True)
class _Part:
    """A track before it is settled. `name` is the user's, and `title` the sheet's."""

    start: float
    end: float
    blend: float = 0.0
    title: str = ""
    name: str = ""


def corrected(found: Hindsight, readings: Readings, corrections: Corrections) -> Hindsight:
    """`found` is the hindsight of `readings`. The tracks that change are settled anew, and the sections with them."""
    if not corrections or not found.tracks:
        return found
    runs = _runs(found.sections)
    music = [run for run in runs if run.state == MUSIC]
    parts = _on_music(_listed_parts(found.tracks, corrections.listed), music)
    for edit in corrections.edits:
        first, stop = bisect_right(parts, edit.from_s, key=_by_end), bisect_left(parts, edit.until_s, key=_by_start)
        if first < stop:
            parts[first:stop] = _on_music(_edited(parts[first:stop], edit), music)
    unchanged = {(track.start, track.end): track for track in found.tracks}
    tracks = []
    for number, part in enumerate(parts, 1):
        track = unchanged.get((part.start, part.end)) or settle_track(readings, 0, part.start, part.end, part.blend)
        tracks.append(replace(track, number=number, title=part.name or part.title or track.title))
    return Hindsight(list(sections_of(runs, tracks)), tracks)


def _middle_s(track: Track) -> float:
    return round((track.start + track.end) / 2, 1)


def _runs(sections: Sequence[Section]) -> list[Run]:
    runs: list[Run] = []
    for section in sections:
        state = STATES.index(section.state)
        goes_on = runs and (runs[-1].end_s, runs[-1].state) == (section.start, state)
        runs.append(Run(runs.pop().start_s if goes_on else section.start, section.end, state))
    return runs


def _listed_parts(tracks: Sequence[Track], listed: Sequence[tuple[float, str]]) -> list[_Part]:
    """The sheet's tracks, after those that were found before its first."""
    first_s = listed[0][0] if listed else float("inf")
    parts = [_Part(track.start, min(track.end, first_s), track.blend) for track in tracks if track.start < first_s]
    if listed and parts and first_s - parts[-1].start < _SAME_START_S:  # The same track, found a little early.
        listed = [(parts.pop().start, listed[0][1]), *listed[1:]]
    for (start_s, title), (end_s, _) in pairwise([*listed, (tracks[-1].end, "")]):
        blend_s = max((track.blend for track in tracks if abs(track.start - start_s) < _SAME_START_S), default=0.0)
        parts.append(_Part(round(start_s, 2), round(end_s, 2), blend_s, title))
    return parts


def _edited(parts: list[_Part], edit: TrackEdit) -> Iterator[_Part]:
    first, last = parts[0], parts[-1]
    if edit.title is not None:
        yield from (replace(first, name=edit.title), *parts[1:])
    elif edit.cut_s is None:
        yield replace(first, end=last.end, title=first.title or last.title, name=first.name or last.name)
    elif first.start < edit.cut_s < last.end:
        yield replace(first, end=edit.cut_s)
        yield _Part(edit.cut_s, last.end) if first is last else replace(last, start=edit.cut_s)
    else:
        yield from parts


def _on_music(parts: Iterator[_Part] | list[_Part], music: list[Run]) -> list[_Part]:
    """Each without the talk or silence at its ends. One that holds no music is left out."""
    kept = []
    for part in parts:
        first = bisect_right(music, part.start, key=attrgetter("end_s"))
        stop = bisect_left(music, part.end, key=attrgetter("start_s"))
        if first < stop and part.start < part.end:
            start_s, end_s = max(part.start, music[first].start_s), min(part.end, music[stop - 1].end_s)
            kept.append(part if (start_s, end_s) == (part.start, part.end) else replace(part, start=start_s, end=end_s))
    return kept
