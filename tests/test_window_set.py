"""The Listen view on a DJ's set: Now, the tracks and their edits, the timeline's lanes, the stage and the themes."""

import time
from dataclasses import replace
from datetime import datetime
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from driving import run_for, until, user  # noqa: F401
from made_up import CLUB, LEGEND, made_up
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QApplication,
    QLineEdit,
    QMenu,
    QTabBar,
    QWidget,
)
from sounds import drums, save

from macroviz.gui import theme
from macroviz.gui.colors import DARK, LIGHT
from macroviz.gui.listen.changes import changes_of
from macroviz.gui.listen.now_words import BLENDING, now_words
from macroviz.gui.listen.panels.triangle_map import WHOLE, TriangleMap
from macroviz.gui.listen.stretch import Stretch
from macroviz.gui.ticks import ticks
from macroviz.gui.view import VIEWS
from macroviz.outputs.journal import JournalWriter
from macroviz.session.base import Session
from macroviz.session.history import History, Moment
from macroviz.tracking.events import Event

# ruff: noqa: F811

SET = [("house", 200), ("techno", 200), ("techno", 200)]


@pytest.fixture
def night(tmp_path):
    def write(readings):
        path = tmp_path / "night.mvj"
        with JournalWriter(path, readings.legend, source="Club", started_at=1.8e9, on_trouble=pytest.fail) as writer:
            writer.write(readings)
        return path

    return write


def listed(user):
    return [(track.start, track.title) for track in user.board.tabs.tracks.items]


def pixels(widget):
    image = widget.grab().toImage()
    return np.frombuffer(image.constBits().tobytes(), np.uint8).reshape(image.height(), -1, 4)


def test_now_agrees_with_the_list_where_the_readings_were_still_finding_their_way(user, night):
    readings = made_up(SET, legend=CLUB)
    early = (readings["time"] > 200) & (readings["time"] < 218)
    readings.records["bpm"][early], readings.records["genre"][early], readings.records["style"][early] = 64, -1, -1
    user.open(night(readings))
    user.view.seek(210)
    now = user.board.now
    assert (now.caption[-7:], now.words.headline, now.words.detail) == ("TRACK 2", "Techno", "Electronic · since 3:20")
    assert now.figures == [("128.0", "BPM"), ("8A", "A minor"), ("7.5", "Energy")]
    assert "Techno · 128.0 BPM · A minor (8A)" in user.board.tabs.tracks.currentIndex().data()
    user.choose("View", "Keys in Camelot")
    assert now.figures[1] == ("A minor", "8A")
    assert [change.text for change in changes_of(user.session.history)] == ["House → Techno"]


def test_live_words_say_what_is_under_way_and_admit_doubt():
    history = History.of(made_up([("house", 30)], legend=CLUB))

    def said(**fields):
        record = history.records[-1].copy()
        for name, value in fields.items():
            record[name] = value
        words = now_words(Moment(history, 30, record, "", is_live=True))
        return words.headline, words.detail, words.news, words.number

    assert said() == ("House", "Electronic, 86% sure · or Metal / punk", "", 1)
    history.add(Event("title", 0, text="Old"))
    history.add(Event("title", 29.5, text="New"))
    assert now_words(Moment(history, 30, history.records[-1], "", is_live=True)).title == "New"
    assert said(runner_up_confidence=0.01)[1] == "Electronic, 86% sure · since 0:00"
    assert said(blend=0.8)[2] == BLENDING
    assert said(heading=2, style=-1)[::2] == ("Electronic", "Heading for Metal / punk")
    assert said(genre=-1, style=-1)[:2] == ("Unsure", "No genre is clear · perhaps Metal / punk")


def test_live_changes_include_a_style_that_has_just_turned_and_a_source_that_is_back():
    statuses = [Event("status", at, status=s) for at, s in ((0, "listening"), (10, "lost"), (20, "listening"))]
    turn = Event("style", 98, began=90, before="house", after="techno")
    history = History.of(made_up([("house", 100)], legend=CLUB, events=[*statuses, turn]))
    texts = [change.text for change in changes_of(history, is_live=True)]
    assert texts == ["Source lost", "Source back", "House → Techno"]


def test_tracks_are_edited_by_key_and_mouse_and_kept_with_their_undo(user, night, tmp_path):
    path = night(made_up(SET, legend=CLUB))
    user.open(path)
    user.view.seek(100)
    user.press("T")
    user.press("F2")
    user.dialog().findChild(QLineEdit).setText("<b>Mine</b>")
    user.dialog().confirm.click()
    user.view.seek(450)
    user.press("J")
    timeline, left = user.board.timeline, Qt.MouseButton.LeftButton
    QTest.mousePress(timeline, left, pos=user.timeline_point(200, y=8))
    QTest.mouseMove(timeline, user.timeline_point(260, y=8))
    QTest.mouseRelease(timeline, left, pos=user.timeline_point(260, y=8))
    edited = [(0, ""), (100, "<b>Mine</b>"), (pytest.approx(260, abs=1), "")]
    assert listed(user) == edited
    user.choose("File", "Export", "Tracks as a CUE")
    user.pick_file(tmp_path / "set.cue")
    until((tmp_path / "set.cue").exists)
    assert '<b>Mine</b>"\n    INDEX 01 01:40:00' in (tmp_path / "set.cue").read_text()
    user.quit()
    assert user.session.wait_closed(30)
    user.start()
    user.open(path)
    assert listed(user) == edited
    for keys in "Ctrl+Z", "Ctrl+Z", "Ctrl+Z", "Ctrl+Shift+Z":
        user.press(keys)
    assert listed(user) == [(0, ""), (100, "<b>Mine</b>"), (200, ""), (400, "")]
    timeline = user.board.timeline
    timeline.menu_asked.emit(390.0, QPoint())
    menu = next(menu for menu in user.window.findChildren(QMenu) if menu.isVisible())
    next(action for action in menu.actions() if action.text().startswith("Move")).trigger()
    menu.close()
    assert listed(user)[-1] == (390, "")


def test_a_cue_sheet_names_the_tracks_and_the_light_blinks_on_the_beat(user, tmp_path):
    path = save(tmp_path / "mix.wav", drums(128, 24, kicks=(0, 1, 2, 3))[:, None], rate=16_000)
    tracks = (f'TRACK 0{n} AUDIO\nTITLE "Song {n}"\nINDEX 01 00:{12 * (n - 1):02}:00\n' for n in (1, 2))
    (tmp_path / "mix.cue").write_text(f'FILE "mix.wav" WAVE\n{"".join(tracks)}')
    user.open(path)
    user.view.seek(16)
    assert (listed(user), user.board.now.words.title) == ([(0, "Song 1"), (12, "Song 2")], "Song 2")
    for beats, is_lit in (40.15, True), (40.6, False):
        assert (user.session._settled_moment(beats * 60 / 128, "").beat_phase < 0.3) == is_lit
    until(lambda: user.board.now.beat.is_lit)
    until(lambda: user.board.now.beat.is_lit is False)


def test_a_journal_of_the_first_release_has_the_new_lanes_empty(user):
    user.open(Path(__file__).parent / "released/11bcdca/demo.mvj")
    timeline, tracks = user.board.timeline, user.board.tabs.tracks
    assert (tracks.items, "before" in tracks.empty_words, user.board.now.words.number) == ([], True, None)
    for name, is_empty in ("character", False), ("energy", True), ("key", True):
        lane = timeline.layout_now.lanes[name].toRect().adjusted(2, 2, -6, -4)
        drawn = pixels(timeline)[lane.top() : lane.bottom(), lane.left() : lane.right()]
        assert (np.ptp(drawn.reshape(-1, 4), axis=0).max() == 0) == is_empty
    user.press("T")
    user.sees_notice("no track")


def test_a_journal_that_ends_in_speech_opens_on_its_last_music(user, night):
    user.open(night(made_up([("techno", 60), ("speech", 30)], legend=CLUB)))
    assert (user.board.now.words.headline, user.leading_axis()) == ("Techno", "groovy")


def test_lanes_and_the_theme_are_switched_and_remembered(user, night):
    user.open(night(made_up(SET, legend=CLUB)))
    before = user.board.timeline.layout_now.lanes
    user.choose("View", "Timeline lanes", "Character")
    assert user.board.timeline.layout_now.lanes["energy"].height() > before["energy"].height()
    parts = user.board.triangle, user.board.timeline, user.board.now, user.board.tabs, user.window.status
    assert max(np.median(pixels(part)[..., :3]) for part in parts) < 60
    user.choose("View", "Theme", "Light")
    assert min(np.median(pixels(part)[..., :3]) for part in parts) > 200
    user.quit()
    user.start()
    assert (theme.colors, list(user.board.timeline.layout_now.lanes)) == (LIGHT, ["tracks", "energy", "tempo", "key"])


def test_the_theme_follows_the_system(user, monkeypatch):
    hints = QApplication.styleHints()
    for scheme, colors in (Qt.ColorScheme.Light, LIGHT), (Qt.ColorScheme.Dark, DARK):
        monkeypatch.setattr(type(hints), "colorScheme", lambda _, scheme=scheme: scheme)
        hints.colorSchemeChanged.emit(scheme)
        assert theme.colors is colors


@pytest.mark.parametrize("colors", [DARK, LIGHT])
def test_text_has_the_contrast_that_wcag_asks(colors):
    def luminance(color):
        parts = np.array(QColor(color).getRgbF()[:3])
        return np.where(parts <= 0.04045, parts / 12.92, ((parts + 0.055) / 1.055) ** 2.4) @ [0.2126, 0.7152, 0.0722]

    for ink in colors.text, colors.muted, colors.accent, colors.warning, colors.alarm, *colors.axis_colors:
        for ground in colors.background, colors.panel:
            darker, lighter = sorted(map(luminance, (ink, ground)))
            assert (lighter + 0.05) / (darker + 0.05) >= 4.5


def test_at_its_smallest_the_view_keeps_export_and_names_all_that_takes_the_keyboard(user, demo):
    user.open(demo, demo)
    user.window.resize(800, 500)
    user.view.refresh()
    run_for(0.05)
    shown = [widget for widget in user.window.findChildren(QWidget) if widget.isVisible()]
    export = next(widget for widget in shown if widget.accessibleName() == "Export")
    assert export.visibleRegion().boundingRect().width() >= export.sizeHint().width()
    controls = [w for w in shown if isinstance(w, QAbstractButton | QAbstractItemView | QAbstractSlider | QTabBar)]
    assert not [
        w for w in controls if w.focusPolicy() & Qt.FocusPolicy.TabFocus and not (w.accessibleName() or w.text())
    ]
    for name in "Changes", "Fits next", "Summary", "Play queue", "Tracks":
        user.press("L")
        assert user.window.focusWidget().accessibleName() == name


def test_no_key_has_two_meanings_in_any_view(user, night):
    user.open(night(made_up(SET, legend=CLUB)))
    for name in [*VIEWS, *VIEWS]:
        user.window.show_view(name)
        keys = [key.toString() for action in user.window.actions() if action.isEnabled() for key in action.shortcuts()]
        assert len(keys) == len(set(keys))


def test_the_stage_is_a_second_window_without_controls_that_swells_on_the_beat(user, night):
    user.open(night(made_up(SET, legend=CLUB)))
    user.press("F")
    stage = user.view.commands.view.stage_window
    assert (stage.isVisible(), stage.findChildren(QWidget), user.view.toolbar.isVisible()) == (True, [], True)
    light = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Session, "playing", True)
        for beats in 640.05, 640.8:
            user.session.seek(beats * 60 / 128)
            stage.frame()
            light.append(pixels(stage)[150:, :, :3].sum())
    assert (stage.words.headline, light[0] > 1.1 * light[1]) == ("Techno", True)
    stage.activateWindow()
    until(stage.isActiveWindow)
    QTest.keyClick(stage, Qt.Key.Key_Escape)
    assert not (stage.isVisible() or stage.timer.isActive())


def test_stretching_gives_a_green_set_all_the_colours_and_keeps_their_order():
    history, stretch = History.of(made_up(SET, legend=CLUB)), Stretch()
    stretch.follow(history, 600)
    weights = history.records["weights"]
    stretched = stretch.applied(weights)
    assert (np.mean(weights.argmax(axis=1) == 0) > 0.8, np.bincount(stretched.argmax(axis=1)).min() > 300) == (
        True,
        True,
    )
    assert stretched[:1900, 2].mean() < stretched[2100:, 2].mean()


@pytest.mark.usefixtures("user")
@pytest.mark.parametrize("size", [(440, 245), (825, 470), (1900, 1100)])
def test_of_seventeen_names_those_heard_are_shown_and_none_covers_another(size):
    random, genres = np.random.default_rng(0), ("electronic", *(f"genre_{n}" for n in range(9)))
    landmarks, near_the_top = (tuple(map(tuple, random.dirichlet(a, n))) for a, n in (([1, 1, 1], 10), ([20, 3, 3], 7)))
    styles = tuple(f"style_{n}" for n in range(7))
    legend = replace(LEGEND, genres=genres, landmarks=landmarks, styles=styles, style_landmarks=near_the_top)
    legend, triangle = replace(legend, style_parents=("electronic",) * 7), TriangleMap(*size, WHOLE)
    names = triangle.names(legend, styles[:4], random.dirichlet([20, 3, 3], 500))
    assert [name.text for name in names if name.is_heard] == [f"Style {n}" for n in range(4)]
    assert len(names) <= 5
    assert not any(one.box.intersects(other.box) for one, other in combinations(names, 2))
    assert not any(name.text.startswith("Style") for name in triangle.names(legend, ["genre_1"]))


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs a way to set the time zone")
def test_ticks_are_few_and_round_from_a_minute_to_a_week_and_across_a_clock_change():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        began = datetime(2027, 3, 27, 22, 41, 7).timestamp()
        labels = {
            span: [label for _, label in ticks(0, span, 8, began)] for span in (60, 3600, 21_600, 86_400, 604_800)
        }
    time.tzset()
    assert labels[60][:2] == ["22:41:10", "22:41:20"]
    assert labels[3600][:3] == ["22:50", "23:00", "23:10"]
    assert labels[21_600] == ["23:00", "Sun 28 Mar", "01:00", "03:00", "04:00", "05:00"]
    assert labels[86_400][:3] == ["Sun 28 Mar", "03:00", "06:00"]
    assert (labels[604_800][1], len(labels[604_800])) == ("Mon 29 Mar", 7)
    assert ticks(0, 1800, 3) == [(0, "0:00"), (600, "10:00"), (1200, "20:00"), (1800, "30:00")]
