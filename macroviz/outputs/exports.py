"""A recording as a CSV, JSON, CUE or Audacity label file."""

import json
from bisect import bisect_right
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
from macroviz.tracking.readings import Readings
from macroviz.tracking.sections import Section

# A station names a track within seconds of its start, before or after.
TITLE_LAG_S = 10.0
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
    document["sections"] = [
        {key: None if value in ("", ()) else value for key, value in asdict(section).items()}
        for section in readings.sections()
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
    for number, (section, name) in enumerate(_named_sections(recording.readings), 1):
        seconds, frames = divmod(round(section.start * _CUE_FRAMES_PER_S), _CUE_FRAMES_PER_S)
        lines.append(f"  TRACK {number:02} AUDIO")
        lines.append(f"    TITLE {quoted(name)}")
        lines.append(f"    INDEX 01 {seconds // 60:02}:{seconds % 60:02}:{frames:02}")
    return (f"{line}\r\n".encode() for line in lines)


def _labels(recording: Recording) -> Iterator[bytes]:
    labels = [(section.start, section.end, name) for section, name in _named_sections(recording.readings)]
    labels += [(e.time, e.time, e.text or "Marker") for e in recording.readings.events if e.type == "marker"]
    return (f"{start:.6f}\t{end:.6f}\t{one_line(name)}\n".encode() for start, end, name in sorted(labels))


def _named_sections(readings: Readings) -> Iterator[tuple[Section, str]]:
    """Each section with a name such as "Electronic, 128 BPM: Artist - Title"."""
    titles = [event for event in readings.events if event.type == "title"]
    times = [event.time for event in titles]
    for section in readings.sections():
        name = title(section.label) + (f", {section.bpm:.0f} BPM" if section.bpm else "")
        known = bisect_right(times, min(section.start + TITLE_LAG_S, section.end))
        playing = titles[known - 1].text if known else None
        yield section, f"{name}: {playing}" if playing else name


FORMATS: dict[str, Callable[[Recording], Iterator[bytes]]] = {
    "csv": _csv,
    "json": _json,
    "cue": _cue,
    "labels": _labels,
}
