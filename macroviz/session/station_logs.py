"""What one station played, from the journals that a folder holds of it."""

from collections.abc import Callable
from pathlib import Path

from macroviz.outputs.journal import SUFFIX
from macroviz.outputs.reports.logs import Log, station_logs
from macroviz.session.journals import file_stem
from macroviz.session.station_journals import journals_of, station_id


def logged(url: str, name: str, folder: Path, tell: Callable[[str], object], since: float, until: float) -> Log | None:
    """Between two Unix times. Journals that lie in `folder` itself have no station id, and are known by `name`."""
    loose = folder.glob(f"* {file_stem(name)}*{SUFFIX}")
    logs = station_logs([*journals_of(url, folder), *loose], tell, since, until)
    own = [log for log in logs if log.station_id == station_id(url)]
    return next(iter(own or [log for log in logs if log.name == name]), None)
