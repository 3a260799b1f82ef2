"""Training a model from a folder, by running `macroviz train` in a process of its own."""

import json
import sys
import time
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QProcess, QTimer
from PySide6.QtWidgets import QFileDialog, QHBoxLayout, QLineEdit, QProgressBar, QPushButton, QWidget

from macroviz.files import data_folder
from macroviz.gui import theme
from macroviz.gui.controller import Controller
from macroviz.gui.forms import Form, last_folder, pick
from macroviz.outputs.text import clock
from macroviz.session.journals import file_stem, unused_path

_STEPS = 1000
_PATIENCE_MS = 10_000
_SKIPPED_SHOWN = 3
_ESTIMATE_FROM = 0.02


class TrainingDialog(Form):
    """The window goes on playing meanwhile, and takes the new model into use when it is ready."""

    def __init__(self, window: QWidget, controller: Controller) -> None:
        sentence = "Choose a folder that holds one folder of tracks for each genre, such as House, Techno and Jungle."
        super().__init__(window, "Train a model", sentence, "Train")
        self._controller, self._window = controller, window
        self.process: QProcess | None = None
        self._out, self._began = Path(), 0.0
        self.folder, browse = QLineEdit(), QPushButton("Choose…", autoDefault=False)
        self.progress, self.status = QProgressBar(maximum=_STEPS), theme.label()
        self.status.setMinimumHeight(60)
        row = QHBoxLayout()
        row.addWidget(self.folder)
        row.addWidget(browse)
        self.rows.addRow("Folder", row)
        self.rows.addRow(self.progress)
        self.rows.addRow(self.status)
        browse.clicked.connect(self._browse)
        self.confirm.setEnabled(False)
        self.folder.textChanged.connect(lambda text: self.confirm.setEnabled(bool(text) and not self.process))

    def accept(self) -> None:
        folder = Path(self.folder.text()).expanduser().absolute()
        self._out = unused_path(data_folder("models"), file_stem(folder.name), ".npz")
        self.confirm.setEnabled(False)
        self.status.setText("Starting")
        self._began = time.monotonic()
        self.process = process = QProcess(self._window)  # It outlives a dialog that is cancelled.
        process.readyReadStandardOutput.connect(self._read_progress)
        process.finished.connect(self._finished)
        process.finished.connect(process.deleteLater)
        process.errorOccurred.connect(self._could_not_start)
        train = ["train", str(folder), "--out", str(self._out), "--progress-lines"]
        process.start(sys.executable, ["-P", "-m", "macroviz", *train])

    def reject(self) -> None:
        if process := self.process:
            self.process = None
            process.closeWriteChannel()  # The trainer's sign to stop, with its workers, on every system.
            QTimer.singleShot(_PATIENCE_MS, process, process.kill)
        super().reject()

    def _browse(self) -> None:
        mode = QFileDialog.FileMode.Directory
        pick(
            self,
            "Folder of genres",
            last_folder(self._controller),
            mode,
            lambda paths: self.folder.setText(str(paths[0])),
        )

    def _read_progress(self) -> None:
        while self.process and self.process.canReadLine():
            with suppress(ValueError):
                report = json.loads(bytes(self.process.readLine().data()))
                done, left = report["done"], ""
                if done > _ESTIMATE_FROM:
                    left = f", about {clock((time.monotonic() - self._began) * (1 - done) / done)} left"
                self.status.setText(report["stage"] + left)
                self.progress.setValue(round(done * _STEPS))

    def _could_not_start(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart and self.process:
            self._stopped(self.process.errorString())

    def _finished(self, code: int, status: QProcess.ExitStatus) -> None:
        if not self.process:
            return
        said = bytes(self.process.readAllStandardError().data()).decode(errors="replace").strip().splitlines()
        if code or status != QProcess.ExitStatus.NormalExit:
            self._stopped(said[-1].removeprefix("macroviz: ") if said else "Training was stopped from outside")
            return
        self.process = None
        self._controller.use_model(self._out)
        skipped = [line.removeprefix("macroviz: skipped ") for line in said if line.startswith("macroviz: skipped ")]
        left_out = f". Skipped {len(skipped)}: {'; '.join(skipped[:_SKIPPED_SHOWN])}" if skipped else ""
        self._controller.succeeded.emit(
            f"Now using the new model, saved with its report in {self._out.parent}{left_out}"
        )
        super().accept()

    def _stopped(self, reason: str) -> None:
        self.process = None
        self.status.setText(reason)
        self.progress.reset()
        self.confirm.setEnabled(True)
