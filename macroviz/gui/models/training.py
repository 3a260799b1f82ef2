"""Training a model from a folder or a list, by running `macroviz train` in a process of its own."""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QProcess, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QFileDialog, QHBoxLayout, QLineEdit, QProgressBar, QPushButton, QWidget

from macroviz.files import data_folder
from macroviz.gui import theme
from macroviz.gui.controller import Controller
from macroviz.gui.forms import Form, last_folder, pick
from macroviz.gui.models.results import show_results
from macroviz.outputs.text import clock
from macroviz.session.journals import file_stem, unused_path

_STEPS = 1000
_PATIENCE_MS = 10_000
_SKIPPED = "macroviz: skipped "
_ESTIMATE_FROM = 0.02


class TrainingDialog(Form):
    """The window goes on playing meanwhile. The new model is taken into use, and its results are shown.

    `source` is a folder of genres, or a CSV list of tracks, and names the model. Without it the user picks a folder.
    """

    def __init__(self, window: QWidget, controller: Controller, source: Path | None = None) -> None:
        sentence = "Choose a folder that holds one folder of tracks for each genre, such as House, Techno and Jungle."
        if is_list := bool(source and source.is_file()):
            sentence = "The model will learn the genres that you chose, from their tracks. You can listen meanwhile."
        super().__init__(window, "Train a model", sentence, "Train")
        self._controller, self._window = controller, window
        self.process: QProcess | None = None
        self._out, self._began = Path(), 0.0
        self.folder, self._choose = QLineEdit(str(source or "")), QPushButton("Choose…", autoDefault=False)
        self.styles = QCheckBox("Learn styles from the folders inside each genre, such as House/Deep")
        self.progress, self.status = QProgressBar(maximum=_STEPS), theme.label()
        self.status.setMinimumHeight(60)
        row = QHBoxLayout()
        row.addWidget(self.folder)
        row.addWidget(self._choose)
        self.rows.addRow("Folder", row)
        self.rows.addRow(self.styles)
        self.rows.setRowVisible(row, not is_list)
        self.rows.setRowVisible(self.styles, not is_list)
        self.rows.addRow(self.progress)
        self.rows.addRow(self.status)
        self._choose.clicked.connect(self._browse)
        self.folder.textChanged.connect(self._enable_fields)
        self._enable_fields()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        (self.folder if self.folder.isVisible() else self.confirm).setFocus()

    def accept(self) -> None:
        source = Path(os.path.expanduser(self.folder.text())).absolute()  # noqa: PTH111 (Path's raises on `~nobody`)
        name = source.stem if source.suffix.lower() == ".csv" else source.name
        self._out = unused_path(data_folder("models"), file_stem(name), ".npz")
        self.status.setText("Starting")
        self._began = time.monotonic()
        self.process = process = QProcess(self._window)  # It outlives a dialog that is cancelled.
        self._enable_fields()
        process.readyReadStandardOutput.connect(self._read_progress)
        process.finished.connect(self._finished)
        process.finished.connect(process.deleteLater)
        process.errorOccurred.connect(self._could_not_start)
        train = ["train", str(source), "--out", str(self._out), "--progress-lines"]
        train += ["--styles"] * self.styles.isChecked()
        # Without UTF-8 mode, a pipe on Windows would garble the names of files.
        process.start(sys.executable, ["-P", "-X", "utf8", "-m", "macroviz", *train])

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
        skipped = [line.removeprefix(_SKIPPED) for line in said if line.startswith(_SKIPPED)]
        if code or status != QProcess.ExitStatus.NormalExit:
            has_reason = said and not said[-1].startswith(_SKIPPED) and status == QProcess.ExitStatus.NormalExit
            reason = said[-1].removeprefix("macroviz: ") if has_reason else "Training was stopped from outside"
            self._stopped(f"{reason}\nSkipped {len(skipped)}, such as {skipped[0]}" if skipped else reason)
            return
        self.process = None
        self._controller.use_model(self._out)
        self._controller.succeeded.emit(f"Now using the new model, saved with its report in {self._out.parent}")
        show_results(self._window, self._controller, self._out, skipped)
        super().accept()

    def _stopped(self, reason: str) -> None:
        self.process = None
        self.status.setText(reason)
        self.progress.reset()
        self._enable_fields()

    def _enable_fields(self) -> None:
        for field in self.folder, self._choose, self.styles:
            field.setEnabled(not self.process)
        self.confirm.setEnabled(bool(self.folder.text()) and not self.process)
