"""The play log: one row for each song, talk break, silence or loss.

Titles say which songs there were, and the sound says where they start and end. Music without a title is cut into the
tracks of hindsight.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile, zip_longest

from macroviz.outputs.recording import Recording
from macroviz.outputs.reports.sound import REACH_S, Sound, Stretch, append_joined
from macroviz.outputs.reports.titles import SHORTEST_SONG_S, Airing, airings, song_airings, split_title, title_key
from macroviz.tracking.hindsight import Hindsight, Track, hindsight, settle_track
from macroviz.tracking.readings import Readings

_SHORTEST_BREAK_S = 4.0  # Less is the pause between two songs.
_LONGEST_PASSAGE_S = 60.0  # Of rap, speech or noise within a song.
_LONGEST_SONG_S = 900.0  # A title that stays for longer names a programme or a work in several parts.


@dataclass(frozen=True, slots=True)
class Play:
    """`kind` is song, speech, noise, silence or lost. Only a song has the later fields, and those where known.

    `resumes` marks a later part of a song that was interrupted or cut, so that it counts as played once.
    """

    start_s: float
    end_s: float
    kind: str
    artist: str = ""
    title: str = ""
    genre: str = ""
    style: str = ""
    bpm: float | None = None
    key: str = ""
    energy: float | None = None
    weights: tuple[float, ...] = ()
    resumes: bool = False

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def name(self) -> str:
        return f"{self.artist} – {self.title}" if self.artist else self.title

    @property
    def identity(self) -> str:
        """The same for every play of one song, and empty without a title."""
        return title_key(self.name)


def play_log(recording: Recording) -> list[Play]:
    """In order and with no gaps, on the readings' clock.

    A file, and whatever the user has corrected, keeps the tracks that the window shows.
    """
    readings = recording.readings
    if recording.started_at is None or recording.corrections:
        settled = recording.settled()
        rows = list(_contents(settled))
    else:
        # Hindsight would lean on the titles, and the sound is wanted as a witness against them.
        settled = hindsight(replace(readings, events=tuple(e for e in readings.events if e.type != "title")))
        rows = _broadcast(recording, Sound(readings, settled))
    return list(_plays(rows, settled, replace(readings, events=())))


def _contents(settled: Hindsight) -> Iterator[Stretch]:
    contents = settled.contents()
    for item, following in zip_longest(contents, contents[1:]):
        end_s = item.end if following is None else min(item.end, following.start)
        yield Stretch(item.start, end_s, *(("music", item.title) if isinstance(item, Track) else (item.state,)))
        if following and following.start > end_s:
            yield Stretch(end_s, following.start, "lost")


def _broadcast(recording: Recording, sound: Sound) -> list[Stretch]:
    if not sound.stretches:
        return []
    start_s, end_s = sound.stretches[0].start_s, sound.stretches[-1].end_s
    songs = song_airings(airings(recording.readings.events, end_s), recording.source, sound)
    songs, starts_s = _aligned(songs, sound, end_s)
    parts = _by_track(sound.between(start_s, starts_s[0] if songs else end_s), sound)
    for song, (from_s, to_s) in zip(songs, pairwise([*starts_s, end_s]), strict=True):
        parts += _under_title(song, sound.between(from_s, to_s), sound)
    return _without_scraps(parts) if parts else []


def _aligned(songs: list[list[Airing]], sound: Sound, end_s: float) -> tuple[list[list[Airing]], list[float]]:
    """The songs, without those that the next leaves no room for, and where each starts."""
    kept: list[list[Airing]] = []
    starts_s: list[float] = []
    for song in songs:
        start_s = min(sound.likeliest_start(song[0].start_s), end_s)
        while len(kept) > 1 and start_s - starts_s[-1] < SHORTEST_SONG_S:
            kept.pop()
            starts_s.pop()
        if kept and kept[-1][0].key == song[0].key:
            kept[-1] = kept[-1] + song
        else:
            kept.append(song)
            starts_s.append(max([start_s, *starts_s[-1:]]))
    return kept, starts_s


def _under_title(song: list[Airing], parts: list[Stretch], sound: Sound) -> list[Stretch]:
    """The song among all that was heard until the next title, which may also be talk, jingles and untitled music."""

    def is_shown(part: Stretch) -> bool:
        return any(a.start_s - REACH_S < part.end_s and a.end_s - REACH_S > part.start_s for a in song)

    def goes_on(before: Stretch, after: Stretch, has_speech: bool) -> bool:
        break_s, is_still_shown = after.start_s - before.end_s, after.start_s < song[-1].end_s - REACH_S
        if not has_speech:
            return break_s < _LONGEST_PASSAGE_S
        is_passage = break_s < min(_LONGEST_PASSAGE_S, before.duration_s, after.duration_s)
        return is_passage and (is_still_shown or not sound.has_track_start(before.end_s, after.start_s))

    parts = _bridged(_with_intro(parts), goes_on)
    music = [part for part in parts if part.kind == "music"]
    # The first that is long enough to be a song, or else the longest.
    main = max(music, key=lambda part: min(part.duration_s, 2 * SHORTEST_SONG_S), default=None)
    rows: list[Stretch] = []
    is_on = False
    for part in parts:
        is_announced = any(abs(airing.start_s - part.start_s) < REACH_S for airing in song[1:])
        is_on = part is main or (part.kind == "music" and is_announced) or (is_on and part.kind != "speech")
        if part.kind != "music" or not is_on or not (part is main or is_shown(part)):
            rows += _by_track([part], sound)
        elif part.duration_s <= _LONGEST_SONG_S:
            rows.append(replace(part, title=song[0].text))
        else:
            first, *others = _by_track([part], sound)
            rows += [replace(one, title=song[0].text * (one is first or is_shown(one))) for one in (first, *others)]
    return rows


def _with_intro(parts: list[Stretch]) -> list[Stretch]:
    """Noise that begins with a title is the song's own: wind, a crowd or a drone."""
    opening = list(takewhile(lambda part: part.kind in ("music", "noise"), parts))
    intro = list(takewhile(lambda part: part.kind == "noise" or part.duration_s < SHORTEST_SONG_S, opening))
    intro_s = sum(part.duration_s for part in intro)
    has_more_music = len(opening) > len(intro)
    if not intro or (intro_s > _LONGEST_PASSAGE_S if has_more_music else intro_s < 2 * REACH_S):
        return parts
    return [Stretch(parts[0].start_s, intro[-1].end_s, "music"), *parts[len(intro) :]]


def _bridged(parts: Sequence[Stretch], goes_on: Callable[[Stretch, Stretch, bool], bool]) -> list[Stretch]:
    """Takes pauses into the music around them.

    Speech and noise go too if `goes_on`, given the music before and after them and whether there was speech.
    """
    joined: list[Stretch] = []
    last_music: int | None = None
    for part in parts:
        if part.kind == "music" and last_music is not None:
            before, kinds = joined[last_music], {other.kind for other in joined[last_music + 1 :]}
            is_pause = "lost" not in kinds and part.start_s - before.end_s < _SHORTEST_BREAK_S
            if is_pause or (kinds <= {"speech", "noise"} and goes_on(before, part, "speech" in kinds)):
                del joined[last_music + 1 :]
        append_joined(joined, part)
        if part.kind == "music":
            last_music = len(joined) - 1
    return joined


def _by_track(parts: Sequence[Stretch], sound: Sound) -> list[Stretch]:
    """Cuts the music where tracks start."""
    rows = []
    starts_s = sound.track_starts_s
    for part in _bridged(parts, lambda before, after, _: not sound.has_track_start(before.end_s, after.start_s)):
        inside = slice(bisect_right(starts_s, part.start_s + REACH_S), bisect_left(starts_s, part.end_s - REACH_S))
        cuts_s = starts_s[inside] if part.kind == "music" else []
        rows += [Stretch(*ends_s, part.kind) for ends_s in pairwise([part.start_s, *cuts_s, part.end_s])]
    return rows


def _without_scraps(parts: list[Stretch]) -> list[Stretch]:
    """A jingle goes to the talk beside it, and a pause to whatever came before. A loss is always a row."""
    rows: list[Stretch] = []
    for part, following in zip(parts, [*parts[1:], None], strict=True):
        before = rows[-1] if rows and rows[-1].kind != "lost" else None
        kinds_beside = [other.kind for other in (before, following) if other]
        if part.kind == "music" and not part.title and part.duration_s < SHORTEST_SONG_S and following and before:
            part = replace(part, kind="speech") if "speech" in kinds_beside else part
        if before and (
            (part.kind not in ("music", "lost") and part.duration_s < _SHORTEST_BREAK_S and following)
            or (part.kind == before.kind != "music")
        ):
            rows[-1] = replace(before, end_s=part.end_s)
        elif before and len(rows) == 1 and part.kind != "lost" and before.duration_s < _SHORTEST_BREAK_S:
            rows[0] = replace(part, start_s=before.start_s)  # Tuning in gives a first guess, or a song's last notes.
        elif part.duration_s > 0:
            rows.append(part)
    return rows


def _plays(rows: list[Stretch], settled: Hindsight, readings: Readings) -> Iterator[Play]:
    last_title = ""
    for row in rows:
        if row.kind != "music":
            yield Play(row.start_s, row.end_s, row.kind)
            continue
        track = settled.track_at((row.start_s + row.end_s) / 2)
        if not track or max(abs(track.start - row.start_s), abs(track.end - row.end_s)) > _SHORTEST_BREAK_S:
            track = settle_track(readings, 0, row.start_s, row.end_s)
        values = track.genre, track.style, track.bpm, track.key, track.energy, track.weights
        artist, title = split_title(row.title)
        resumes = bool(row.title) and row.title == last_title
        yield Play(row.start_s, row.end_s, "song", artist, title, *values, resumes=resumes)
        last_title = row.title or last_title
