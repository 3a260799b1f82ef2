"""The window around its views: switching, messages, markers, and what must not end live listening."""

import gc

import pytest
from driving import run_for, until, user  # noqa: F401
from made_up import made_up
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit, QTextBrowser
from sounds import save, tone
from stations import Server, live

from macroviz.audio.sources import Radio
from macroviz.gui.view import VIEWS, View
from macroviz.outputs.journal import JournalWriter
from macroviz.tracking.events import Event

# ruff: noqa: F811


class SearchView(View):
    def __init__(self, window):
        super().__init__()
        self.controls_row.addWidget(QLineEdit())


@pytest.fixture
def night(tmp_path):
    readings = made_up([("classical", 60)], events=[Event("marker", 10.0, text="Marker 1"), Event("marker", 20.0)])
    path = tmp_path / "night.mvj"
    with JournalWriter(path, readings.legend, source="Club", started_at=1.8e9 + 0.9996, on_trouble=print) as writer:
        writer.write(readings)
    return path


def markers(user):
    return [(marker.time, marker.text) for marker in user.session.markers]


def restart(user):
    user.quit()
    assert user.session.wait_closed(30)
    user.start()


def test_a_second_view_is_built_when_chosen_and_brings_its_controls(user, monkeypatch, night):
    user.quit()
    with monkeypatch.context() as patch:
        for name in list(VIEWS)[1:]:
            patch.delitem(VIEWS, name)
        user.start()
        assert not user.window.switcher.isVisible()
        user.quit()
        patch.setitem(VIEWS, "Search", f"{__name__}:SearchView")
        user.start()
        user.open(night)
        assert (user.window.switcher.isVisible(), list(user.window.views)) == (True, ["Listen"])
        user.press("Ctrl+2")
        assert user.window.view("Search").controls.isVisible()
        assert not (user.view.controls.isVisible() or user.entry("Play", "Drop a marker").isEnabled())
        user.window.switcher.setCurrentIndex(0)
        assert user.board.isVisible()


def test_messages_have_their_own_weights_and_move_nothing(user, night, monkeypatch):
    user.open(night)
    status, before = user.window.status, (user.board.geometry(), user.window.size())
    monkeypatch.setattr("macroviz.gui.status_line._READING_S", 0)
    looks = set()
    for show in status.show_hint, status.show_success, status.show_error:
        show("Words")
        looks.add(status.grab().toImage().constBits().tobytes())
    status.show_error("http://me:hunter2@127.0.0.1/ " + "long " * 200)
    status.show_hint("Soon gone")
    until(lambda: "Soon gone" not in status.text)
    assert (len(looks), (user.board.geometry(), user.window.size())) == (3, before)
    assert ("Words" in status.text, "hunter2" in status.text) == (True, False)


def test_a_task_that_breaks_says_so_and_help_shows_its_traceback(user):
    user.controller.tasks.run(lambda: 1 / 0, pytest.fail, user.controller.failed.emit)
    user.sees_notice("unexpected error")
    user.choose("Help", "Error log")
    assert "Traceback" in user.dialog().findChild(QTextBrowser).toPlainText()


def test_markers_in_a_file_are_named_kept_after_a_move_and_exported(user, tmp_path):
    from macroviz.session import batch, batch_plan

    path = save(tmp_path / "set.wav", tone(440, 8))
    user.open(path)
    user.press("Space")
    for time_s in 4, 6:
        user.view.seek(time_s)
        user.press("M")
    user.press("Shift+M")
    dialog = user.dialog()
    QTest.keyClicks(dialog.table, "D")
    QTest.keyClicks(until(lambda: dialog.table.findChild(QLineEdit)), "rop")
    dialog.confirm.click()
    restart(user)
    user.open(moved := path.rename(tmp_path / "moved.wav"))
    assert markers(user) == [(4, "Marker 1"), (6, "Drop")]
    batch.process(batch_plan.Task(moved, "set"), batch.Recipe(None, None, False, tmp_path, ("labels",)), 1)
    assert "6.000000\tDrop" in (tmp_path / "set.labels").read_text()


def test_a_journals_own_markers_are_moved_and_deleted_without_changing_it(user, night):
    saved = night.read_bytes()
    user.open(night)
    user.choose("Play", "Name, move or delete")
    dialog = user.dialog()
    dialog.delete.click()
    for written in "9:00", "nan", "0:12.5":
        assert dialog.isVisible()
        dialog.table.item(0, 1).setText(written)
        dialog.confirm.click()
    restart(user)
    user.open(night)
    assert (markers(user), night.read_bytes()) == ([(12.5, "Marker 1")], saved)


def test_neither_a_journal_nor_a_mistyped_station_ends_listening(user, night, tmp_path):
    audio = save(tmp_path / "a.mp3", tone(440, 60))
    with Server() as server:
        server.routes["/fm"] = server.routes["/am"] = live(audio.read_bytes(), {"icy-name": "Test FM"})
        user.open(Radio(f"{server.url}/fm"))
        station = user.session
        until(lambda: station.started_at)
        user.controller.open([Radio(f"{server.url}/typo")])
        user.sees_notice("Still listening to Test FM")
        user.open(night)
        until(lambda: "Still listening to Test FM" in user.window.status.statuses["behind"])
        user.press("N")
        assert (user.session, station.listener.status) == (station, "listening")
        user.open(Radio(f"{server.url}/am"))
        assert station.wait_closed(30)
        user.open(audio)
        user.sees_notice("Stopped listening")


def test_what_a_folder_leaves_out_is_named(user, tmp_path):
    save(tmp_path / "a.wav", tone(440, 4))
    (tmp_path / "bought.m4p").write_text("locked")
    user.controller.open_named([tmp_path])
    until(lambda: user.session)
    user.sees_notice("bought.m4p")


def test_a_closed_window_leaves_nothing_that_cannot_be_collected(user):
    until(gc.get_freeze_count)
    user.quit()
    assert gc.get_freeze_count() == 0
