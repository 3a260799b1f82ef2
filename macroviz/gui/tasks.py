"""Work that must not hold up the window."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from macroviz.log import explain

T = TypeVar("T")


class Tasks(QObject):
    """Runs each job on a thread of its own, and reports back on Qt's."""

    _finished = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._closed = False
        self._finished.connect(self._report, Qt.ConnectionType.QueuedConnection)

    def run(
        self, job: Callable[[], T], done: Callable[[T], Any], failed: Callable[[str], Any], *, finish: bool = False
    ) -> None:
        """With `finish`, quitting waits for the job."""

        def work() -> None:
            try:
                report = partial(done, job())
            except Exception as error:
                report = partial(failed, explain(error))
            if not self._closed:
                self._finished.emit(report)

        threading.Thread(target=work, name="task", daemon=not finish).start()

    def close(self) -> None:
        self._closed = True

    def _report(self, report: Callable[[], Any]) -> None:
        if not self._closed:
            report()
