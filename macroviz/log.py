"""Unexpected errors: one line for the user, and the traceback in a small rotating log."""

import logging
import platform
import sys
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from traceback import format_exception

from platformdirs import user_log_path

from macroviz import __version__
from macroviz.errors import MacrovizError
from macroviz.redaction import redacted

_LOG_BYTES = 200_000  # The log and one older file are kept.
_CAUSE_LETTERS = 200

_lock = threading.Lock()
_unexpected = threading.Event()


def log_path() -> Path:
    return user_log_path("macroviz", appauthor=False) / "macroviz.log"


def had_unexpected_error() -> bool:
    """Whether this process has met one, and so should not end with status 0."""
    return _unexpected.is_set()


def explain(error: BaseException, subject: object = "") -> str:
    """The line to show for any error. One that is not a MacrovizError is logged, and its line names `subject`."""
    if isinstance(error, MacrovizError):
        return str(error)
    _unexpected.set()
    cause = " ".join(redacted(f"{type(error).__name__}: {error}").split()).removesuffix(":")[:_CAUSE_LETTERS]
    line = f"{subject}: unexpected error ({cause})" if subject else f"unexpected error ({cause})"
    with suppress(OSError):
        _write(error, subject)
        line += f"; the details are in {log_path()}"
    return redacted(line)


def report_uncaught_errors(report: Callable[[str], object]) -> None:
    """From now on an error that nothing catches, on any thread or in a Qt slot, is logged and given to `report`."""
    sys.excepthook = lambda _kind, error, _traceback: report(explain(error))
    threading.excepthook = lambda caught: caught.exc_value and report(explain(caught.exc_value))


def _write(error: BaseException, subject: object) -> None:
    from logging.handlers import RotatingFileHandler  # Slow to import.

    system = f"Python {platform.python_version()} on {sys.platform}"
    heading = f"{datetime.now():%Y-%m-%d %H:%M:%S}  macroviz {__version__}, {system}  {subject}"
    entry = redacted(f"{heading}\n{''.join(format_exception(error))}")
    log_path().parent.mkdir(parents=True, exist_ok=True)
    # Opened for each entry, as the window, commands and their workers share the file.
    with _lock, closing(RotatingFileHandler(log_path(), maxBytes=_LOG_BYTES, backupCount=1, encoding="utf-8")) as log:
        log.emit(logging.makeLogRecord({"msg": entry.encode(errors="replace").decode()}))
