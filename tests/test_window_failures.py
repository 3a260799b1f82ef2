"""What the window does after an error that nobody expected."""

import os
import subprocess
import sys

import pytest
from driving import until, user  # noqa: F401

from macroviz.gui.listen.exporting import export_session
from macroviz.log import log_path
from macroviz.tracking.tracker import Tracker

# The real program, closed by its user after `{slot}` has run.
PROGRAM = """
import sys
from PySide6.QtCore import QTimer
from macroviz.cli import main
from macroviz.gui.application import application
app = application()
QTimer.singleShot(0, lambda: {slot})
QTimer.singleShot(0, app.closeAllWindows)
sys.argv[1:] = []
main()
"""


@pytest.mark.parametrize(("slot", "status"), [("None", 0), ("1 / 0", 1)])
def test_the_exit_status_and_the_log_tell_of_a_failure(slot, status):
    command = [sys.executable, "-c", PROGRAM.format(slot=slot)]
    result = subprocess.run(command, env=os.environ | {"QT_QPA_PLATFORM": "offscreen"}, capture_output=True, timeout=90)
    assert (result.returncode, b"Traceback" in result.stderr) == (status, False)
    assert (log_path().exists() and "ZeroDivisionError" in log_path().read_text()) == bool(status)


def test_an_analysis_that_failed_is_not_exported(user, demo, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setattr(Tracker, "track", lambda *_: 1 / 0)
    user.controller.open([demo])
    until(lambda: user.session and user.session.incomplete)
    export_session(user.controller, user.session, tmp_path / "demo.csv", "csv")
    user.sees_notice("not saved, since the analysis of demo.opus failed")
    assert not (tmp_path / "demo.csv").exists()
