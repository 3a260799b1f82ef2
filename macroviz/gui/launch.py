"""Opening the window, and running it until it closes."""

import os
import signal
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QProcess

from macroviz.audio.sources import Source
from macroviz.errors import MacrovizError
from macroviz.gui.application import application
from macroviz.gui.controller import Controller
from macroviz.gui.opening import open_model
from macroviz.gui.settings import Settings
from macroviz.gui.window import Window
from macroviz.log import had_unexpected_error, report_uncaught_errors
from macroviz.model.scorer import Model
from macroviz.tracking.tempo import Tempo


def open_window(
    sources: Sequence[Source] = (), model: Model | None = None, tempo_range: tuple[float, float] | None = None
) -> Window:
    """What is given here serves for this run only. Without it, the last choices made in the window apply."""
    Tempo(tempo_range)  # Refuses a bad range before there is a window.
    application()
    # Each call into Qt or NumPy may hand the interpreter to a busy analysis thread: 5 ms each would drop frames.
    sys.setswitchinterval(0.001)
    complaints: list[str] = []
    settings = Settings.load(complaints.append)
    if model is None and settings.model:
        try:
            model = open_model(Path(settings.model))
        except MacrovizError as error:
            complaints.append(f"{error}. The shipped model is in use.")
            settings.model = ""
    if tempo_range is None and len(settings.tempo_range) == 2:
        try:
            Tempo(tempo_range := (settings.tempo_range[0], settings.tempo_range[1]))
        except MacrovizError as error:
            complaints.append(f"The saved tempo range is not used: {error}")
            tempo_range = None
    window = Window(Controller(settings, model or open_model(None), tempo_range))
    window.show()
    window.controller.open(sources)
    for complaint in complaints:
        window.status.show_error(complaint)
    return window


def run(window: Window) -> None:
    report_uncaught_errors(window.controller.failed.emit)
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: application().quit())
    application().exec()
    for trainer in window.findChildren(QProcess):
        trainer.waitForFinished(1500)
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread():
            thread.join()  # The journal and any export.
    # What remains may be stuck in a frozen sound server, and shutting the interpreter down would wait for it.
    os._exit(int(had_unexpected_error()))
