"""A station's journals: a folder for each station, and a new file for each day."""

import hashlib
import math
import re
import time
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from macroviz.audio.sources import Radio
from macroviz.errors import OutputError
from macroviz.outputs.journal import SUFFIX
from macroviz.outputs.recording import Recording
from macroviz.outputs.reports import MOST_DRIFT_S, STATION_EXTRA
from macroviz.session.journals import FolderJournalSink, file_stem
from macroviz.tracking.events import Event
from macroviz.tracking.readings import Readings

_DAY_S = 86_400
_GAP_S = 1.0
_SCHEME_AND_LOGIN = re.compile(r"^\w+://(?:[^/?#]*@)?")
_OWN_NAMES = f"[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9] [0-9][0-9].[0-9][0-9] *{SUFFIX}"
_CLOCK_COLUMNS = ("time", "since", "next_beat")


def station_id(url: str) -> str:
    """Tells apart stations that give the same name, and holds when one changes its name."""
    return hashlib.blake2b(_SCHEME_AND_LOGIN.sub("", url.strip()).encode(errors="replace"), digest_size=4).hexdigest()


def station_extras(radio: Radio, name: str = "") -> dict[str, Any]:
    """What a journal says of its station. Without `name`, reports use the one that the station gives."""
    return {STATION_EXTRA: {"id": station_id(radio.url), "name": name, "continues": False}}


def journals_of(url: str, folder: Path) -> list[Path]:
    return sorted(folder.glob(f"{_folder_pattern(url)}/*{SUFFIX}"))


def logged_ids(folder: Path) -> set[str]:
    """Those of the stations that have journals there."""
    return {path.name.rpartition("(")[2].removesuffix(")") for path in folder.glob("*(*)")}


def _folder_pattern(url: str) -> str:
    return f"*({station_id(url)})"


class StationJournalSink(FolderJournalSink):
    """Saves in the station's own folder within `folder`, and goes on in a new journal after midnight.

    With `keep_days`, each new journal deletes those of this station that ended more than so many days ago.
    """

    def __init__(self, folder: Path, radio: Radio, *, name: str = "", keep_days: int = 0) -> None:
        super().__init__(folder, station_extras(radio, name))
        self.keep_days = keep_days
        self._url, self._name = radio.url, name
        self._day = date.max
        self._last_s = 0.0
        self._title = ""
        self._zero_s = 0  # The time of the session at which this journal's clock reads 0.
        self._drift_s = 0.0

    def write(self, part: Recording) -> None:
        was_open, carried = self.is_open, []
        if len(part.readings) and part.started_at is not None:
            first_s = float(part.readings.records["time"][0])
            day = date.fromtimestamp(part.started_at + self._drift_s + first_s)
            if day > self._day and was_open:
                was_open, carried = False, self._roll_over(part.started_at, first_s)
            self._day, self._last_s = day, float(part.readings.records["time"][-1])
        for event in part.readings.events:
            self._title = event.text or "" if event.type == "title" else self._title
        if self._zero_s and part.started_at is not None:
            readings = _earlier_by(part.readings, self._zero_s)
            started_at = part.started_at + self._zero_s + self._drift_s
            part = Recording(replace(readings, events=(*carried, *readings.events)), part.source, started_at)
        super().write(part)
        if self.is_open and not was_open and self.keep_days > 0:
            self._delete_old()

    def _roll_over(self, started_at: float, first_s: float) -> list[Event]:
        """The next journal starts where this one ends, with events for the title and the outage that run on."""
        try:
            self._close_file()
        except OutputError as error:
            self.report(str(error))
        self._zero_s = math.floor(self._last_s)  # Whole seconds stay whole.
        if _GAP_S < abs(drift_s := time.time() - started_at - first_s) < MOST_DRIFT_S:
            self._drift_s = drift_s
        self._extras = {STATION_EXTRA: self._extras[STATION_EXTRA] | {"continues": True}}
        carried = [Event("title", 0.0, text=self._title)] if self._title else []
        if first_s - self._last_s > _GAP_S:
            carried.append(Event("status", 0.0, status="lost", text="since the journal before"))
        return carried

    def _folder_for(self, part: Recording) -> Path:
        with suppress(OSError):
            if known := sorted(self._folder.glob(_folder_pattern(self._url))):
                return known[0]
        return self._folder / f"{file_stem(self._name or part.source)} ({station_id(self._url)})"

    def _delete_old(self) -> None:
        oldest = time.time() - self.keep_days * _DAY_S
        for path in self.path.parent.glob(_OWN_NAMES):
            try:
                if path != self.path and path.stat().st_mtime < oldest:
                    path.unlink(missing_ok=True)
            except OSError as error:
                self.report(f"{path}: cannot be deleted: {error.strerror}")


def _earlier_by(readings: Readings, seconds: int) -> Readings:
    def earlier(time_s: float) -> float:
        return round(time_s - seconds, 1)

    records = readings.records.copy()
    for name in _CLOCK_COLUMNS:
        records[name] = (records[name] - seconds).round(3)
    events = [
        replace(e, time=earlier(e.time), began=e.began if e.began is None else earlier(e.began))
        for e in readings.events
    ]
    return replace(readings, records=records, events=tuple(events))
