"""The Station and Report menus of the top row."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu

from macroviz.audio.radio.directory import Station
from macroviz.audio.sources import Radio
from macroviz.gui.forms import pick
from macroviz.gui.stations.dialogs import choose_settings
from macroviz.gui.stations.history import History, log_of_row
from macroviz.gui.stations.roster import Roster, Row
from macroviz.gui.stations.rows import StationList
from macroviz.gui.window import Window
from macroviz.outputs.reports.logs import distinctly_named
from macroviz.outputs.reports.saving import save_report
from macroviz.session import favourites
from macroviz.session.journals import file_stem

_FORMS = {".html": "a page with charts", ".csv": "CSV"}
_PLAYLISTS = "Playlists (*.m3u *.m3u8 *.pls *.xspf *.asx)"


class Menus:
    def __init__(self, window: Window, roster: Roster, stations: StationList, history: History) -> None:
        self._window, self._controller = window, window.controller
        self._roster, self._stations, self._history = roster, stations, history
        self._need_station: list[QAction] = []
        self.station, self.report = QMenu(window), QMenu(window)
        add = partial(self._add, self.station)
        self.hear = add("Hear", lambda row: roster.hear(None if row is roster.heard else row), "H")
        self.follow = add("Follow", lambda row: roster.stop(row) if row.follower else roster.follow(row.station), "L")
        add("Watch in the Listen view", self._watch, "W")
        add("Copy the address", lambda row: QApplication.clipboard().setText(row.station.shown_url), "Ctrl+C")
        add("Remove", self._remove, "Del", "Backspace")
        self.station.addSeparator()
        self.station.addAction("Import stations…", self._choose_playlist)
        add("Export stations as M3U…", lambda _: self._export())
        self.station.addAction(
            "Alerts and storage…", partial(choose_settings, window, window.controller, roster.apply_settings)
        )
        for suffix, words in _FORMS.items():
            self._add(self.report, f"This station, as {words}…", partial(self._report_one, suffix))
        self.report.addSeparator()
        for suffix, words in _FORMS.items():
            self._add(self.report, f"All stations, as {words}…", partial(self._report_all, suffix))

    def refresh(self) -> None:
        row = self._stations.chosen
        for action in self._need_station:
            action.setEnabled(row is not None)
        self.hear.setText("Stop hearing" if row and row is self._roster.heard else "Hear")
        self.follow.setText("Stop following" if row and row.follower else "Follow")

    def import_stations(self, paths: Sequence[Path]) -> None:
        def add(found: tuple[list[Station], list[str]]) -> None:
            before = len(self._roster.rows)
            self._roster.add(found[0])
            self._controller.succeeded.emit(f"Stations added: {len(self._roster.rows) - before}. L follows one.")
            self._controller.tell_left_out(found[1])

        for path in paths:
            self._controller.tasks.run(partial(favourites.read_stations, path), add, self._controller.failed.emit)

    def _add(self, menu: QMenu, text: str, do: Callable[[Row], Any], *keys: str) -> QAction:
        """Its keys work while the list of stations has the focus."""
        action = menu.addAction(text, lambda: self._stations.chosen and do(self._stations.chosen))
        action.setShortcuts([QKeySequence(key) for key in keys])
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self._stations.addAction(action)
        self._need_station.append(action)
        return action

    def _watch(self, row: Row) -> None:
        self._controller.open([Radio(row.station.url)])
        self._window.show_view("Listen")

    def _remove(self, row: Row) -> None:
        self._roster.remove(row)
        self._controller.hinted.emit(f"Removed {row.name} ({row.station.shown_url}). Its journals are kept.")

    def _choose_playlist(self) -> None:
        mode = QFileDialog.FileMode.ExistingFiles
        pick(self._window, "Import stations", Path.home(), mode, self.import_stations, _PLAYLISTS, "All files (*)")

    def _export(self) -> None:
        stations = [row.station for row in self._roster.rows]
        self._save("Export stations", "Stations.m3u", partial(favourites.write_stations, stations))

    def _report_one(self, suffix: str, row: Row) -> None:
        self._report([row], file_stem(row.name), suffix)

    def _report_all(self, suffix: str, _chosen: Row) -> None:
        self._report(list(self._roster.rows), "Stations", suffix)

    def _report(self, rows: Sequence[Row], stem: str, suffix: str) -> None:
        period = self._history.period

        def write(path: Path) -> list[str]:
            problems: list[str] = []
            logs = [log for row in rows if (log := log_of_row(row, period.limits, problems.append))]
            save_report(distinctly_named(logs), path)
            return problems

        self._save(f"Report: {period.name}", f"{stem} {date.today()}{suffix}", write)

    def _save(self, heading: str, name: str, write: Callable[[Path], list[str] | None]) -> None:
        """`write` runs in the background, and may return lines on what it left out."""
        controller = self._controller

        def saved(path: Path, left_out: list[str] | None) -> None:
            controller.succeeded.emit(f"Saved {path}")
            controller.tell_left_out(left_out or [])

        def start(paths: list[Path]) -> None:
            controller.hinted.emit(f"Writing {paths[0].name}…")
            controller.tasks.run(
                partial(write, paths[0]), partial(saved, paths[0]), controller.failed.emit, finish=True
            )

        pick(self._window, heading, Path.home() / name, QFileDialog.FileMode.AnyFile, start, f"*{Path(name).suffix}")
