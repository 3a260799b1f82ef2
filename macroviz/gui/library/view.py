"""The Library view: the map and the lists on the left, the table on the right, and what links them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QGridLayout, QStackedWidget, QTabWidget, QToolButton

from macroviz.gui import theme
from macroviz.gui.icons import icon
from macroviz.gui.library.commands import Commands
from macroviz.gui.library.filters import Filters, menu_button
from macroviz.gui.library.fits_next import MATCHES, NOTHING_FITS, OTHER_MODEL, match_entries, playing_seed
from macroviz.gui.library.map import NO_ROWS, TrackMap
from macroviz.gui.library.notices import Banner, Invitation
from macroviz.gui.library.queue import QueueList
from macroviz.gui.library.scanner import Scanner
from macroviz.gui.library.set_panel import SetPanel
from macroviz.gui.library.table import TrackTable
from macroviz.gui.library.track_list import TrackList
from macroviz.gui.library.watcher import Watcher
from macroviz.gui.library.wording import count_tracks
from macroviz.gui.view import View
from macroviz.gui.window import Window
from macroviz.library import matching, selection
from macroviz.library.catalogue import Catalogue, LibraryTrack, library_path
from macroviz.model.legend import Legend

_QUEUED = 200  # Of the tracks that follow the one played.
_TICK_MS = 500
_TICKS_PER_MATCHING = 6  # For whatever is playing, when no track is selected.


class LibraryView(View):
    def __init__(self, window: Window) -> None:
        super().__init__()
        self._window, self._controller = window, window.controller
        self.watcher, self.scanner = Watcher.of(window, self), Scanner(window)
        self.map, self.table, self.banner = TrackMap(), TrackTable(), Banner()
        self.filters = Filters(self.watcher, self._selected_track)
        self.fits, self.alike = TrackList("Fits next"), TrackList("Sounds like")
        self.set_panel, self.queue = SetPanel(self._controller, self.watcher), QueueList(self._controller)
        self.tabs, self._pause = QTabWidget(), QToolButton()
        self.commands = Commands(window, self)
        self.invitation = Invitation(self.commands.add_folder, self.commands.add_collection)
        self._lasso_ids: np.ndarray | None = None
        self._ticks = 0
        self._timer = QTimer(self, interval=_TICK_MS)
        self._lay_out()
        self._connect()
        self._show_tracks()

    @property
    def catalogue(self) -> Catalogue:
        """The one on the screen."""
        return self.table.tracks.catalogue

    def drop(self, names: Sequence[Path | str]) -> bool:
        if paths := [name for name in names if isinstance(name, Path)]:
            self.scanner.add(paths)
        return bool(paths)

    def shut_down(self) -> None:
        self._timer.stop()
        self.scanner.stop()

    def start_search(self) -> None:
        self.filters.search.setFocus()
        self.filters.search.selectAll()

    def show_all(self) -> None:
        self._lasso_ids = None
        self.filters.clear()
        self._show_tracks()

    def reveal(self, track_id: int) -> None:
        rows = self.catalogue.rows_of([track_id])
        if not np.isin(rows, self.table.rows).all():
            self.show_all()
        self.table.select(rows)
        self.table.setFocus()

    def play(self, rows: np.ndarray, start: int = 0) -> None:
        """They become the queue."""
        self._controller.open([Path(path) for path in self.catalogue["path"][rows]], start=start)

    def showEvent(self, event: QShowEvent) -> None:
        self.watcher.refresh()
        self._timer.start()
        self._window.offer_focus(self.table)
        self._show_state()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()
        self._show_state()

    def _lay_out(self) -> None:
        self.controls_row.addWidget(menu_button("Add", self.commands.adding))
        self._pause.setObjectName("icon")
        self.controls_row.addWidget(self._pause)
        self.controls_row.addWidget(self.filters, stretch=1)
        self.controls_row.addWidget(menu_button("Export", self.commands.exports.menu))
        pages = {"FITS NEXT": self.fits, "SOUNDS LIKE": self.alike, "SET": self.set_panel, "QUEUE": self.queue}
        for name, page in pages.items():
            self.tabs.addTab(page, name)
        self.tabs.tabBar().setAccessibleName("Lists")
        self.tabs.setUsesScrollButtons(False)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.table)
        self._pages.addWidget(self.invitation)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(10)
        grid.addWidget(self.map, 0, 0)
        grid.addWidget(theme.panel(self.tabs), 1, 0)
        grid.addWidget(theme.panel(self.banner, self._pages), 0, 1, 2, 1)
        for line, (across, down) in enumerate([(2, 7), (3, 4)]):
            grid.setColumnStretch(line, across)
            grid.setRowStretch(line, down)

    def _connect(self) -> None:
        self.watcher.changed.connect(self._show_tracks)
        self.filters.changed.connect(self._show_from_the_top)
        self.filters.search.returnPressed.connect(self._go_to_first)
        self.table.sorted.connect(self._show_from_the_top)
        self.table.chosen.connect(self._show_selection)
        self.table.played.connect(self._play_line)
        for widget, menu in (self.table, self.commands.track), (self.table.horizontalHeader(), self.commands.columns):
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            widget.customContextMenuRequested.connect(
                lambda at, w=widget, m=menu: m.popup(w.viewport().mapToGlobal(at))
            )
        self.map.clicked.connect(self._hear_dot)
        self.map.lassoed.connect(self._lasso)
        for shown in self.fits, self.alike, self.set_panel.list:
            shown.played.connect(lambda line, shown=shown: self._play_list(shown, line))
        self.tabs.currentChanged.connect(self._show_lists)
        self.set_panel.changed.connect(self._show_path)
        self.scanner.progressed.connect(self._show_state)
        self.scanner.finished.connect(self.watcher.refresh)
        self.scanner.finished.connect(self._show_state)
        self._pause.clicked.connect(lambda: self._controller.session.toggle() if self._controller.session else None)
        self._controller.changed.connect(self._show_playing)
        self._window.rearranged.connect(self.commands.refresh)
        self._timer.timeout.connect(self._tick)

    def _selected_track(self) -> LibraryTrack | None:
        """Of several, the one that the cursor is on."""
        line = self.table.currentIndex().row()
        return self.table.tracks.track(line) if line >= 0 and self.table.selectionModel().hasSelection() else None

    def _map_legend(self, catalogue: Catalogue) -> Legend:
        """That of the model which has analysed the most tracks, if it has a triangle."""
        legends = (catalogue.legends[model] for model, _ in catalogue.models.most_common())
        return next((legend for legend in legends if len(legend.axes) == 3), self._controller.model.legend)

    def _show_tracks(self) -> None:
        catalogue, table = self.watcher.catalogue, self.table
        rows = selection.select(catalogue, self.filters.wanted)
        self.map.show_tracks(catalogue, self._map_legend(catalogue), rows)
        if self._lasso_ids is not None:
            rows = rows[np.isin(catalogue["id"][rows], self._lasso_ids)]
        if table.sort_by:
            rows = selection.sort(catalogue, rows, table.sort_by, descending=table.descending)
        table.blockSignals(True)  # Its selection passes through being empty.
        table.show_rows(catalogue, rows)
        table.blockSignals(False)
        self._show_selection()
        self._show_playing()

    def _show_from_the_top(self) -> None:
        self._show_tracks()
        self.table.scrollToTop()

    def _show_selection(self) -> None:
        self.map.show_selected(self.table.selected_rows())
        self.commands.refresh()
        self._show_lists()

    def _show_lists(self) -> None:
        self._show_path()
        if (shown := self.tabs.currentWidget()) not in (self.fits, self.alike):
            return
        catalogue, track, crate = self.catalogue, self._selected_track(), self.filters.wanted.crate
        if track:
            seed: matching.Seed | None = matching.Seed.of_row(catalogue, catalogue.rows_of([track.id])[0])
        else:
            seed = playing_seed(self._controller.session, catalogue)
        matches, empty = [], "Select a track, or play one."
        if seed and len(catalogue):
            among = selection.select(catalogue, selection.Filter(crate=crate)) if crate else None
            matches = (matching.fits_next if shown is self.fits else matching.sounds_like)(
                catalogue, seed, MATCHES, among
            )
            empty = NOTHING_FITS if shown is self.fits and seed.vector.any() else "There is nothing to compare."
            empty = empty if seed.model in catalogue.models else OTHER_MODEL
        assert isinstance(shown, TrackList)
        shown.show_entries(match_entries(matches), empty if len(catalogue) else "Matches from your music appear here.")

    def _show_path(self) -> None:
        is_planning = self.tabs.currentWidget() is self.set_panel
        self.map.show_path(self.catalogue.rows_of(self.set_panel.ids) if is_planning else NO_ROWS)

    def _show_playing(self) -> None:
        path = getattr(self._controller.sounding, "path", None)
        self.table.playing = str(library_path(path)) if path else ""
        self.table.viewport().update()
        self._show_state()

    def _tick(self) -> None:
        self._ticks += 1
        self._show_state()
        is_due = self._ticks % _TICKS_PER_MATCHING == 0 and not self._selected_track()
        if is_due and not self.fits.is_aimed_at() and not self.alike.is_aimed_at():
            self._show_lists()

    def _show_state(self) -> None:
        catalogue, scanner, session, shown = (
            self.catalogue,
            self.scanner,
            self._controller.session,
            len(self.table.rows),
        )
        is_empty = self.watcher.is_loaded and not len(catalogue) and not scanner.is_running
        self._pages.setCurrentWidget(self.invitation if is_empty else self.table)
        self.table.tracks.in_camelot = self._controller.settings.camelot
        waiting = "The first tracks will appear in a moment." if self.watcher.is_loaded else "Opening the library…"
        self.table.empty_words = self.watcher.trouble or (
            "No track matches. Esc shows all." if len(catalogue) else waiting
        )
        self._pause.setEnabled(bool(session and session.can_play and not session.is_live))
        sign = "pause" if session and session.playing and not session.is_live else "play"
        self._pause.setIcon(icon(sign))
        self._pause.setAccessibleName(sign.capitalize())
        missing = int(catalogue["missing"].sum())
        count = count_tracks(len(catalogue))
        words = [
            count if shown == len(catalogue) else f"{shown:,} of {count}",
            f"{missing:,} missing" if missing else "",
            scanner.words,
            f"{session.name}  {session.clock_text}" if session and session.playing else "",
        ]
        self._window.status.set_status(
            "library", " · ".join(filter(None, words)) if self.isVisible() else scanner.words
        )
        self._show_banner()

    def _show_banner(self) -> None:
        catalogue, scanner = self.catalogue, self.scanner
        others = int(np.sum(~catalogue.is_by(self._controller.model.legend.model_hash) & ~catalogue["missing"]))
        if self._lasso_ids is not None:
            self.banner.offer("Showing what you circled on the map.", "Show all", lambda: self._lasso(None))
        elif scanner.is_running:
            self.banner.offer(scanner.words.capitalize(), "Stop", scanner.stop, (scanner.done, scanner.total))
        elif catalogue.waiting:
            self.banner.offer(f"{count_tracks(catalogue.waiting)} still to analyse.", "Resume", scanner.rescan)
        elif others:
            words = f"{count_tracks(others)} analysed with another model, whose results are kept apart from this one's."
            self.banner.offer(words, "Analyse again", scanner.reanalyze)
        else:
            self.banner.hide()

    def _go_to_first(self) -> None:
        self.table.select(self.table.rows[:1])
        self.table.setFocus()

    def _lasso(self, rows: np.ndarray | None) -> None:
        """The table narrows to them, since thousands scattered through it could not be seen together."""
        self._lasso_ids = self.catalogue["id"][rows] if rows is not None and len(rows) else None
        self.table.clearSelection()
        self._show_from_the_top()
        if self._lasso_ids is not None:
            self.table.select(self.table.rows)

    def _hear_dot(self, row: int) -> None:
        if row not in self.table.rows:
            self._lasso(None)
        self.table.select(np.array([row]))
        if (sounding := self._controller.sounding) and sounding.is_live and sounding.playing:
            self._controller.hinted.emit(f"Still listening to {sounding.name}. Double-click a line to play it instead")
        else:
            self.play(np.array([row]))

    def _play_line(self, line: int) -> None:
        rows = self.table.rows[line : line + _QUEUED]
        self.play(np.concatenate([rows[:1], rows[1:][~self.catalogue["missing"][rows[1:]]]]))

    def _play_list(self, shown: TrackList, line: int) -> None:
        self._controller.open([Path(entry.path) for entry in shown.entries], start=line)
