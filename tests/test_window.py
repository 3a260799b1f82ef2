"""The window on files and journals."""

import csv
import json
import socket
import threading
from dataclasses import replace

import numpy as np
import pytest
from driving import run_for, until, user  # noqa: F401
from made_up import AWKWARD_TITLES, LEGEND, made_up
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QImage, QTextDocument, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QCheckBox, QLineEdit, QMessageBox, QSpinBox, QTextBrowser
from pythonosc.osc_message import OscMessage
from scipy.signal import correlate
from sounds import load, save

from macroviz import analyze, load_model
from macroviz.files import data_folder
from macroviz.gui.listen.exporting import export_session
from macroviz.gui.listen.panels.triangle_map import WHOLE
from macroviz.gui.settings import Settings
from macroviz.model.file import save_model
from macroviz.outputs.journal import JournalWriter
from macroviz.session import analysis_pass
from macroviz.tracking.events import Event

# ruff: noqa: F811

NIGHT = [("classical", 600), ("speech", 200), ("gap", 100), ("electronic", 900), ("metal_punk", 300)]


def journal(readings, name="night", source="Club"):
    path = data_folder("journals") / f"{name}.mvj"
    with JournalWriter(path, readings.legend, source=source, started_at=1.8e9, on_trouble=pytest.fail) as writer:
        writer.write(readings)
    return path


def shown(html):
    document = QTextDocument()
    document.setHtml(html)
    return document.toPlainText()


def drop(user, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    plain = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    user.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, *plain))


def test_the_demo_plays_seeks_and_pauses(user):
    assert user.session is None
    user.view.welcome.buttons["Play the demo"].click()
    until(lambda: user.session and not user.session.analysing and user.session.now_s > 0.2)
    user.view.refresh()
    for time_s, axis, genre in (
        (12, "classical", "Classical music"),
        (31, "groovy", "Electronic"),
        (50, "rough", "Metal / punk"),
    ):
        user.click_timeline(time_s)
        assert user.session.position_s == pytest.approx(time_s, abs=1)
        words = user.board.now.words
        assert (user.leading_axis(), genre in words.headline + words.detail) == (axis, True)
    user.press("Space")
    paused_s = user.session.position_s
    run_for(0.3)
    assert (user.session.position_s, user.board.now.caption) == (paused_s, "PAUSED · TRACK 3")
    user.press("Left")
    assert user.session.position_s == pytest.approx(paused_s - 5)
    user.view.toolbar.play.click()
    until(lambda: user.session.position_s > paused_s - 4.8)


def test_after_a_seek_the_dot_is_where_the_speaker_is(sound_card, user, demo):
    music = load(demo)[:, 0]
    with sound_card.hearing() as heard:
        user.open(demo)
        until(lambda: heard().any())
        for target_s in 40, 22:
            user.click_timeline(target_s)
            until(lambda: user.session.now_s > target_s + 1.2)  # noqa: B023
            errors = []
            for _ in range(7):
                run_for(0.08)
                user.view.frame()
                dot_s, last = user.board.triangle.moment.time_s, heard()[-12_000:, 0]
                near = music[target_s * 48_000 : (target_s + 10) * 48_000]
                errors.append(dot_s - target_s - (correlate(near, last, "valid").argmax() + len(last)) / 48_000)
            assert abs(np.median(errors)) < 0.1


def test_a_seek_past_the_analysed_part_has_a_dot_until_the_main_pass_replaces_it(user, demo, monkeypatch):
    go_on, blocks = threading.Event(), analysis_pass.AudioFile.blocks

    def held_up(file, *, start_s=0.0):
        for number, block in enumerate(blocks(file, start_s=start_s)):
            if number == 4 and not start_s and threading.current_thread().name.startswith("analysis"):
                go_on.wait(60)
            yield block

    monkeypatch.setattr(analysis_pass.AudioFile, "blocks", held_up)
    user.controller.open([demo])
    until(lambda: user.session and user.session.length_s > 50 and user.leading_axis())
    user.press("Space")
    user.view.seek(50)
    until(lambda: user.leading_axis() == "rough")
    assert user.session.history.end_s < 10
    go_on.set()
    until(lambda: not user.session.analysing)
    assert user.session.moment().history is user.session.history
    np.testing.assert_allclose(user.session.history.readings()["rough"], analyze(demo)["rough"], atol=1e-3)


def test_with_no_sound_device_a_file_is_shown_with_a_notice(user, demo, monkeypatch):
    from macroviz.errors import AudioError

    def missing():
        raise AudioError("PortAudio is missing")

    monkeypatch.setattr("macroviz.audio.portaudio.load", missing)
    user.open(demo)
    user.sees_notice("silently")
    until(lambda: user.session.now_s > 0.3 and user.leading_axis())


def test_a_dropped_queue_skips_bad_files_and_moves_on_by_itself(user, demo, tmp_path):
    music = load(demo)
    first, last = save(tmp_path / "a.wav", music[:200_000]), save(tmp_path / "c.wav", music[-600_000:])
    (tmp_path / "<b>.mp3").write_text("not audio")
    drop(user, first, tmp_path / "<b>.mp3", last)
    until(lambda: user.session and user.session.length_s)
    user.view.seek(4)
    until(lambda: user.session.name == "c.wav")
    user.sees_notice("<b>.mp3")
    user.press("Space")
    user.view.seek(0)
    user.press("PgUp")
    until(lambda: user.view.toolbar.playing.name == "1/3  a.wav")
    assert user.entry("File", "Open recent").menu().actions()[0].text().endswith("a.wav")


def test_a_bad_file_or_model_leaves_the_open_one_playing(user, demo, tmp_path):
    user.open(demo)
    session = user.session
    drop(user, save(tmp_path / "short.wav", np.zeros((48_000, 1))))
    user.sees_notice("short.wav")
    (tmp_path / "bad.npz").write_text("x")
    drop(user, tmp_path / "bad.npz")
    user.sees_notice("bad.npz")
    assert user.session is session
    assert session.playing


def test_every_export_is_saved_from_the_menu(user, demo, tmp_path):
    user.open(demo)
    user.view.seek(25)
    user.press("M")
    menu = {"csv": "Readings", "json": "Everything", "cue": "Tracks as a CUE", "txt": "Tracks as Aud", "png": "Pic"}
    menu |= {"html": "Tracklist as a web", "svg": "Timeline figure as SVG"}
    for suffix, entry in menu.items():
        user.choose("File", "Export", entry)
        user.pick_file(tmp_path / "set")
        until((tmp_path / f"set.{suffix}").exists)
    with (tmp_path / "set.csv").open() as file:
        assert len(list(csv.DictReader(file))) == len(analyze(demo))
    assert "marker" in [event["type"] for event in json.loads((tmp_path / "set.json").read_text())["events"]]
    assert 'FILE "demo.opus"' in (tmp_path / "set.cue").read_text()
    assert "Marker 1" in (tmp_path / "set.txt").read_text()
    assert QImage(str(tmp_path / "set.png")).width() == 1600
    export_session(user.controller, user.session, tmp_path / "set.csv" / "inside.csv", "csv")
    user.sees_notice("cannot be written")


def test_a_journal_opens_from_the_history_menu_and_can_be_explored(user):
    path = journal(made_up(NIGHT, events=[Event("character", 1210, began=1200, text="less groovy")]))
    assert user.entry("History", f"1 saved, using {path.stat().st_size / 1e6:.1f} MB")
    user.choose("History", "night")
    user.sees_headline("Metal / punk")
    changes = user.board.tabs.changes
    user.press("L")
    rows = [changes.model().index(row) for row in range(changes.model().rowCount())]
    assert [row.data().split("  ")[:2] for row in rows] == [
        ["10:00", "Classical music → Speech"],
        ["20:00", "Less groovy"],
        ["30:00", "Electronic → Metal / punk"],
    ]
    QTest.mouseClick(changes.viewport(), Qt.MouseButton.LeftButton, pos=changes.visualRect(rows[1]).center())
    assert user.session.position_s == 1200
    for time_s, headline in (700, "Speech"), (850, "No reading"), (300, "Classical music"):
        user.click_timeline(time_s)
        assert user.board.now.words.headline == headline
        assert (user.board.triangle.weights is None) == (headline != "Classical music")
    user.press(".")
    assert user.session.position_s == 600
    user.board.tabs.setCurrentIndex(3)
    shares = until(lambda: [row[:2] for row in user.board.tabs.summary.rows])
    assert shares == [("Electronic", 0.45), ("Classical music", 0.3), ("Metal / punk", 0.15), ("Speech", 0.1)]
    user.board.timeline.zoom(2100 / 400, around_s=600 * 2100 / 1700)
    assert [row[:2] for row in user.board.tabs.summary.rows] == [("Speech", 0.67), ("Electronic", 0.33)]


def test_a_journal_is_deleted_only_after_asking(user):
    path = journal(made_up(NIGHT[:1]))
    user.choose("History", "Open or delete")
    dialog = user.dialog()
    dialog.list.setCurrentRow(0)
    for answer in QMessageBox.StandardButton.Cancel, QMessageBox.StandardButton.Yes:
        assert path.exists()
        dialog.delete.click()
        user.dialog(QMessageBox).button(answer).click()
    assert (path.exists(), dialog.list.count()) == (False, 0)


def test_the_timeline_zooms_pans_and_describes(user):
    user.open(journal(made_up(NIGHT, events=[Event("title", 900, text="A song")])))
    timeline, point = user.board.timeline, QPointF(user.timeline_point(1000))
    plain = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(timeline, QWheelEvent(point, timeline.mapToGlobal(point), QPoint(), QPoint(0, 600), *plain))
    start_s, end_s = timeline.span
    assert 0 < start_s < 1000 < end_s < 2000
    QTest.mousePress(timeline, Qt.MouseButton.LeftButton, pos=user.timeline_point(1000))
    for _ in range(3):
        run_for(0.03)
        point -= QPointF(30, 0)
        QTest.mouseMove(timeline, point.toPoint())
    QTest.mouseRelease(timeline, Qt.MouseButton.LeftButton, pos=point.toPoint())
    assert timeline.span[0] > start_s + 20
    assert user.session.position_s == 2100
    user.press("0")
    assert timeline.span == pytest.approx((0, 2100))
    assert timeline.describe(1000)[1:3] == ["A song", "Electronic · 128.0 BPM"]


def test_the_dot_is_drawn_at_its_weights_in_their_colour_and_leaves_no_litter(user):
    user.open(journal(made_up(NIGHT)))
    triangle = user.board.triangle
    for time_s, channel in (300, 2), (1000, 1), (2000, 0):
        user.view.seek(time_s)
        x, y = triangle.map.points(triangle.weights).round().astype(int)
        color = triangle.grab().toImage().pixelColor(x, y).getRgb()[:3]
        assert (np.argmax(color), max(color)) == (channel, 255)
    for step in range(45):
        user.session.seek(1790 + step / 3)
        user.board.show_motion(user.session)
        QApplication.processEvents()
    on_screen, afresh = (
        np.frombuffer(picture.toImage().convertToFormat(QImage.Format.Format_RGB32).constBits().tobytes(), np.uint8)
        for picture in (
            user.window.screen()
            .grabWindow(user.window.winId())
            .copy(triangle.rect().translated(triangle.mapTo(user.window, QPoint()))),
            triangle.grab(),
        )
    )
    assert np.count_nonzero(np.abs(on_screen.astype(int) - afresh) > 40) < 30


def test_zoom_spreads_a_one_genre_set_over_the_view(user):
    readings = made_up([("electronic", 600)], legend=replace(LEGEND, landmarks=((0.92, 0.04, 0.04),) * 3))
    user.open(journal(readings))
    triangle = user.board.triangle
    before = np.ptp(triangle.map.points(readings.records["weights"]), axis=0)
    user.press("Z")
    assert (np.ptp(triangle.map.points(readings.records["weights"]), axis=0) > 3 * before).all()
    user.press("Z")
    assert triangle.map.view == WHOLE


def test_titles_stay_text(user):
    titles = [Event("title", 600.0 + number, text=text) for number, text in enumerate(AWKWARD_TITLES[::-1])]
    user.open(journal(made_up(NIGHT, events=titles[:3]), name="R&B", source="<i>FM</i>"))
    assert shown(user.view.toolbar.playing.toolTip()) == "<i>FM</i>\n<b>x</b>"
    assert shown(user.board.tabs.tracks.model().index(1).data(Qt.ItemDataRole.ToolTipRole)).count("\n<b>x</b>\n")
    assert user.entry("History", "RB").text().startswith("R&&B")
    assert user.window.windowTitle().startswith("<i>FM</i>")


def test_views_and_settings_are_remembered(user, demo):
    user.open(demo)
    user.window.resize(800, 520)
    for keys in "Z", "S", "Ctrl+Down":
        user.press(keys)
    user.press("C")
    assert user.window.windowFlags() & Qt.WindowType.WindowStaysOnTopHint
    assert user.window.width() < 400
    user.choose("View", "Back")
    assert user.window.height() == 520
    user.choose("View", "Trail", "1 minute")
    user.quit()
    user.start()
    assert (user.window.height(), user.controller.volume.level, user.controller.volume.muted) == (520, 0.95, True)
    assert user.entry("View", "Zoom to").isChecked()
    assert user.entry("View", "Trail", "1 minute").isChecked()
    assert (user.session, user.controller.outputs.osc) == (None, None)


@pytest.mark.parametrize("saved", ["", "[]", '{"format": 1, "volume": "x", "recent_files": [1]}', '{"format": 2}'])
def test_unusable_settings_give_the_defaults(user_folders, saved):
    (user_folders / "config/macroviz").mkdir(parents=True)
    (user_folders / "config/macroviz/settings.json").write_text(saved)
    assert Settings.load() == Settings()


def test_a_model_is_opened_explained_and_remembered(user, demo, tmp_path):
    model = load_model()
    genres = tuple(f"<u>{genre}" for genre in model.legend.genres)
    parents = tuple(f"<u>{genre}" for genre in model.legend.style_parents)
    legend = replace(model.legend, axes=("a", "b", "c"), genres=genres, style_parents=parents)
    save_model(replace(model, legend=legend), tmp_path / "my.npz")
    user.open(demo)
    user.view.seek(10)
    user.choose("Model", "Open a model")
    user.pick_file(tmp_path / "my.npz")
    user.sees_headline("<u>classical")
    user.choose("Model", "Genres and axes")
    page = user.dialog().findChild(QTextBrowser).toPlainText()
    assert "B (right). The character of <u>classical" in page
    user.quit()
    user.start()
    assert user.controller.model.legend.genres == genres
    user.quit()
    (tmp_path / "my.npz").unlink()
    user.start()
    user.sees_notice("The shipped model is in use")


def test_a_tempo_range_is_applied_to_the_open_file(user, demo):
    user.open(demo)
    assert np.nanmax(user.session.history.records["bpm"]) > 90
    user.choose("Model", "Tempo range")
    form = user.dialog()
    form.findChild(QCheckBox).setChecked(True)
    for field, bpm in zip(form.findChildren(QSpinBox), (45, 90), strict=True):
        field.setValue(bpm)
    form.confirm.click()
    until(lambda: not user.session.analysing)
    assert np.nanmax(user.session.history.records["bpm"]) <= 90


def test_the_credits_and_keys_can_be_read(user):
    for entry, words in ("About", "CC BY-SA 3.0"), ("Keyboard", "Drop a marker"):
        user.choose("Help", entry)
        assert words in user.dialog().findChild(QTextBrowser).toPlainText()
        user.dialog().reject()


def test_osc_sends_what_is_heard_once_and_in_order(user, demo):
    user.open(demo)
    turn = next(event for event in user.session.history.events if event.type == "transition")
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.setblocking(False)
        user.press("Space")
        user.view.seek(turn.time - 0.8)
        user.choose("File", "Send OSC")
        user.dialog().findChild(QLineEdit).setText(f"127.0.0.1:{receiver.getsockname()[1]}")
        user.dialog().findChild(QSpinBox).setValue(40)
        user.dialog().confirm.click()
        until(lambda: user.window.status.statuses.get("osc", "").endswith("beat 40 ms early"))
        user.press("Space")
        messages = []

        def received():
            while True:
                try:
                    messages.append(OscMessage(receiver.recv(1000)))
                except BlockingIOError:
                    return user.session.now_s > turn.time + 0.5

        until(received)
    assert [m.params for m in messages if m.address == "/macroviz/transition"] == [[turn.before, turn.after]]
    sent = np.array([m.params for m in messages if m.address == "/macroviz/weights"])
    expected = user.session.history.between(turn.time - 0.9, 60).records["weights"][: len(sent)]
    np.testing.assert_allclose(sent, expected, atol=1e-4)
