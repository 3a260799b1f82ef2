"""The Library view as a user drives it, and the figures."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from driving import run_for, until, user  # noqa: F401
from made_up import LEGEND, made_up
from made_up_library import stock, titles, write_clip
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QDropEvent, QImage, QPolygonF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from macroviz import Library
from macroviz.files import data_folder
from macroviz.gui.figures.map import save_map
from macroviz.gui.figures.timeline import save_timeline
from macroviz.gui.library.dialogs import CorrectionDialog, LabelsDialog
from macroviz.gui.library.fits_next import FitsNext, playing_seed
from macroviz.gui.library.map import inside_polygon
from macroviz.library import edits
from macroviz.outputs.recording import Recording

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def view(user):  # noqa: F811
    stock(
        {"title": "Top", "weights": (0.9, 0.05, 0.05), "energy": 7.0, "bpm": 130.0, "tag_genre": "House"},
        {"title": "Near", "weights": (0.8, 0.1, 0.1), "angle": 10, "energy": 3.0, "tag_genre": "Techno"},
        {"title": "Left", "weights": (0.1, 0.1, 0.8), "angle": 90, "key": "F# major", "genre": "metal_punk"},
    )
    user.window.show_view("Library")
    view = user.window.view("Library")
    until(lambda: len(view.table.rows) == 3)
    return view


def listed(view):
    return titles(view.catalogue.tracks(view.table.rows))


def dot(view, row):
    return QPoint(*view.map.points(np.array([row]))[0].round().astype(int).tolist())


def test_the_map_the_table_and_the_lists_are_linked(user, view):  # noqa: F811
    until(view.table.hasFocus)
    place = dot(view, 2)
    color = view.map.grab().toImage().pixelColor(place)
    assert color.red() > 150 > color.green()
    view.map.zoom(3, QPointF(place))
    assert (dot(view, 2) - place).manhattanLength() <= 3
    QTest.keyClick(view.map, Qt.Key.Key_0)
    corners = [dot(view, 0) + QPoint(*step) for step in ((-60, -15), (60, -15), (60, 70), (-60, 70))]
    QTest.mousePress(view.map, LEFT, pos=corners[0])
    for corner in corners:
        QTest.mouseMove(view.map, corner)
    QTest.mouseRelease(view.map, LEFT, pos=corners[-1])
    assert listed(view) == ["Top", "Near"]
    assert [url.toLocalFile() for url in view.table.selected_data().urls()] == ["/music/Top.mp3", "/music/Near.mp3"]
    assert [(entry.name, entry.note) for entry in view.fits.entries] == [("Near", "same key · −2 BPM · calmer")]
    user.press("Esc")
    user.choose("Library", "Sort by", "Energy")
    assert listed(view) == ["Near", "Left", "Top"]
    user.choose("Library", "Filter", "Style", "Metal")
    assert (listed(view), view.map.rows.tolist()) == (["Left"], [2])
    user.press("Ctrl+F")
    QTest.keyClicks(QApplication.focusWidget(), "no such")
    assert (listed(view), view.table.empty_words) == ([], "No track matches. Esc shows all.")


def test_a_set_is_planned_rearranged_kept_and_exported(user, view, tmp_path):  # noqa: F811
    view.table.selectAll()
    view.set_panel.arc.setCurrentText("Rise")
    user.press("Ctrl+P")
    assert titles(until(lambda: view.set_panel.tracks))[0] != "Top"
    order, shown = view.set_panel.ids, view.set_panel.list
    shown.choose(0)
    QTest.keyClick(shown, Qt.Key.Key_Down, Qt.KeyboardModifier.AltModifier)
    assert view.set_panel.ids == [order[1], order[0], order[2]]
    data = shown.selected_data()
    shown.dropEvent(QDropEvent(QPointF(50, 5000), Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier))
    order = [order[1], order[2], order[0]]
    assert view.catalogue["id"][view.map.path].tolist() == order
    until(lambda: edits.crate_ids(edits.DRAFT) == order)
    user.choose("Library", "Export", "Set", "Playlist")
    user.pick_file(tmp_path / "set.m3u8")
    user.sees_notice("Saved")
    assert re.findall(r"/music/(\w+)", (tmp_path / "set.m3u8").read_text()) == titles(view.set_panel.tracks)


def test_correcting_removing_and_training(user, view):  # noqa: F811
    view.table.selectRow(2)
    user.press("F2")
    dialog = user.dialog(CorrectionDialog)
    dialog.key.setCurrentText("nonsense")
    assert not dialog.confirm.isEnabled()
    dialog.key.setCurrentText("9A")
    dialog.accept()
    until(lambda: len(view.fits.entries) == 2)
    assert Library().track("Left").corrected == ("key",)
    user.choose("Library", "Selected tracks", "Remove")
    until(lambda: listed(view) == ["Top", "Near"])
    user.choose("Library", "Undo")
    until(lambda: len(listed(view)) == 3)
    user.choose("Library", "Train")
    dialog = user.dialog(LabelsDialog)
    for line in range(dialog.genres.count()):
        dialog.genres.item(line).setCheckState(Qt.CheckState.Checked)
    dialog.accept()
    (labels,) = until(lambda: list(data_folder("models").glob("*.csv")))
    assert labels.read_text().split() == ["path,genre", "/music/Top.mp3,House", "/music/Near.mp3,Techno"]


def test_a_dropped_folder_is_analysed_then_heard_and_matched(user, demo, tmp_path, tmp_path_factory):  # noqa: F811
    for start_s in 4, 22, 26:
        write_clip(tmp_path / f"{start_s}.flac", start_s, tmp_path_factory.getbasetemp())
    (tmp_path / "bad.mp3").write_text("not sound")
    assert "Library" not in user.window.views  # So the size of a library cannot slow the launch.
    user.window.show_view("Library")
    view = user.window.view("Library")
    until(view.invitation.isVisible)
    view.drop([tmp_path])
    user.sees_notice("3 analysed, 1 left out")
    assert "bad.mp3" in user.window.status.text
    until(lambda: len(view.table.rows) == 3)
    row = view.catalogue.row_of_file(tmp_path / "4.flac")
    QTest.mouseClick(view.map, LEFT, pos=dot(view, row))
    until(lambda: user.session and user.session.name == "4.flac")
    assert ([entry.name for entry in view.queue.entries], view.table.selected_rows().tolist()) == (["4"], [row])
    user.open(demo)  # It is not in the library, so only its sound can be matched, as with live input.
    user.session.player.pause()
    user.session.seek(33)
    until(lambda: user.session.position_s > 32)
    now = playing_seed(user.session, view.catalogue)
    assert now.bpm == pytest.approx(Library().track("26.flac").bpm, rel=0.02)
    Library().correct(Library().tracks(), bpm=now.bpm, key=now.key or None)
    (fits := FitsNext(user.window)).show()
    until(lambda: "4" in [entry.name for entry in fits.entries])  # It fits only once the corrections are noticed.
    names = [entry.name for entry in fits.entries]
    assert names[-1] == "4"
    assert not {"22", "26"} <= set(names)  # Both are cut from what is playing, and the nearer is taken for it.
    fits.close()


def test_the_lasso_agrees_with_qt():
    random = np.random.default_rng(0)
    outline, points = random.random((12, 2)), random.random((300, 2))
    shape = QPolygonF([QPointF(*corner) for corner in outline.tolist()])
    expected = [shape.containsPoint(QPointF(*point), Qt.FillRule.OddEvenFill) for point in points.tolist()]
    assert inside_polygon(points, outline).tolist() == expected


def svg_texts(path):
    return [element.text for element in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def test_the_timeline_figure_has_its_scales_and_keeps_a_name_as_text(tmp_path):
    recording = Recording(made_up([("classical", 100), ("speech", 40), ("electronic", 100)]), "<b>a</b> & b")
    for suffix in "svg", "pdf", "png":
        save_timeline(recording, tmp_path / f"a.{suffix}", dark=suffix == "png")
    wanted = {"<b>a</b> & b", "Groovy", "100", "BPM", "128.0", "2:00", "Time, min:s", "Speech", "2  Electronic"}
    assert wanted <= set(svg_texts(tmp_path / "a.svg"))
    assert (tmp_path / "a.pdf").read_bytes().count(b"/Type /Page\n") == 1
    image = QImage(str(tmp_path / "a.png"))
    calm, club = (image.pixelColor(x, 200) for x in (600, 1800))
    assert (image.pixelColor(0, 0).lightness() < 40, calm.blue() > calm.green(), club.green() > club.blue()) == (
        True,
    ) * 3


def test_the_map_figure_puts_a_dot_where_its_scales_say(tmp_path):
    save_map(LEGEND, np.array([[0.6, 0.2, 0.2]]), path := tmp_path / "map.svg", route=np.empty((0, 3)))
    elements = {
        tag: list(ElementTree.parse(path).iter(f"{{http://www.w3.org/2000/svg}}{tag}")) for tag in ("circle", "text")
    }
    (circle,), groovy_sixty = elements["circle"], next(text for text in elements["text"] if text.text == "60")
    assert float(circle.get("cy")) == pytest.approx(float(groovy_sixty.get("y")), abs=7)
    assert {"Groovy", "Classical", "Rough", "1 track"} <= set(svg_texts(path))


def test_type_and_rows_grow_with_a_large_window_and_all_tabs_fit_the_smallest(user, view):  # noqa: F811
    def sizes():
        run_for(0.1)
        return np.array([view.table.rowHeight(0), view.tabs.tabBar().tabRect(0).width(), view.fits.sizeHintForRow(0)])

    view.table.selectRow(0)
    user.window.resize(800, 500)
    small, bar = sizes(), view.tabs.tabBar()
    assert bar.tabRect(bar.count() - 1).right() < view.tabs.width()
    user.window.resize(2880, 1700)
    np.testing.assert_allclose(sizes() / small, 1.75, atol=0.1)
    user.window.resize(800, 500)
    np.testing.assert_array_equal(sizes(), small)
