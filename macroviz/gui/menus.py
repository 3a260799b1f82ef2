"""Every command of the window, with its key."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from macroviz.audio.sources import DEMO, Device, SystemAudio
from macroviz.gui import dialogs, explanations, wording
from macroviz.gui.journal_menu import JournalMenu
from macroviz.gui.listen_menu import ListenMenu
from macroviz.gui.models.training import TrainingDialog
from macroviz.gui.theme import menu_text
from macroviz.session.base import Session

if TYPE_CHECKING:
    from macroviz.gui.listen.dashboard import View
    from macroviz.gui.window import Window

_TRAILS_S = {"None": 0, "5 seconds": 5, "20 seconds": 20, "1 minute": 60, "5 minutes": 300}
_ZOOM_STEP = 1.6


class Menus:
    """Actions also belong to the window itself, so that their keys work while the menu bar is hidden."""

    def __init__(self, window: "Window") -> None:
        self._window, self._deck = window, window.deck
        self._need_session: list[QAction] = []
        bar = window.menuBar()
        self._fill_file(bar.addMenu("&File"))
        self._fill_listen(bar.addMenu("&Listen"))
        self._fill_play(bar.addMenu("&Play"))
        self._fill_view(bar.addMenu("&View"))
        self._fill_model(bar.addMenu("&Model"))
        self.journals = JournalMenu(window, window.deck)
        bar.addMenu(self.journals)
        self._fill_help(bar.addMenu("&Help"))

    def refresh(self) -> None:
        for action in self._need_session:
            action.setEnabled(self._deck.session is not None)

    def _add(self, menu: QMenu, text: str, do: Callable[[], Any], *keys: str, on: bool | None = None) -> QAction:
        """With `on`, the action is a tick box."""
        action = QAction(text, self._window, checkable=on is not None, checked=bool(on))
        action.setShortcuts([QKeySequence(key) for key in keys])
        action.triggered.connect(lambda: do())
        action.triggered.connect(self._window.refresh)
        menu.addAction(action)
        self._window.addAction(action)
        return action

    def _add_for_session(self, menu: QMenu, text: str, do: Callable[[Session], Any], *keys: str) -> QAction:
        self._need_session.append(self._add(menu, text, lambda: self._deck.session and do(self._deck.session), *keys))
        return self._need_session[-1]

    def _fill_file(self, menu: QMenu) -> None:
        window, deck = self._window, self._deck
        self.open_files = self._add(menu, "Open files…", partial(dialogs.open_files, window, deck), "Ctrl+O")
        self._add(menu, "Open a folder…", partial(dialogs.open_folder, window, deck), "Ctrl+Shift+O")
        self.recent = menu.addMenu("Open recent")
        self.recent.aboutToShow.connect(self._list_recent)
        self.demo = self._add(menu, "Play the demo", partial(deck.open, [DEMO]))
        menu.addSeparator()
        self.export = menu.addMenu("Export")
        for form, (name, _) in dialogs.EXPORTS.items():
            keys = ["Ctrl+E"] * (form == "csv")
            self._add_for_session(self.export, f"{name}…", partial(dialogs.export, window, deck, form), *keys)
        osc = self._add(menu, "Send OSC…", partial(dialogs.toggle_osc, window, deck), on=False)
        menu.aboutToShow.connect(lambda: osc.setChecked(deck.relay is not None))
        menu.addSeparator()
        self._add(menu, "Quit", window.close, "Ctrl+Q")

    def _list_recent(self) -> None:
        self.recent.clear()
        for name in self._deck.settings.recent_files:
            self.recent.addAction(menu_text(name), partial(self._deck.open_named, [Path(name)]))
        if self.recent.isEmpty():
            self.recent.addAction("No files yet").setEnabled(False)
        else:
            self.recent.addSeparator()
            self.recent.addAction("Forget these", lambda: self._deck.settings.recent_files.clear())

    def _fill_listen(self, menu: QMenu) -> None:
        deck, self.listen = self._deck, menu
        self.default_input = self._add(menu, "Default input", partial(deck.open, [Device()]), "Ctrl+L")
        self.system_audio = self._add(menu, "System audio", partial(deck.open, [SystemAudio()]), "Ctrl+Shift+L")
        self.radio = self._add(menu, "Radio…", partial(dialogs.choose_station, self._window, deck), "Ctrl+R")
        self.inputs = ListenMenu(menu, deck)

    def _fill_play(self, menu: QMenu) -> None:
        add, window, deck = partial(self._add_for_session, menu), self._window, self._deck
        self.play = add("Play or pause; listen or stop", lambda session: session.toggle(), "Space")
        self.previous = add("Previous in the queue", lambda _: deck.skip(-1), "PgUp")
        self.next = add("Next in the queue", lambda _: deck.skip(1), "PgDown")
        menu.addSeparator()
        add("Back 5 seconds", lambda session: window.seek(session.position_s - 5), "Left")
        add("Forward 5 seconds", lambda session: window.seek(session.position_s + 5), "Right")
        add("Back a minute", lambda session: window.seek(session.position_s - 60), "Shift+Left")
        add("Forward a minute", lambda session: window.seek(session.position_s + 60), "Shift+Right")
        add("Previous change", partial(self._jump, later=False), ",")
        add("Next change", partial(self._jump, later=True), ".")
        add("Return to now", self._return_to_now, "N")
        add("Drop a marker", lambda session: session.mark(), "M")
        menu.addSeparator()
        self._add(menu, "Louder", partial(self._turn, 0.05), "Ctrl+Up")
        self._add(menu, "Quieter", partial(self._turn, -0.05), "Ctrl+Down")
        self.mute = self._add(menu, "Mute", self._toggle_mute, "S", on=deck.volume.muted)

    def _jump(self, session: Session, *, later: bool) -> None:
        times, at_s = map(wording.event_time, self._window.dashboard.changes.changes.events), session.position_s
        # Going back passes over a change that has only just gone by, or playing on would make it a wall.
        found = [time for time in times if (time > at_s + 0.05 if later else time < at_s - 1.5)]
        if found:
            self._window.seek(found[0 if later else -1])

    def _return_to_now(self, session: Session) -> None:
        session.return_to_now()
        self._window.dashboard.reveal(session.now_s)

    def _turn(self, step: float) -> None:
        self._deck.volume.level = min(max(self._deck.volume.level + step, 0), 1)

    def _toggle_mute(self) -> None:
        self._deck.volume.muted = self.mute.isChecked()

    def _fill_view(self, menu: QMenu) -> None:
        add, settings = partial(self._add_for_session, menu), self._deck.settings
        self.stage = add("Full-screen stage", lambda _: self._toggle_view("stage"), "F", "F11")
        add("Compact, on top", lambda _: self._toggle_view("compact"), "C")
        add("Back to the full window", lambda _: self._window.set_view("normal"), "Esc")
        menu.addSeparator()
        self._zoom = self._add(menu, "Zoom to where the music has been", self._toggle_zoom, "Z", on=settings.zoomed)
        trails, group = menu.addMenu("Trail"), QActionGroup(menu)
        for text, seconds in _TRAILS_S.items():
            group.addAction(self._add(trails, text, partial(self._set_trail, seconds), on=seconds == settings.trail_s))
        menu.addSeparator()
        add("Zoom the timeline in", lambda _: self._window.dashboard.zoom_timeline(_ZOOM_STEP), "+", "=")
        add("Zoom the timeline out", lambda _: self._window.dashboard.zoom_timeline(1 / _ZOOM_STEP), "-")
        add("Whole timeline", lambda _: self._window.dashboard.zoom_timeline(1e-6), "0")

    def _toggle_view(self, view: "View") -> None:
        self._window.set_view("normal" if self._window.dashboard.view == view else view)

    def _toggle_zoom(self) -> None:
        self._deck.settings.zoomed = self._zoom.isChecked()
        self._window.dashboard.triangle.set_zoomed(self._zoom.isChecked())

    def _set_trail(self, seconds: int) -> None:
        self._deck.settings.trail_s = seconds
        self._window.dashboard.triangle.set_trail(seconds)

    def _fill_model(self, menu: QMenu) -> None:
        window, deck = self._window, self._deck
        self._add(menu, "Genres and axes", partial(explanations.show_model, window, deck), "F1")
        self._add(menu, "Tempo range…", partial(dialogs.choose_tempo_range, window, deck))
        menu.addSeparator()
        self._add(menu, "Open a model…", partial(dialogs.open_model, window, deck))
        self._add(menu, "Use the shipped model", partial(deck.use_model, None))
        self._add(menu, "Train from a folder…", lambda: TrainingDialog(window, deck).show())

    def _fill_help(self, menu: QMenu) -> None:
        window = self._window
        self._add(menu, "What the triangle shows", partial(explanations.show_model, window, self._deck))
        self._add(menu, "Keyboard shortcuts", partial(explanations.show_shortcuts, window), "?")
        self._add(menu, "About, and the demo's credits", partial(explanations.show_about, window))
