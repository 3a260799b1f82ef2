"""Analysing in the background, by running `macroviz library` in a process of its own at low priority."""

import json
import sys
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, QProcess, QTimer, Signal

from macroviz.gui.window import Window

_PATIENCE_MS = 10_000
_ESTIMATE_AFTER = 3  # Tracks.
_PROBLEMS_SHOWN = 100


class Scanner(QObject):
    """Does one thing at a time; what is asked meanwhile waits its turn."""

    progressed = Signal()
    finished = Signal()

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.done = self.total = 0
        self._window, self._controller = window, window.controller
        self._process: QProcess | None = None
        self._waiting: deque[tuple[list[str], list[str]]] = deque()
        self._began = 0.0
        self._problems = 0
        self._summary = ""
        self._is_stopping = False

    @property
    def is_running(self) -> bool:
        return self._process is not None

    @property
    def words(self) -> str:
        """How it is getting on."""
        if not self.is_running:
            return ""
        if self._is_stopping or not self.total:
            return "stopping" if self._is_stopping else "looking for music"
        left = self.total - self.done
        if self.done < _ESTIMATE_AFTER:
            return f"analysing {left:,} more"
        return f"analysing {left:,} more, {_about((time.monotonic() - self._began) * left / self.done)}"

    def add(self, paths: Sequence[Path]) -> None:
        self._ask(["add", "-"], [str(path.absolute()) for path in paths])

    def rescan(self) -> None:
        self._ask(["rescan"])

    def reanalyze(self, *, everything: bool = False) -> None:
        self._ask(["reanalyze", "--all"] if everything else ["reanalyze"])

    def stop(self) -> None:
        self._waiting.clear()
        if process := self._process:
            self._is_stopping = True
            process.closeWriteChannel()
            QTimer.singleShot(_PATIENCE_MS, process, process.kill)
            self.progressed.emit()

    def _ask(self, arguments: list[str], paths: Sequence[str] = ()) -> None:
        self._waiting.append((arguments, list(paths)))
        self._start_next()

    def _start_next(self) -> None:
        if self._process or not self._waiting:
            return
        arguments, paths = self._waiting.popleft()
        if self._controller.model_path:
            arguments += ["--model", str(self._controller.model_path)]
        if self._controller.tempo_range:
            arguments += ["--tempo-range", *map(str, self._controller.tempo_range)]
        self.done = self.total = self._problems = 0
        self._summary, self._is_stopping = "", False
        self._process = process = QProcess(self._window)
        process.readyReadStandardOutput.connect(self._read_progress)
        process.readyReadStandardError.connect(self._read_problems)
        process.finished.connect(self._ended)
        process.errorOccurred.connect(self._could_not_start)
        process.start(sys.executable, ["-P", "-m", "macroviz", "library", *arguments, "--progress-lines"])
        if paths:  # Not as arguments: Windows allows too few.
            process.write(json.dumps(paths).encode() + b"\n")
        self.progressed.emit()

    def _lines(self, channel: QProcess.ProcessChannel) -> list[str]:
        lines = []
        if process := self._process:
            process.setReadChannel(channel)
            while process.canReadLine():
                lines.append(bytes(process.readLine().data()).decode(errors="replace").strip())
        return lines

    def _read_progress(self) -> None:
        for line in self._lines(QProcess.ProcessChannel.StandardOutput):
            with suppress(ValueError):
                report = json.loads(line)
                self.done, self.total = report.get("done", self.done), report.get("total", self.total)
                self._summary = report.get("summary", "")
                if not self.done:
                    self._began = time.monotonic()
        self.progressed.emit()

    def _read_problems(self) -> None:
        for line in self._lines(QProcess.ProcessChannel.StandardError):
            self._problems += 1
            if self._problems <= _PROBLEMS_SHOWN:
                self._controller.failed.emit(line.removeprefix("macroviz: "))

    def _could_not_start(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart and self._process:
            self._controller.failed.emit(f"The analysis could not be started: {self._process.errorString()}")
            self._problems += 1
            self._ended()

    def _ended(self) -> None:
        if self._summary:
            tell = self._controller.failed if self._problems else self._controller.succeeded
            tell.emit(f"Library: {self._summary}" + (". Click here for the reasons" if self._problems else ""))
        elif not self._is_stopping and not self._problems:
            self._controller.failed.emit("The analysis was stopped from outside. What was done is kept")
        if self._process:
            self._process.deleteLater()
        self._process = None
        self._start_next()
        self.finished.emit()


def _about(seconds: float) -> str:
    minutes = round(seconds / 60)
    if minutes >= 90:
        return f"about {round(minutes / 60)} hours"
    return f"about {minutes} minutes" if minutes > 1 else "about a minute" if minutes else "under a minute"
