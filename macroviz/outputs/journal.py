"""The journal: readings and events saved as they come, never audio.

A line that names the format, then chunks: a kind, a length, a CRC-32 and a body. The file only ever grows, so
whatever stops the program, it holds whole chunks and at most one torn one at the end.
"""

import json
import os
import struct
import threading
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from macroviz.errors import OutputError
from macroviz.model.legend import STATES, Legend
from macroviz.outputs import jsonl
from macroviz.outputs.recording import Recording
from macroviz.tracking.events import Event
from macroviz.tracking.readings import Readings, record_type

SUFFIX = ".mvj"
FLUSH_S = 1.0
_NAME = b"macroviz journal "
_FIRST_LINE = _NAME + b"1\n"
_CHUNK = struct.Struct("<4sII")
_HEADER, _READINGS, _EVENT = b"mvjH", b"mvjR", b"mvjE"


class JournalWriter:
    """Saves to a new file from a thread of its own, so that a slow or full disk never holds up tracking.

    What cannot be written is kept and tried again. `on_trouble` is told, on that thread, once for each outage.
    """

    def __init__(
        self, path: Path, legend: Legend, *, source: str, started_at: float | None, on_trouble: Callable[[str], None]
    ) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("xb", buffering=0)
        except OSError as error:
            raise OutputError(f"{path}: cannot start a journal there: {error.strerror}") from error
        self.path = path
        self._on_trouble = on_trouble
        self._failing = False
        self._waiting: deque[Readings] = deque()
        header = jsonl.header(legend, source=source, started_at=started_at)
        self._unwritten = bytearray(_FIRST_LINE + _chunk(_HEADER, jsonl.line(header).encode()))
        self._write_out()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="journal", daemon=True)
        self._thread.start()

    def write(self, readings: Readings) -> None:
        self._waiting.append(readings)

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def __enter__(self) -> "JournalWriter":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _run(self) -> None:
        with self._file:
            while not self._closing.wait(FLUSH_S):
                self._flush()
            self._flush()

    def _flush(self) -> None:
        parts = [self._waiting.popleft() for _ in range(len(self._waiting))]
        if records := b"".join(part.records.tobytes() for part in parts):
            self._unwritten += _chunk(_READINGS, records)
        for event in (event for part in parts for event in part.events):
            self._unwritten += _chunk(_EVENT, jsonl.line(event.to_json()).encode())
        if self._unwritten:
            self._write_out()

    def _write_out(self) -> None:
        try:
            while self._unwritten:
                del self._unwritten[: self._file.write(self._unwritten)]
            os.fsync(self._file.fileno())
            self._failing = False
        except OSError as error:
            if not self._failing:
                self._on_trouble(f"{self.path}: the journal cannot be saved: {error.strerror}. Tracking goes on.")
            self._failing = True


def is_journal(path: Path) -> bool:
    """By its suffix or, since `monitor` takes any name, by its first line."""
    if path.suffix.lower() == SUFFIX:
        return True
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(_NAME)) == _NAME
    return False


def read_journal(path: Path) -> Recording:
    """All that can be read. Damage in the middle leaves a gap and a notice among the events."""
    try:
        with path.open("rb") as file:
            first_line = file.readline(64)
            if not first_line.startswith(_NAME):
                raise OutputError(f"{path}: not a macroviz journal")
            if first_line != _FIRST_LINE:
                raise OutputError(f"{path}: written in a newer journal format; update macroviz to open it")
            data = file.read()
        return _parse(data, path.name)
    except OSError as error:
        raise OutputError(f"{path}: cannot be read: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, StopIteration) as error:
        raise OutputError(f"{path}: the journal is damaged") from error


def _chunk(kind: bytes, body: bytes) -> bytes:
    return _CHUNK.pack(kind, len(body), zlib.crc32(body)) + body


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview, bool]]:
    """Each sound chunk's kind and body, and whether damage was skipped to reach it."""
    view, at, skipped = memoryview(data), 0, False
    while 0 <= at <= len(data) - _CHUNK.size:
        kind, length, checksum = _CHUNK.unpack_from(data, at)
        body = view[at + _CHUNK.size : at + _CHUNK.size + length]
        if kind in (_HEADER, _READINGS, _EVENT) and len(body) == length and zlib.crc32(body) == checksum:
            yield kind, body, skipped
            at, skipped = at + _CHUNK.size + length, False
        else:
            at, skipped = data.find(b"mvj", at + 1), True


def _parse(data: bytes, name: str) -> Recording:
    chunks = _chunks(data)
    header: dict[str, Any] = json.loads(bytes(next(chunks)[1]))
    landmarks = tuple(map(tuple, header["landmarks"]))
    legend = Legend(header["model"], tuple(header["axes"]), tuple(header["genres"]), landmarks)
    rows, events, damaged = bytearray(), [], False
    for kind, body, skipped in chunks:
        damaged |= skipped
        if kind == _READINGS:
            rows += body
        else:
            events.append(Event.from_json(json.loads(bytes(body))))
    if damaged:
        events.insert(0, Event("status", 0.0, status="notice", text=f"{name}: damaged parts were skipped"))
    records = np.frombuffer(rows, record_type(len(legend.axes)))
    genres = (records[field] for field in ("segment_genre", "genre", "runner_up", "heading"))
    if (records["state"] >= len(STATES)).any() or any((column >= len(legend.genres)).any() for column in genres):
        raise ValueError("a reading names a state or genre that the header does not")
    started_at = datetime.fromisoformat(header["started_at"]).timestamp() if header["started_at"] else None
    return Recording(Readings(legend, records, tuple(events)), header["source"], started_at)
