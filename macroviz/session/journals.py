"""The sinks that save journals, and the journals in the user's data folder."""

import re
import time
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from macroviz.errors import OutputError
from macroviz.files import data_folder
from macroviz.outputs.journal import SUFFIX, JournalWriter
from macroviz.outputs.recording import Recording
from macroviz.session.sinks import Sink
from macroviz.tracking.events import Event
from macroviz.tracking.readings import Readings

_RETRY_S = 5.0


def saved_journals() -> dict[Path, int]:
    """Each one's size in bytes, latest first."""
    sizes = {}
    for path in sorted(data_folder("journals").rglob(f"*{SUFFIX}"), key=lambda path: path.name, reverse=True):
        with suppress(OSError):
            sizes[path] = path.stat().st_size
    return sizes


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 100_000 else f"{size / 1e3:.0f} kB"


def file_stem(name: str) -> str:
    """A station's or device's name as part of a file name that every system allows."""
    return " ".join(re.findall(r"[\w.,&'()-]+", name.split("://")[-1]))[:50].strip(". ") or "listening"


def unused_path(folder: Path, stem: str, suffix: str) -> Path:
    paths = (folder / f"{stem}{f' ({number})' if number > 1 else ''}{suffix}" for number in count(1))
    with suppress(OSError):
        return next(path for path in paths if not path.exists())
    return folder / f"{stem}{suffix}"


class JournalSink(Sink):
    """Saves to a new file at `path` from the first sound on. It fails if that cannot be made, or ends incomplete.

    `extras` are saved at its start, by kind.
    """

    def __init__(self, path: Path, extras: dict[str, Any] | None = None) -> None:
        self.path = path
        self._extras = extras or {}
        self._writer: JournalWriter | None = None
        self._lost: Recording | None = None  # The part that told of an outage, for as long as that lasts.

    @property
    def is_open(self) -> bool:
        return self._writer is not None

    def write(self, part: Recording) -> None:
        if not self._writer and part.started_at is not None:
            self._writer = JournalWriter(
                self.path, part.readings.legend, source=part.source, started_at=part.started_at, on_trouble=self.report
            )
            for kind, value in self._extras.items():
                self._writer.write_extra(kind, value)
        if self._writer:
            self._writer.write(part.readings)
        if len(part.readings):
            self._lost = None
        elif any(event.status == "lost" for event in part.readings.events):
            self._lost = part

    def close(self) -> None:
        """An outage leaves no readings, so the journal is told how long one lasted that is still under way."""
        if self._writer and self._lost and self._lost.started_at is not None:
            stopped = Event("status", round(time.time() - self._lost.started_at, 1), status="stopped")
            self._writer.write(Readings.empty(self._lost.readings.legend, [stopped]))
        self._close_file()

    def _close_file(self) -> None:
        if writer := self._writer:
            writer.close()
            self._writer = None
            if not writer.saved:
                raise OutputError(f"{self.path}: the end of the journal could not be saved")


class FolderJournalSink(JournalSink):
    """Starts a journal in `folder` at the first reading, named by time and source, and holds on while it cannot."""

    def __init__(self, folder: Path, extras: dict[str, Any] | None = None) -> None:
        super().__init__(folder, extras)
        self._folder = folder
        self._held: list[Readings] = []
        self._retry_at = 0.0

    def write(self, part: Recording) -> None:
        if self.is_open:
            super().write(part)
            return
        self._held.append(part.readings)
        if not len(part.readings) or time.monotonic() < self._retry_at:
            return
        self._held = [Readings.concatenate(self._held)]
        began = datetime.fromtimestamp((part.started_at or 0.0) + self._held[0].records["time"][0])
        self.path = unused_path(self._folder_for(part), f"{began:%Y-%m-%d %H.%M} {file_stem(part.source)}", SUFFIX)
        try:
            super().write(replace(part, readings=self._held[0]))
            self._held = []
        except OutputError as error:
            if not self._retry_at:
                self.report(f"{error}. Tracking goes on.")
            self._retry_at = time.monotonic() + _RETRY_S

    def close(self) -> None:
        super().close()
        if any(map(len, self._held)):
            raise OutputError(f"{self._folder}: no journal could be saved there")

    def _folder_for(self, part: Recording) -> Path:
        return self._folder
