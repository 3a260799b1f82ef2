"""A recording as a CSV, JSON, CUE or Audacity label file."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path

from macroviz.files import replacing
from macroviz.model.legend import title
from macroviz.outputs import jsonl
from macroviz.outputs.recording import Recording
from macroviz.outputs.rows import csv_rows, json_rows
from macroviz.outputs.text import csv_cell
from macroviz.text import one_line
from macroviz.tracking.hindsight import Section, Track
from macroviz.tracking.titles import Titles

_CUE_FRAMES_PER_S = 75
_CUE_FILE_TYPES = {".mp3": "MP3", ".aif": "AIFF", ".aiff": "AIFF"}


def export(recording: Recording, path: Path, form: str) -> None:
    """Writes one of FORMATS. An existing file is replaced only by a complete one."""
    with replacing(path) as file:
        file.writelines(FORMATS[form](recording))


def _csv(recording: Recording) -> Iterator[bytes]:
    yield ",".join(map(csv_cell, recording.readings.columns)).encode() + b"\n"
    yield from csv_rows(recording.readings)


def _json(recording: Recording) -> Iterator[bytes]:
    readings = recording.readings
    document = jsonl.header(readings.legend, source=recording.source, started_at=recording.started_at)
    del document["type"]
    settled = recording.settled()
    for name, parts in ("sections", settled.sections), ("tracks", settled.tracks):
        document[name] = [
            {key: None if value in ("", ()) else value for key, value in asdict(part).items()} for part in parts
        ]
    document["events"] = [event.to_json() for event in readings.events]
    # The readings are streamed into the last list, since a night of them as Python objects would fill the memory.
    yield json.dumps({**document, "readings": []}).removesuffix("]}").encode()
    rows = json_rows(readings)
    yield next(rows, b"").removeprefix(b",")
    yield from rows
    yield b"\n]}\n"


def _cue(recording: Recording) -> Iterator[bytes]:
    def quoted(text: str) -> str:
        # The format has no escapes, though some readers take a backslash as one.
        return '"{}"'.format(one_line(text).replace('"', "'").replace("\\", "/"))

    file_type = _CUE_FILE_TYPES.get(Path(recording.source).suffix.lower(), "WAVE")
    lines = [f"TITLE {quoted(recording.source)}", f"FILE {quoted(recording.source)} {file_type}"]
    for number, (part, name) in enumerate(_named_contents(recording), 1):
        seconds, frames = divmod(round(part.start * _CUE_FRAMES_PER_S), _CUE_FRAMES_PER_S)
        lines.append(f"  TRACK {number:02} AUDIO")
        lines.append(f"    TITLE {quoted(name)}")
        lines.append(f"    INDEX 01 {seconds // 60:02}:{seconds % 60:02}:{frames:02}")
    return (f"{line}\r\n".encode() for line in lines)


def _labels(recording: Recording) -> Iterator[bytes]:
    labels = [(part.start, part.end, name) for part, name in _named_contents(recording)]
    labels += [(e.time, e.time, e.text or "Marker") for e in recording.readings.events if e.type == "marker"]
    return (f"{start:.6f}\t{end:.6f}\t{one_line(name)}\n".encode() for start, end, name in sorted(labels))


def _named_contents(recording: Recording) -> Iterator[tuple[Track | Section, str]]:
    """Each track, and what lies between them, with a name such as "House, 128 BPM, A minor: Artist - Title"."""
    settled, titles = recording.settled(), Titles(recording.readings.events)
    songs = {track.title for track in settled.tracks}
    for part in settled.contents():
        if isinstance(part, Track):
            facts = [title(part.style or part.label), part.bpm and f"{part.bpm:.0f} BPM", part.key]
            name, playing = ", ".join(fact for fact in facts if fact), part.title
        else:
            # A song's title often stays up through the talk after it.
            name, playing = title(part.state), titles.during(part.start, part.end)
            playing = "" if playing in songs else playing
        yield part, f"{name}: {playing}" if playing else name


FORMATS: dict[str, Callable[[Recording], Iterator[bytes]]] = {
    "csv": _csv,
    "json": _json,
    "cue": _cue,
    "labels": _labels,
}
