"""The journals in the user's data folder."""

import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from macroviz.errors import OutputError
from macroviz.gui.settings import data_folder
from macroviz.outputs.journal import SUFFIX, JournalWriter
from macroviz.tracking.readings import Readings

_RETRY_S = 5.0


def saved_journals() -> dict[Path, int]:
    """Each one's size in bytes, latest first."""
    sizes = {}
    for path in sorted(data_folder("journals").glob(f"*{SUFFIX}"), reverse=True):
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


class Keeper:
    """Starts a journal at the first reading, and holds on to the readings while it cannot. Safe on any thread."""

    def __init__(self, *, on_trouble: Callable[[str], None], enabled: bool) -> None:
        self.enabled = enabled
        self._on_trouble = on_trouble
        self._writer: JournalWriter | None = None
        self._held: list[Readings] = []
        self._retry_at = 0.0
        self._lock = threading.RLock()

    @property
    def path(self) -> Path | None:
        return writer.path if (writer := self._writer) else None

    def keep(self, readings: Readings, source: str, started_at: float | None) -> None:
        with self._lock:
            if not self.enabled:
                self.close()
            elif self._writer:
                self._writer.write(readings)
            else:
                self._held.append(readings)
                if len(readings) and time.monotonic() >= self._retry_at:
                    self._start(source, started_at)

    def close(self) -> None:
        with self._lock:
            if self._writer:
                self._writer.close()
            self._writer, self._held = None, []

    def _start(self, source: str, started_at: float | None) -> None:
        held = Readings.concatenate(self._held)
        path = unused_path(data_folder("journals"), f"{datetime.now():%Y-%m-%d %H.%M} {file_stem(source)}", SUFFIX)
        try:
            self._writer = JournalWriter(
                path, held.legend, source=source, started_at=started_at, on_trouble=self._on_trouble
            )
        except OutputError as error:
            if not self._retry_at:
                self._on_trouble(f"{error}. Tracking goes on.")
            self._held, self._retry_at = [held], time.monotonic() + _RETRY_S
        else:
            self._writer.write(held)
            self._held = []
