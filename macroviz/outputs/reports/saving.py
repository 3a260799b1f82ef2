"""Writing a report in the form that its file's name asks for."""

from collections.abc import Sequence
from datetime import tzinfo
from pathlib import Path

from macroviz.errors import OutputError
from macroviz.files import replacing
from macroviz.outputs.reports.logs import Log
from macroviz.outputs.reports.page import page_lines
from macroviz.outputs.reports.table import csv_lines

_FORMS = {".csv": csv_lines, ".html": page_lines, ".htm": page_lines}


def check_name(path: Path) -> None:
    if path.suffix.lower() not in _FORMS:
        raise OutputError(f"{path}: a report's name ends in .csv or .html")


def save_report(logs: Sequence[Log], path: Path, zone: tzinfo | None = None) -> None:
    """Times are given in `zone`, or in this computer's. An existing file is replaced only by a complete one."""
    check_name(path)
    if not logs:
        raise OutputError(f"{path}: not written, as nothing was logged in that time")
    with replacing(path) as file:
        file.writelines(f"{line}\n".encode(errors="replace") for line in _FORMS[path.suffix.lower()](logs, zone))
