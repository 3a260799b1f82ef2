"""The Stations view: the user's stations above, and below them either their history or what a search found."""

import math
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShortcut, QShowEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu, QSplitter, QStackedWidget, QToolButton, QVBoxLayout

from macroviz.audio.files import playlist
from macroviz.audio.radio.directory import Station, is_stream_url
from macroviz.audio.sources import typed_address
from macroviz.files import data_folder
from macroviz.gui import theme
from macroviz.gui.stations.finder import Finder
from macroviz.gui.stations.history import History, Reader, log_of_row
from macroviz.gui.stations.menus import Menus
from macroviz.gui.stations.roster import Roster, Row
from macroviz.gui.stations.rows import STRIP_S, StationList
from macroviz.gui.view import View
from macroviz.gui.window import Window
from macroviz.outputs.reports.logs import Log
from macroviz.session.station_journals import logged_ids, station_id

_TICK_MS = 1000
# Between two readings of all the rows' journals. Late in the day, each station's takes about 40 ms.
_RECENT_AGAIN_S = 2.0
_PER_STATION_S = 0.5
_SLOWEST_S = 12.0
_PROMPT = "Find a station by name, genre or country, or paste an address"


class StationsView(View):
    def __init__(self, window: Window) -> None:
        super().__init__()
        self._window, self._controller = window, window.controller
        self.roster = roster = Roster(window.controller)
        self.stations = StationList(roster)
        self.history, self.finder = History(roster, window.controller), Finder(roster, window.controller.tasks)
        self.menus = Menus(window, roster, self.stations, self.history)
        self.search = QLineEdit(placeholderText=_PROMPT, clearButtonEnabled=True)
        self._recent_reader = Reader(window.controller)
        self._shown: Row | None = None
        self._lay_out()
        self._timer = QTimer(self, interval=_TICK_MS)
        self._connect()
        roster.load()
        self._timer.start()

    def look_for(self, text: str) -> None:
        """Follows an address, and searches the directory for anything else."""
        text = text.strip()
        if url := typed_address(text):
            self._follow_address(url)
        elif text:
            self.search.setText(text)
            self._lower.setCurrentWidget(self.finder)
            self.finder.search(text)

    def drop(self, names: Sequence[Path | str]) -> bool:
        paths = [name for name in names if isinstance(name, Path)]
        if not all(path.suffix.lower() in playlist.SUFFIXES for path in paths):
            return False
        self.menus.import_stations(paths)
        for url in (name for name in names if isinstance(name, str)):
            self._follow_address(url)
        return True

    def shut_down(self) -> None:
        self._timer.stop()
        self.roster.close()

    def showEvent(self, event: QShowEvent) -> None:
        self._tick()
        self._window.offer_focus(self.stations if self.roster.rows else self.search)

    def _lay_out(self) -> None:
        self.search.setAccessibleName(_PROMPT)
        self.controls_row.addWidget(self.search, stretch=1)
        self.controls_row.addWidget(hear := QToolButton())
        hear.setDefaultAction(self.menus.hear)
        self.controls_row.addWidget(_menu_button("Station", self.menus.station))
        self.controls_row.addWidget(_menu_button("Report", self.menus.report))
        self._lower = QStackedWidget()
        self._lower.addWidget(self.history)
        self._lower.addWidget(self.finder)
        halves = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=10)
        halves.setStyleSheet("QSplitter::handle { background: none; }")
        halves.addWidget(theme.panel(self.stations))
        halves.addWidget(self._lower)
        halves.setSizes([4200, 5800])
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(halves)

    def _connect(self) -> None:
        stations, status = self.stations, self._window.status
        self._timer.timeout.connect(self._tick)
        self.roster.changed.connect(self._refresh)
        self.roster.alerted.connect(status.show_error)
        self.roster.alerted.connect(lambda: QApplication.alert(self._window))
        self.roster.alert_ended.connect(status.withdraw)
        self.search.returnPressed.connect(lambda: self.look_for(self.search.text()))
        self.search.textChanged.connect(lambda text: None if text else self._close_finder())
        self.finder.followed.connect(self._follow)
        self.finder.closed.connect(self._leave_search)
        stations.activated.connect(self.menus.hear.trigger)
        stations.selectionModel().currentChanged.connect(self._show_chosen)
        stations.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        stations.customContextMenuRequested.connect(lambda at: self.menus.station.popup(stations.mapToGlobal(at)))
        # A hidden widget's shortcuts are off, so these hold only in this view.
        QShortcut("Ctrl+F", self, self.search.setFocus)
        QShortcut("Esc", self, self._leave_search)

    def _follow_address(self, url: str) -> None:
        if is_stream_url(url):
            self._follow(Station(url))
            self._leave_search()
        else:
            self._controller.failed.emit("A station's address starts with http:// or https://")

    def _follow(self, station: Station) -> None:
        self.stations.choose(self.roster.follow(station))

    def _close_finder(self) -> None:
        self.finder.start_afresh()
        self._lower.setCurrentWidget(self.history)

    def _leave_search(self) -> None:
        self.search.clear()
        self._close_finder()
        self.stations.setFocus()

    def _refresh(self) -> None:
        self.stations.refresh()
        self._show_chosen()
        count, heard = len(self.roster.followed), self.roster.heard
        self._window.status.set_status("stations", f"Logging {count} station{'s' * (count > 1)}" if count else "")
        self._window.status.set_status("heard", f"Hearing {heard.name}" if heard else "")

    def _show_chosen(self) -> None:
        self.menus.refresh()
        if self.stations.chosen is not self._shown:
            self._shown = self.stations.chosen
            self.history.show_station(self._shown)

    def _tick(self) -> None:
        """Out of sight, stations are only logged: no journal is read."""
        if not self.isVisible() or self._window.isMinimized():
            return
        self._refresh()
        self.history.keep_fresh()
        if self._recent_reader.is_due(min(_RECENT_AGAIN_S + _PER_STATION_S * len(self.roster.followed), _SLOWEST_S)):
            self._recent_reader.run(partial(_recent_logs, list(self.roster.rows)), self._show_recent)

    def _show_recent(self, logs: dict[Row, Log | None]) -> None:
        for row, log in logs.items():
            row.recent = log
        self.stations.refresh()


def _recent_logs(rows: Sequence[Row]) -> dict[Row, Log | None]:
    """Also of stations that are not followed here, since `macroviz monitor` may be logging them."""
    ids, limits = logged_ids(data_folder("journals")), (time.time() - STRIP_S, math.inf)
    return {row: log_of_row(row, limits) if station_id(row.station.url) in ids else None for row in rows}


def _menu_button(name: str, menu: QMenu) -> QToolButton:
    button = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
    button.setText(f"{name} ▾")
    button.setAccessibleName(name)
    button.setMenu(menu)
    return button
