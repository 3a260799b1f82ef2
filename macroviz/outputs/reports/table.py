"""Play logs as CSV, and as text for a terminal."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo

from macroviz.model.legend import genre_title
from macroviz.outputs.reports.logs import Log
from macroviz.outputs.reports.totals import KIND_NAMES
from macroviz.outputs.summary import aligned
from macroviz.outputs.text import clock, csv_cell

CSV_COLUMNS = "source,start,start_s,duration_s,kind,artist,title,genre,style,bpm,key,energy"
HEADINGS = ["Start", "Length", "Played", "Genre", "BPM", "Key", "Energy"]
_WORD_COLUMNS = (2, 3, 5)


def csv_lines(logs: Sequence[Log], zone: tzinfo | None) -> Iterator[str]:
    """It begins with the byte-order mark by which spreadsheets know that the titles are UTF-8."""
    yield f"\ufeff{CSV_COLUMNS}"
    for log in logs:
        for play in log.plays:
            start = "" if log.started_at is None else log.clock_time(play.start_s, zone).isoformat()
            times = [start, f"{play.start_s:.1f}", f"{round(play.end_s, 1) - round(play.start_s, 1):.1f}"]
            words = [play.kind, play.artist, play.title, play.genre, play.style]
            yield ",".join(map(csv_cell, [log.name, *times, *words, _tenths(play.bpm), play.key, _tenths(play.energy)]))


def readable_rows(log: Log, zone: tzinfo | None, time_format: str) -> Iterator[list[str]]:
    """The cells under HEADINGS for each play. The tracks of a set are numbered where they have no title."""
    tracks = 0
    for play in log.plays:
        tracks += play.kind == "song"
        if log.started_at is None:
            start, kind = clock(play.start_s), f"Track {tracks}" if play.kind == "song" else KIND_NAMES[play.kind]
        else:
            start, kind = log.clock_time(play.start_s, zone).strftime(time_format), KIND_NAMES[play.kind]
        genre, tempo = genre_title(play.style or play.genre), f"{play.bpm:.0f}" if play.bpm else ""
        yield [start, clock(round(play.duration_s)), play.name or kind, genre, tempo, play.key, _tenths(play.energy)]


def text_table(log: Log, zone: tzinfo | None) -> str:
    return aligned([HEADINGS, *readable_rows(log, zone, "%Y-%m-%d %H:%M:%S")], words=_WORD_COLUMNS)


def _tenths(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}"
