"""Driving the real window, off screen, as a user would."""

import threading
import time

import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLineEdit

from macroviz.gui.application import application
from macroviz.gui.launch import open_window


def until(condition, timeout_s=40.0):
    """The first true value of `condition()`, with the window running meanwhile."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        time.sleep(0.005)
    return value


def run_for(seconds):
    end = time.monotonic() + seconds
    until(lambda: time.monotonic() > end, seconds + 30)


class User:
    def __init__(self):
        application(offscreen=True)
        self.start()

    def start(self):
        self.window = open_window()
        self.controller, self.view = self.window.controller, self.window.view("Listen")
        self.board = self.view.dashboard

    def quit(self):
        self.window.close()

    @property
    def session(self):
        return self.controller.session

    def open(self, *sources):
        before = self.session
        self.controller.open(sources)
        until(lambda: self.session is not before and not self.session.analysing)
        self.view.refresh()
        run_for(0.05)

    def press(self, keys):
        self.window.activateWindow()
        until(self.window.isActiveWindow)
        QTest.keySequence(self.window, QKeySequence(keys))

    def choose(self, menu, *path):
        """Picks the entries whose names begin like this, from a menu of the menu bar."""
        entry = self.entry(menu, *path)
        assert entry.isEnabled()
        entry.trigger()

    def entry(self, *path):
        menu = self.window.menuBar()
        for name in path:
            entry = next((a for a in menu.actions() if a.text().replace("&", "").startswith(name)), None)
            if entry and (menu := entry.menu()):
                menu.aboutToShow.emit()
            elif not entry:
                return None
        return entry

    def dialog(self, kind=QDialog):
        return until(lambda: [dialog for dialog in self.window.findChildren(kind) if dialog.isVisible()])[-1]

    def pick_file(self, path):
        dialog = self.dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def timeline_point(self, time_s, y=70):
        return QPoint(round(self.board.timeline.layout_now.x(time_s)), y)

    def click_timeline(self, time_s):
        QTest.mouseClick(self.board.timeline, Qt.MouseButton.LeftButton, pos=self.timeline_point(time_s))

    def sees_notice(self, words):
        until(lambda: words in self.window.status.text)

    def sees_headline(self, words):
        until(lambda: self.board.now.words.headline == words)

    def leading_axis(self):
        weights = self.board.triangle.weights
        return weights is not None and self.session.history.legend.axes[weights.argmax()]


@pytest.fixture
def user(monkeypatch):
    """Qt prints what a slot raises and carries on; here that fails the test."""
    raised = []
    monkeypatch.setattr("sys.excepthook", lambda kind, error, trace: raised.append(error))
    user = User()
    yield user
    user.quit()
    workers = {"speaker", "player", "analysis", "closing", "sink", "listener"}
    until(lambda: not workers & {thread.name for thread in threading.enumerate()})
    if raised:
        raise raised[0]
