"""The lower half of the view: what the chosen station played, and the charts. Journals are read in the background."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QHBoxLayout, QMenu, QTabWidget, QToolButton, QWidget

from macroviz.files import data_folder
from macroviz.gui import theme
from macroviz.gui.controller import Controller
from macroviz.gui.stations.charts import HourChart, StationTriangle
from macroviz.gui.stations.dialogs import choose_period
from macroviz.gui.stations.periods import PERIODS, Period
from macroviz.gui.stations.roster import Roster, Row
from macroviz.gui.stations.text_table import Column, Line, TextTable
from macroviz.model.legend import genre_title
from macroviz.outputs.reports import totals
from macroviz.outputs.reports.logs import Log
from macroviz.outputs.text import clock
from macroviz.session.play_logs import log_of_station

_PLAYED = (
    Column("Time", 56),
    Column("Played"),
    Column("Genre", 124),
    Column("Length", 64, True),
    Column("Plays", 84, True),
)
_MOST_PLAYED = (
    Column("Rank", 44),
    Column("Song"),
    Column("Genre", 124),
    Column("On the air", 76, True),
    Column("Plays", 64, True),
)
_DATED_TIME_PX = 112
_SHORT_AGAIN_S = 10.0
_LONG_AGAIN_S = 120.0


@dataclass(frozen=True)
class _Account:
    log: Log
    songs: list[totals.Song]
    bars: list[totals.Bar]


class Reader:
    """Runs one reading of journals at a time. Of those asked for meanwhile, the last is run next."""

    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._is_busy = False
        self._next: tuple[Callable[[], Any], Callable[[Any], Any]] | None = None
        self.finished_at = 0.0  # On the monotonic clock.

    def is_due(self, again_s: float) -> bool:
        return not self._is_busy and time.monotonic() - self.finished_at > again_s

    def run(self, job: Callable[[], Any], show: Callable[[Any], Any]) -> None:
        def finish(use: Callable[[Any], Any], result: Any) -> None:
            self._is_busy, self.finished_at, coming, self._next = False, time.monotonic(), self._next, None
            if coming:
                self.run(*coming)
            else:
                use(result)

        if self._is_busy:
            self._next = job, show
        else:
            self._is_busy = True
            self._controller.tasks.run(job, partial(finish, show), partial(finish, self._controller.failed.emit))


def log_of_row(row: Row, limits: tuple[float, float], tell: Callable[[str], object] = lambda line: None) -> Log | None:
    log = log_of_station(row.station.url, row.name, data_folder("journals"), tell, *limits)
    return log and replace(log, name=row.name)


class History(QWidget):
    def __init__(self, roster: Roster, controller: Controller) -> None:
        super().__init__()
        self.period = PERIODS[0]
        self._roster, self._controller = roster, controller
        self._row: Row | None = None
        self._told: set[str] = set()
        self._account_reader, self._places_reader = Reader(controller), Reader(controller)
        self.played, self.most_played = TextTable("Played", _PLAYED), TextTable("Most played", _MOST_PLAYED)
        self.hours, self.triangle = HourChart(), StationTriangle()
        self.lists = _tabs("Lists", {"PLAYED": self.played, "MOST PLAYED": self.most_played})
        self.charts = _tabs("Charts", {"HOUR BY HOUR": self.hours, "SIDE BY SIDE": self.triangle})
        self.period_button = self._period_button()
        self.charts.setCornerWidget(self.period_button)
        self.charts.currentChanged.connect(self._read_places)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(10)
        row.addWidget(theme.panel(self.lists), stretch=56)
        row.addWidget(theme.panel(self.charts), stretch=44)
        self.set_period(self.period)

    def show_station(self, row: Row | None) -> None:
        self._row = row
        self.triangle.chosen = row.name if row else ""
        self.triangle.update()
        self._show_nothing("Reading the journals…" if row else "What a station plays is listed here.")
        self._read_account()

    def set_period(self, period: Period) -> None:
        self.period = period
        self.period_button.setText(f"{period.name} ▾")
        self.played.set_width(0, _PLAYED[0].width_px if period.is_short else _DATED_TIME_PX)
        self.show_station(self._row)
        self.triangle.show_places([], self._controller.model.legend, "Reading the journals…")
        self._read_places()

    def keep_fresh(self) -> None:
        """May be called as often as one likes."""
        if self._account_reader.is_due(_SHORT_AGAIN_S if self.period.is_short else _LONG_AGAIN_S):
            self._read_account()
        if self.period.is_short and self._places_reader.is_due(
            _LONG_AGAIN_S if self.triangle.places else _SHORT_AGAIN_S
        ):
            self._read_places()

    def _period_button(self) -> QToolButton:
        button = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        button.setAccessibleName("Period")
        button.setObjectName("small")
        button.setMenu(menu := QMenu(button))
        for period in PERIODS:
            menu.addAction(period.name, partial(self.set_period, period))
        menu.addAction("From… to…", lambda: choose_period(self.window(), self.set_period))
        return button

    def _read_account(self) -> None:
        row, period = self._row, self.period
        problems: list[str] = []

        def read() -> _Account | None:
            log = log_of_row(row, period.limits, problems.append) if row else None
            return _Account(log, totals.most_played(log.plays), totals.hour_by_hour(totals.hours(log))) if log else None

        def show(account: _Account | None) -> None:
            for line in set(problems) - self._told:
                self._told.add(line)
                self._controller.failed.emit(line)
            if account:
                self._show_account(account)
            elif row:
                advice = "It starts with the first sound." if row.follower else "Follow it to start a log."
                self._show_nothing(f"Nothing of {row.name} was logged in this period.\n{advice}")

        self._account_reader.run(read, show)

    def _show_nothing(self, message: str) -> None:
        self.played.show_message(message)
        self.most_played.show_message(message)
        self.hours.show_bars([], "The mix of genres and speech is drawn here, hour by hour.")

    def _show_account(self, account: _Account) -> None:
        log, songs = account.log, account.songs
        counts = Counter({song.identity: song.plays for song in songs})
        time_format, when = "%H:%M" if self.period.is_short else "%d %b %H:%M", " today" * (self.period is PERIODS[0])

        def played(place: int) -> Line:
            play = log.plays[-1 - place]
            start = log.clock_time(play.start_s).strftime(time_format)
            name, times = play.name or totals.KIND_NAMES[play.kind], counts[play.identity]
            cells = [
                start,
                name,
                genre_title(play.style or play.genre),
                clock(play.duration_s),
                f"{times}×{when}" * bool(times),
            ]
            return Line(cells, is_muted=play.kind != "song")

        def ranked(place: int) -> Line:
            song = songs[place]
            return Line([str(place + 1), song.name, song.genre, clock(song.duration_s), f"{song.plays}×"])

        self.played.show_lines(len(log.plays), played)
        self.most_played.show_lines(len(songs), ranked, "Songs are counted by their titles, and none was sent.")
        self.hours.show_bars(account.bars, "")

    def _read_places(self) -> None:
        rows, limits, legend = list(self._roster.rows), self.period.limits, self._controller.model.legend

        def read() -> list[tuple[str, tuple[float, ...]]]:
            logs = (log for row in rows if (log := log_of_row(row, limits)) and log.legend.axes == legend.axes)
            return [(log.name, weights) for log in logs if (weights := totals.mean_weights(log.plays))]

        if self.charts.currentWidget() is self.triangle:
            nothing = "Each station with music in this period gets a dot on the triangle."
            self._places_reader.run(read, lambda places: self.triangle.show_places(places, legend, nothing))


def _tabs(name: str, pages: dict[str, QWidget]) -> QTabWidget:
    tabs = QTabWidget()
    tabs.setAccessibleName(name)
    tabs.tabBar().setAccessibleName(name)
    for heading, page in pages.items():
        tabs.addTab(page, heading)
    return tabs
