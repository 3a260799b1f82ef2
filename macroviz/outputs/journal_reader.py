"""Opening a journal of any format, whole or in part."""

import json
import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any

import numpy as np

from macroviz.errors import OutputError
from macroviz.model.legend import Legend
from macroviz.outputs import chunks
from macroviz.outputs.digests import digested_chunks
from macroviz.outputs.recording import Recording
from macroviz.tracking.columns import BY_NAME, NO_NAME, empty_records, on_whole_seconds, record_type
from macroviz.tracking.events import Event
from macroviz.tracking.readings import Readings

SUFFIX = ".mvj"
_BYTES_AT_ONCE = 1 << 20  # Stored readings are converted in runs of this size, so only what is wanted fills memory.
_CLOCK_COLUMNS = ("time", "since", "next_beat")


def is_journal(path: Path) -> bool:
    """By its suffix or, since `monitor` takes any name, by its first line."""
    if path.suffix.lower() == SUFFIX:
        return True
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(chunks.NAME)) == chunks.NAME
    return False


def read_journal(
    path: Path,
    *,
    start_s: float = -math.inf,
    end_s: float = math.inf,
    columns: Sequence[str] | None = None,
    coarse: bool = False,
) -> Recording:
    """All that can be read from `start_s` to `end_s`. Damage leaves a gap and a notice among the events.

    With `columns`, the records hold only those and `time`. A column that the journal lacks is empty.
    `coarse` gives only the readings on whole seconds, which is all that hindsight needs, many times sooner.
    """
    try:
        with path.open("rb") as file:
            first_line = file.readline(64)
            if not first_line.startswith(chunks.NAME):
                raise OutputError(f"{path}: not a macroviz journal")
            if first_line not in map(chunks.first_line, range(1, chunks.FORMAT + 1)):
                raise OutputError(f"{path}: written in a newer journal format; update macroviz to open it")
            with mmap(file.fileno(), 0, access=ACCESS_READ) as data:
                found = (digested_chunks if coarse else chunks.unpack)(data, len(first_line))
                return _Parser(json.loads(next(found)[1]), start_s, end_s, columns, coarse).parse(found, path.name)
    except OSError as error:
        raise OutputError(f"{path}: cannot be read: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, StopIteration) as error:
        raise OutputError(f"{path}: the journal is damaged") from error


def _stored_type(header: dict[str, Any]) -> np.dtype:
    if "columns" in header:
        return np.dtype([tuple(column) for column in header["columns"]])
    # Format 1 had one layout, and did not name it.
    axes = len(header["axes"])
    numbers = [("time", "<f8"), ("since", "<f8"), ("level_db", "<f4"), ("logliks", "<f4", (axes,))]
    numbers += [("weights", "<f4", (axes,)), ("confidence", "<f4"), ("runner_up_confidence", "<f4"), ("bpm", "<f4")]
    return np.dtype(numbers + [(name, "i1") for name in ("state", "segment_genre", "genre", "runner_up", "heading")])


def _started_at(header: dict[str, Any]) -> float | None:
    return datetime.fromisoformat(header["started_at"]).timestamp() if header["started_at"] else None


class _Parser:
    """Gathers the chunks after a header. Journals that were joined end to end go on one timeline."""

    def __init__(
        self, header: dict[str, Any], start_s: float, end_s: float, columns: Sequence[str] | None, coarse: bool
    ) -> None:
        self._header = header
        self._legend = Legend.from_json(header)
        self._start_s = start_s
        self._end_s = end_s
        self._coarse = coarse
        whole = record_type(len(self._legend.axes))
        self._wanted = (
            whole if columns is None else np.dtype([(n, whole[n]) for n in dict.fromkeys(["time", *columns])])
        )
        self._stored = _stored_type(header)
        self._shift_s = 0.0
        self._last_s = 0.0
        self._unconverted = bytearray()
        self._records = bytearray()
        self._events: list[Event] = []

    def parse(self, found: Iterable[tuple[bytes, bytes]], name: str) -> Recording:
        notices: dict[str, None] = {}
        extras: dict[str, list[Any]] = {}
        for kind, body in found:
            if kind == chunks.READINGS:
                self._unconverted += body
                if len(self._unconverted) > _BYTES_AT_ONCE:
                    self._convert()
            elif kind == chunks.EVENT:
                self._add(Event.from_json(json.loads(body)))
            elif kind == chunks.EXTRA:
                extra = json.loads(body)
                extras.setdefault(extra["kind"], []).append(extra["value"])
            elif kind == chunks.DAMAGE:
                notices["damaged parts were skipped"] = None
            elif kind == chunks.HEADER and not self._go_on(json.loads(body)):
                notices["a journal of another model is joined to its end, and was left out"] = None
                break
        self._convert()
        events = [Event("status", 0.0, status="notice", text=f"{name}: {notice}") for notice in notices]
        readings = Readings(self._legend, np.frombuffer(self._records, self._wanted), (*events, *self._events))
        return Recording(readings, self._header["source"], _started_at(self._header), extras)

    def _go_on(self, header: dict[str, Any]) -> bool:
        """Places a joined journal by its clock, or straight after the last reading. False if it cannot be joined."""
        self._convert()
        if Legend.from_json(header) != self._legend:
            return False
        first, second = _started_at(self._header), _started_at(header)
        later_s = 0 if first is None or second is None else second - first
        self._shift_s = max(math.ceil(self._last_s), round(later_s))  # Whole seconds stay whole.
        self._stored = _stored_type(header)
        return True

    def _add(self, event: Event) -> None:
        if self._shift_s:
            began = None if event.began is None else round(event.began + self._shift_s, 1)
            event = replace(event, time=round(event.time + self._shift_s, 1), began=began)
        if self._start_s <= event.time <= self._end_s:
            self._events.append(event)

    def _convert(self) -> None:
        stored = np.frombuffer(self._unconverted, self._stored)
        self._unconverted = bytearray()
        if not len(stored):
            return
        times = stored["time"] + self._shift_s
        self._last_s = float(times[-1])
        stored = stored[times.searchsorted(self._start_s) : times.searchsorted(self._end_s, "right")]
        if self._coarse and not (whole := on_whole_seconds(stored["time"])).all():
            stored = stored[whole]
        shared = [name for name in self._wanted.names or () if name in (self._stored.names or ())]
        records = stored
        if self._stored != self._wanted:
            records = empty_records(len(stored), self._wanted)
            records[shared] = stored[shared]
        for name in shared:
            names = BY_NAME[name].names
            if names and ((records[name] < NO_NAME) | (records[name] >= len(names(self._legend)))).any():
                raise ValueError("a reading names a state or genre that the header does not")
            if self._shift_s and name in _CLOCK_COLUMNS:
                records[name] = (records[name] + self._shift_s).round(3)
        self._records += records.view(np.uint8).data
