"""The journal: readings and events saved as they come, never audio.

A line that names the format, then chunks (see `chunks.py`). The file only ever grows, so whatever stops the
program, it holds whole chunks and at most one torn one at the end.
"""

import json
import os
import threading
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from macroviz.errors import OutputError
from macroviz.model.legend import Legend
from macroviz.outputs import chunks, jsonl
from macroviz.outputs.digests import DigestWriter
from macroviz.outputs.journal_reader import SUFFIX, is_journal, read_journal
from macroviz.tracking.columns import record_type
from macroviz.tracking.readings import Readings

__all__ = ["FLUSH_S", "SUFFIX", "JournalWriter", "is_journal", "read_journal"]

FLUSH_S = 1.0


class JournalWriter:
    """Saves to a new file from a thread of its own, so that a slow or full disk never holds up tracking.

    What cannot be written is kept and tried again. `on_trouble` is told, on that thread, once for each outage.
    After `close`, `saved` says whether everything reached the disk.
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
        self.saved = False
        self._failing = False
        self._waiting: deque[Readings] = deque()
        self._extras: deque[bytes] = deque()
        self._digests = DigestWriter()
        header = jsonl.header(legend, source=source, started_at=started_at)
        header["columns"] = record_type(len(legend.axes)).descr
        self._unwritten = bytearray(chunks.first_line(chunks.FORMAT) + chunks.pack_json(chunks.HEADER, header))
        self._write_out()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="journal", daemon=True)
        self._thread.start()

    def write(self, readings: Readings) -> None:
        self._waiting.append(readings)

    def write_extra(self, kind: str, value: Any) -> None:
        """Saves anything that JSON can hold, for `Recording.extras[kind]`."""
        self._extras.append(json.dumps({"kind": kind, "value": value}).encode())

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
        self.saved = not self._failing

    def _flush(self) -> None:
        parts = [self._waiting.popleft() for _ in range(len(self._waiting))]
        notes = [(chunks.EVENT, json.dumps(event.to_json()).encode()) for part in parts for event in part.events]
        notes += [(chunks.EXTRA, self._extras.popleft()) for _ in range(len(self._extras))]
        rows = b"".join(part.records.tobytes() for part in parts)
        packed = b"".join(chunks.pack(kind, body) for kind, body in [(chunks.READINGS, rows), *notes] if body)
        self._unwritten += packed + self._digests.follow(len(packed), [part.records for part in parts], notes)
        if self._unwritten or self._failing:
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
