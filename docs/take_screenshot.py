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
    window.view("Listen").dashboard.triangle.set_trail(60)
    controller = window.controller
    run_until(lambda: controller.session and not controller.session.analysing)
    turn = [event for event in controller.session.history.events if event.type == "transition"][-1]
    moment_s = turn.time + 0.2  # The trail then reaches back through all three parts.
    window.view("Listen").seek(moment_s - 2)
    run_until(lambda: controller.session.now_s > moment_s)
    window.view("Listen").refresh()
    window.status.dismiss()  # A machine with no sound card says so.
    run_until(lambda: controller.session.now_s > moment_s + 0.1)
    window.grab().save(str(Path(__file__).with_name("screenshot.png")))
    window.close()
    run_until(lambda: threading.active_count() == 1)
