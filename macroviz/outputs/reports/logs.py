"""The play log of a station over all of its journals, or of one recording."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from pathlib import Path

from macroviz.errors import OutputError
from macroviz.model.legend import Legend
from macroviz.outputs import chunks
from macroviz.outputs.journal import read_journal
from macroviz.outputs.recording import Recording
from macroviz.outputs.reports import MOST_DRIFT_S, STATION_EXTRA, numbered
from macroviz.outputs.reports.plays import Play, play_log
from macroviz.tracking.corrections import Corrections
from macroviz.tracking.events import Event

_HEADER_BYTES = 1 << 18
_HOUR_S = 3600
_LEAD_IN_S = 2 * _HOUR_S  # Read before a range, for the titles and slogans that were sent then.
_SURELY_OVER_S = 48 * _HOUR_S
_SEAM_S = 15.0  # Journals this close may share a row.

CorrectionsOf = Callable[[str, float], Corrections]  # From a journal's source and the Unix time of its start.


@dataclass(frozen=True)
class Log:
    """`started_at` is the Unix time of 0 s, or None without a clock. The plays' weights are on the `legend`'s axes."""

    name: str
    started_at: float | None
    legend: Legend
    plays: list[Play]
    station_id: str = ""
    continues: bool = False
    notices: tuple[str, ...] = ()

    def clock_time(self, time_s: float, zone: tzinfo | None = None) -> datetime:
        """To the second, with the offset that held at that moment in `zone`, or in this computer's."""
        assert self.started_at is not None
        return datetime.fromtimestamp(round(self.started_at + time_s), UTC).astimezone(zone)

    def between(self, start_s: float, end_s: float) -> "Log":
        """A row that crosses an end is cut there, so that the reports on adjoining ranges add up."""
        plays = [play for play in self.plays if play.end_s > start_s and play.start_s < end_s]
        if plays and plays[0].start_s < start_s:
            plays[0] = replace(plays[0], start_s=start_s, resumes=True)
        if plays and plays[-1].end_s > end_s:
            plays[-1] = replace(plays[-1], end_s=end_s)
        return replace(self, plays=plays)


def log_of(recording: Recording) -> Log:
    station = recording.extras.get(STATION_EXTRA, [{}])[0]
    return Log(
        name=station.get("name") or recording.source,
        started_at=recording.started_at,
        legend=recording.readings.legend,
        plays=play_log(recording),
        station_id=station.get("id", ""),
        continues=station.get("continues", False),
        notices=tuple(e.text for e in recording.readings.events if e.status == "notice" and e.text and not e.time),
    )


def station_logs(
    journals: Iterable[Path],
    tell: Callable[[str], object],
    since: float = -math.inf,
    until: float = math.inf,
    corrections_of: CorrectionsOf = lambda source, started_at: Corrections(),
) -> list[Log]:
    """One for each station that was heard between these Unix times. `tell` is given a line for each bad journal."""
    days = []
    for path in journals:
        try:
            days += _journal_log(path, since, until, corrections_of)
        except OutputError as error:
            tell(str(error))
    logs = []
    for of_one_station in _by_station(days):
        log = _joined(of_one_station)
        logs.append(log if log.started_at is None else log.between(since - log.started_at, until - log.started_at))
    return distinctly_named([log for log in logs if log.plays])


def distinctly_named(logs: Sequence[Log]) -> list[Log]:
    return [replace(log, name=name) for log, name in zip(logs, numbered([log.name for log in logs]), strict=True)]


def _journal_log(path: Path, since: float, until: float, corrections_of: CorrectionsOf) -> list[Log]:
    """Empty if it lies outside the range. One that was read before is read again only if it has changed."""
    try:
        status, header = path.stat(), _source_and_start(path)
    except OSError as error:
        raise OutputError(f"{path}: cannot be read: {error.strerror}") from error
    start_s, corrections = -math.inf, Corrections()
    if header:
        source, started_at = header
        has_ended_before = started_at < status.st_mtime < since and started_at + _SURELY_OVER_S < since
        if has_ended_before or started_at >= until:
            return []
        corrections = corrections_of(source, started_at)
        if since - started_at > _LEAD_IN_S and not corrections:
            start_s = (since - started_at - _LEAD_IN_S) // _HOUR_S * _HOUR_S
    return [_read(path, start_s, corrections, (status.st_size, status.st_mtime_ns))]


@lru_cache(maxsize=128)
def _read(path: Path, start_s: float, corrections: Corrections, _version: tuple[int, int]) -> Log:
    recording = read_journal(path, start_s=start_s, coarse=True)
    readings = recording.readings
    if start_s > 0 and not (len(readings) and readings["time"][0] < start_s + _SEAM_S):
        readings = replace(readings, events=(Event("status", start_s, status="lost"), *readings.events))
    return log_of(replace(recording, readings=readings, corrections=corrections))


def _source_and_start(path: Path) -> tuple[str, float] | None:
    """From the header alone, if it has a clock. What is wrong with a journal is left for its reader to say."""
    with path.open("rb") as file, suppress(ValueError, KeyError, TypeError, StopIteration):
        file.readline(64)
        header = json.loads(next(chunks.unpack(file.read(_HEADER_BYTES)))[1])
        return header["source"], datetime.fromisoformat(header["started_at"]).timestamp()
    return None


def _by_station(days: list[Log]) -> Iterable[list[Log]]:
    """Names are not unique, so they count only for journals without an id, such as those of earlier releases."""
    ids: dict[str, set[str]] = defaultdict(set)
    for day in days:
        ids[day.name] |= {day.station_id} - {""}
    stations: dict[object, list[Log]] = defaultdict(list)
    for day in sorted(days, key=lambda day: day.started_at or 0.0):
        known = day.station_id or (next(iter(ids[day.name])) if len(ids[day.name]) == 1 else day.name)
        stations[id(day) if day.started_at is None else known].append(day)
    return stations.values()


def _joined(days: list[Log]) -> Log:
    """On the first one's clock. What two journals both heard is taken from the earlier."""
    first, latest = days[0], days[-1]
    plays: list[Play] = []
    for day in days:
        shift_s = (day.started_at or 0.0) - (first.started_at or 0.0)
        later = day.between(plays[-1].end_s - shift_s, math.inf).plays if plays else day.plays
        has_same_axes = day.legend.axes == latest.legend.axes
        later = [
            replace(p, start_s=p.start_s + shift_s, end_s=p.end_s + shift_s, weights=p.weights * has_same_axes)
            for p in later
        ]
        if plays and later and _goes_on(plays[-1], later[0], day.continues):
            before, after = plays.pop(), later[0]
            longer = max(before, after, key=lambda play: play.duration_s)
            later[0] = replace(longer, start_s=before.start_s, end_s=after.end_s, resumes=before.resumes)
        plays += later
    notices = tuple(notice for day in days for notice in day.notices)
    return replace(latest, started_at=first.started_at, plays=plays, notices=notices)


def _goes_on(before: Play, after: Play, continues: bool) -> bool:
    if (before.kind, before.identity) != (after.kind, after.identity):
        return False
    gap_s, is_known = after.start_s - before.end_s, before.kind != "song" or bool(before.identity) or after.resumes
    return gap_s < MOST_DRIFT_S if continues else is_known and gap_s < _SEAM_S
