"""The Stations view, driven as a user would."""

import csv
import time

import pytest
from broadcasts import URL, broadcast
from broadcasts import save as save_journal
from directory_stand_in import StandIn, entry
from driving import until, user  # noqa: F401
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QSpinBox
from sounds import save, tone
from stations import live

from macroviz.audio.radio.directory import PAGE, Station
from macroviz.audio.sources import DEMO, typed_address
from macroviz.files import data_folder
from macroviz.gui.stations.periods import PERIODS
from macroviz.session import following
from macroviz.session.favourites import favourites, read_stations, save_favourites
from macroviz.session.station_journals import journals_of


@pytest.fixture
def stand_in(monkeypatch, tmp_path):
    """A directory, which also carries its first station."""
    with StandIn([entry(number, f"Filler {number}", tags="filler") for number in range(1, PAGE + 3)]) as server:
        server.entries.append(entry(0, "<b>Jazz</b> FM", f"{server.url}/jazz"))
        server.routes["/jazz"] = live(save(tmp_path / "a.mp3", tone(440, 28)).read_bytes(), {"icy-name": "Own name"})
        monkeypatch.setenv("MACROVIZ_DIRECTORY", server.url)
        yield server


def stations_view(user):  # noqa: F811
    user.press("Ctrl+2")
    return user.window.views["Stations"]


def search(view, text):
    view.search.setText(text)
    QTest.keyClick(view.search, Qt.Key.Key_Return)


def press(key):
    QTest.keyClick(QApplication.focusWidget(), key)


@pytest.mark.parametrize("text", ["jazz", "181.fm", "AC/DC", "Radio 1: the hits", "94.7 FM"])
def test_a_name_is_not_taken_for_an_address(text):
    assert typed_address(text) == ""


@pytest.mark.parametrize("text", ["a.example/live", "127.0.0.1:8000", "me:secret@host", "a.example?key=secret"])
def test_an_address_needs_no_scheme(text):
    assert typed_address(f" {text} ") == typed_address(f"http://{text}") == f"http://{text}"


def test_a_station_is_found_followed_heard_and_followed_again_after_a_restart(stand_in, user):  # noqa: F811
    view = stations_view(user)
    until(view.search.hasFocus)
    QTest.keyClicks(view.search, "jazz")
    assert not stand_in.requests
    press(Qt.Key.Key_Return)
    until(view.finder.table.hasFocus)
    assert [line[0] for line in view.finder.table.lines] == ["<b>Jazz</b> FM"]
    press(Qt.Key.Key_Return)
    (row,) = view.roster.followed
    until(lambda: any(path.startswith("/json/url/") for path in stand_in.paths))
    press(Qt.Key.Key_Escape)
    press(Qt.Key.Key_Return)
    assert view.roster.heard is row and row.follower.session.is_audible
    user.open(DEMO)
    user.press("Ctrl+1")
    until(lambda: not view.roster.heard and journals_of(row.station.url, data_folder("journals")))
    assert user.window.status.statuses["stations"] == "Logging 1 station"
    user.quit()
    stand_in.requests.clear()
    user.start()
    assert [row.name for row in stations_view(user).roster.followed] == ["<b>Jazz</b> FM"]
    assert until(lambda: stand_in.paths) == ["/jazz"]


def test_empty_paged_and_failing_searches_each_have_their_state(stand_in, user):  # noqa: F811
    user.choose("Listen", "Radio")
    user.dialog().findChild(QLineEdit).setText("filler")
    user.dialog().accept()
    view = user.window.current_view
    finder = view.finder
    assert "Searching" in finder.table.message
    until(finder.more.isEnabled)
    finder.more.click()
    until(lambda: len(finder.table.lines) == PAGE + 2)
    assert not finder.more.isEnabled()
    search(view, "nothing")
    until(lambda: "No station matches" in finder.table.message)
    stand_in.routes["/json/stations/search"] = lambda request: request.send_error(503)
    search(view, "jazz")
    until(lambda: "503" in finder.table.message and finder.more.text() == "Try again")
    search(view, f"{stand_in.url}/jazz")
    until(lambda: [station.name for station in favourites()] == ["Own name"])


def test_an_outage_raises_an_alert_which_goes_when_the_station_is_back(stand_in, user, monkeypatch):  # noqa: F811
    monkeypatch.setattr(following, "RETRY_S", (0.05,))
    view = stations_view(user)
    search(view, stand_in.url.replace("//", "//me:hunter2@") + "/late")
    next(action for action in view.menus.station.actions() if "Alerts" in action.text()).trigger()
    user.dialog().findChild(QSpinBox).setValue(1)
    user.dialog().accept()
    user.sees_notice("no connection since")
    (row,) = view.roster.rows
    assert row.state[1] == "alarm" and "404" in row.state[0]
    stand_in.routes["/late"] = stand_in.routes["/jazz"]
    user.sees_notice("is back after")
    assert "since" not in user.window.status.text and row.state[0].startswith("Back at")
    assert not favourites() and "hunter2" not in view.stations.currentIndex().data(Qt.ItemDataRole.ToolTipRole)


def test_a_stations_history_is_shown_reported_and_kept_when_it_is_removed(user, tmp_path):  # noqa: F811
    parts = [("classical", 60), ("speech", 30), ("electronic", 60), ("classical", 60)]
    titles = [(0, "Ann - First"), (90, "Bo - =Second"), (150, "Ann - First")]
    save_journal(broadcast(parts, titles, started_at=time.time() - 4000), data_folder("journals"))
    save_favourites([Station(URL, "Mine")])
    view = stations_view(user)
    history = view.history
    history.set_period(PERIODS[2])
    played = until(lambda: history.played.lines)
    assert [line[1] for line in played] == ["Ann – First", "Bo – =Second", "Speech", "Ann – First"]
    assert [(line[1], line[4]) for line in history.most_played.lines] == [("Ann – First", "2×"), ("Bo – =Second", "1×")]
    assert sum(bar.mix.get("Speech", 0) for bar in history.hours.bars) == pytest.approx(30, abs=2)
    view.grab()
    history.charts.setCurrentIndex(1)
    assert [name for name, _ in until(lambda: history.triangle.places)] == ["Mine"]
    view.grab()
    for menu, words, name in (view.menus.report, "CSV", "a.csv"), (view.menus.station, "Export", "a.m3u"):
        next(action for action in menu.actions() if words in action.text()).trigger()
        user.pick_file(tmp_path / name)
        user.sees_notice(f"Saved {tmp_path / name}")
    rows = csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
    assert [(row["source"], row["title"]) for row in rows][2] == ("Mine", "'=Second")
    assert read_stations(tmp_path / "a.m3u")[0] == list(favourites())
    view.stations.setFocus()
    user.press("Del")
    assert not favourites() and journals_of(URL, data_folder("journals"))
    assert view.drop([tmp_path / "a.m3u"])
    until(lambda: history.played.lines)
