"""Retakes screenshot.png, the real window playing the demo: `python docs/take_screenshot.py`."""

import os
import tempfile
import threading
import time
from pathlib import Path

from macroviz.audio.sources import DEMO
from macroviz.gui.application import application
from macroviz.gui.launch import open_window


def run_until(condition):
    while not condition():
        application().processEvents()
        time.sleep(0.005)


with tempfile.TemporaryDirectory() as folder:
    os.environ.update(XDG_CONFIG_HOME=folder, XDG_DATA_HOME=folder)
    application(offscreen=True)
    window = open_window([DEMO])
    window.resize(1280, 800)
    view, controller = window.view("Listen"), window.controller
    window.set_appearance("dark")
    view.dashboard.triangle.set_trail(60)
    run_until(lambda: controller.session and not controller.session.analysing)
    middle = controller.session.history.settled.track_at(28)  # The part with a style and a beat.
    view.seek(middle.end - 6)
    run_until(lambda: controller.session.now_s > middle.end - 3)
    view.refresh()
    run_until(lambda: view.dashboard.now.beat.is_lit)
    window.status.dismiss()  # A machine with no sound card says so.
    window.grab().save(str(Path(__file__).with_name("screenshot.png")))
    window.close()
    run_until(lambda: threading.active_count() == 1)
