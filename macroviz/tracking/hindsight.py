"""Sections and tracks, settled with all that came before and after them.

Readings use only the past. Whatever shows an analysed moment takes it from here, so that no two places disagree.
Only the readings on whole seconds are weighed, so a journal's digests give the same tracks as all its readings do.
"""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from macroviz.model.legend import STATES
from macroviz.tracking.boundaries import LOOK_AHEAD_S
from macroviz.tracking.runs import find_runs
from macroviz.tracking.sections import Section, sections_of
from macroviz.tracking.settling import Track, divide, music_seconds, settle
from macroviz.tracking.spans import Span, track_spans
from macroviz.tracking.titles import Titles

if TYPE_CHECKING:
    from macroviz.tracking.readings import Readings

__all__ = ["Hindsight", "Section", "Track", "hindsight", "settle_track"]

_FINAL_AFTER_S = LOOK_AHEAD_S + 60  # Nothing that comes this much later changes what was settled.
_by_start = attrgetter("start")

Stretch = TypeVar("Stretch", Section, Track)


@dataclass(frozen=True)
class Hindsight:
    """Both lists are in order of time. Sections cover all that was heard, and tracks cover the music."""

    sections: list[Section] = field(default_factory=list)
    tracks: list[Track] = field(default_factory=list)

    def section_at(self, time_s: float) -> Section | None:
        return _at(self.sections, time_s)

    def track_at(self, time_s: float) -> Track | None:
        """The settled values at a moment. A track can span a short interruption, which only its section shows."""
        return _at(self.tracks, time_s)

    def lengthened(self, end_s: float) -> "Hindsight":
        """With whatever is under way going on until `end_s`."""
        was_s = self.sections[-1].end
        tracks = [replace(track, end=end_s) if track.end == was_s else track for track in self.tracks[-1:]]
        return Hindsight([*self.sections[:-1], replace(self.sections[-1], end=end_s)], [*self.tracks[:-1], *tracks])

    def contents(self) -> list[Track | Section]:
        """The tracks, and the talk, noise and silence between them, in order."""
        between = (s for s in self.sections if s.state != "music" and not self.track_at((s.start + s.end) / 2))
        return sorted([*self.tracks, *between], key=_by_start)


def hindsight(readings: "Readings", earlier: Hindsight | None = None) -> Hindsight:
    """`earlier` is the result for the same readings before they grew. It saves settling the distant past again."""
    earlier = earlier or Hindsight()
    again_s = _start_again_s(earlier)
    records = readings.records[bisect_left(readings.records["time"], again_s) :]
    runs, genre_changes_s = find_runs(records)
    runs = [replace(run, start_s=max(run.start_s, again_s)) for run in runs if run.end_s > again_s]
    titles = Titles(readings.events)
    seconds = music_seconds(records, again_s, np.inf)
    spans = track_spans(runs, seconds, genre_changes_s, titles.times_s)
    if spans and (reopened := earlier.track_at(spans[0].start_s)) and reopened.start == again_s:
        spans[0] = replace(spans[0], blend_s=reopened.blend)

    tracks = earlier.tracks[: bisect_left(earlier.tracks, again_s, key=_by_start)]
    for span, own_seconds in zip(spans, divide(seconds, spans), strict=True):
        title = titles.during(span.start_s, span.end_s)
        tracks.append(settle(own_seconds, readings.legend, span, len(tracks) + 1, title))

    sections = earlier.sections[: bisect_left(earlier.sections, again_s, key=_by_start)]
    if sections and sections[-1].end >= again_s and sections[-1].state == STATES[runs[0].state]:
        runs[0] = replace(runs[0], start_s=sections.pop().start)  # It may go on past the new start.
    first = bisect_right(tracks, runs[0].start_s, key=attrgetter("end")) if runs else 0
    return Hindsight([*sections, *sections_of(runs, tracks[first:])], tracks)


def settle_track(readings: "Readings", number: int, start_s: float, end_s: float, blend_s: float = 0.0) -> Track:
    """The values of any stretch that is taken for one track, such as one that a user has split, merged or moved."""
    seconds = music_seconds(readings.records, start_s, end_s)
    title = Titles(readings.events).during(start_s, end_s)
    return settle(seconds, readings.legend, Span(start_s, end_s, blend_s), number, title)


def _start_again_s(earlier: Hindsight) -> float:
    """The last start of a track, or of a section outside any track, that no later reading can move."""
    if not earlier.sections:
        return -np.inf
    final_s = earlier.sections[-1].end - _FINAL_AFTER_S
    section = earlier.sections[max(bisect_right(earlier.sections, final_s, key=_by_start) - 1, 0)]
    stretch = earlier.track_at(min(final_s, section.end)) or section
    return stretch.start if stretch.start <= final_s else -np.inf


def _at(stretches: list[Stretch], time_s: float) -> Stretch | None:
    begun = bisect_right(stretches, time_s, key=_by_start)
    return stretches[begun - 1] if begun and time_s <= stretches[begun - 1].end else None
