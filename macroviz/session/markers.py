"""Moments that the user marked, kept between runs in the store."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from macroviz.errors import MacrovizError
from macroviz.outputs.recording import Recording
from macroviz.session.store import FILES, Tables, connect, file_key, fingerprint, live_key
from macroviz.text import one_line
from macroviz.tracking.events import Event

Edits = Mapping[float, str | None]  # Names by time in seconds. None deletes the marker there, also a journal's own.

_MARKERS = Tables("markers", ("CREATE TABLE markers (key TEXT, time_s REAL, name TEXT, PRIMARY KEY (key, time_s))",))


@dataclass(frozen=True)
class Stored:
    """What the store holds under `key`. If it cannot be used, the key is empty and `trouble` says why."""

    key: str
    edits: Edits
    trouble: str = ""


def of_file(path: Path) -> Stored:
    return _load(lambda: file_key(path))


def of_journal(path: Path, recording: Recording) -> Stored:
    """By its source and start, which stay the same while the journal grows."""
    started_at = recording.started_at
    return _load(lambda: fingerprint(path) if started_at is None else live_key(recording.source, started_at))


def by_fingerprint() -> dict[str, list[tuple[float, str]]]:
    """The times in seconds and the names of the markers of every audio file that has any. No file is opened."""
    query = "SELECT fingerprint, time_s, name FROM markers JOIN files USING (key) WHERE name NOTNULL ORDER BY time_s"
    found = defaultdict(list)
    with connect(FILES, _MARKERS) as store:
        for file, time_s, name in store.execute(query):
            found[file].append((time_s, name))
    return dict(found)


def save_edits(key: str, edits: Edits) -> None:
    """Touches only these markers, so two windows on one file do not undo each other."""
    rows = [(key, time_s, name and one_line(name)) for time_s, name in edits.items()]
    with connect(_MARKERS) as store:
        store.executemany("INSERT OR REPLACE INTO markers VALUES (?, ?, ?)", rows)


def edited(events: Iterable[Event], edits: Edits) -> list[Event]:
    """The events in order of time, with their markers added, renamed and deleted."""
    kept = [event for event in events if event.type != "marker" or event.time not in edits]
    named = [Event("marker", time_s, text=name) for time_s, name in edits.items() if name is not None]
    return sorted(kept + named, key=lambda event: event.time)


def _load(find_key: Callable[[], str]) -> Stored:
    try:
        key = find_key()
        with connect(_MARKERS) as store:
            return Stored(key, dict(store.execute("SELECT time_s, name FROM markers WHERE key = ?", [key])))
    except MacrovizError as error:
        return Stored("", {}, f"Markers cannot be kept. {error}")
