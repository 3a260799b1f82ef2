"""Every command of the Listen view, with its key."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from macroviz.audio.sources import DEMO, Device, SystemAudio
from macroviz.gui import explanations
from macroviz.gui.listen.changes import changes_of
from macroviz.gui.listen.dashboard import Dashboard
from macroviz.gui.listen.menus import dialogs
from macroviz.gui.listen.menus.inputs import InputMenu
from macroviz.gui.listen.menus.journals import JournalMenu
from macroviz.gui.listen.menus.markers import MarkerDialog
from macroviz.gui.listen.menus.tracks import TrackCommands
from macroviz.gui.listen.menus.view import ViewCommands
from macroviz.gui.models.menu import ModelMenu
from macroviz.gui.theme import menu_text
from macroviz.gui.window import Window
from macroviz.session.base import Session


class Commands(QObject):
    """Fills the window's menus. The buttons of the top row and of the welcome page trigger the same actions."""

    triggered = Signal()

    def __init__(self, window: Window, dashboard: Dashboard) -> None:
        super().__init__(window)
        self._window, self._controller, self._dashboard = window, window.controller, dashboard
        self._need_session: list[QAction] = []
        self._fill_file(window.menus["File"])
        self._fill_listen(window.menus["Listen"])
        self.source = self._source_menu()
        self._fill_play(window.menus["Play"])
        self._fill_tracks(window.menus["Tracks"])
        self.view = ViewCommands(window, dashboard, self)
        self._fill_model(window.menus["Model"])
        self.journals = JournalMenu(window.menus["History"], window, window.controller)

    def refresh(self, *, in_view: bool) -> None:
        """In another view only play and pause stay, which leaves it the arrows and letters."""
        for action in self._need_session:
            action.setEnabled(self._controller.session is not None and (in_view or action is self.play))
        self.view.zoom.setEnabled(in_view)

    def add(self, menu: QMenu, text: str, do: Callable[[], Any], *keys: str, on: bool | None = None) -> QAction:
        action = self._window.add_action(menu, text, do, *keys, on=on)
        action.triggered.connect(self.triggered)
        return action

    def add_for_session(self, menu: QMenu, text: str, do: Callable[[Session], Any], *keys: str) -> QAction:
        self._need_session.append(
            self.add(menu, text, lambda: self._controller.session and do(self._controller.session), *keys)
        )
        return self._need_session[-1]

    def _fill_file(self, menu: QMenu) -> None:
        window, controller = self._window, self._controller
        self.open_files = self.add(menu, "Open files…", partial(dialogs.open_files, window, controller), "Ctrl+O")
        self._open_folder = self.add(
            menu, "Open a folder…", partial(dialogs.open_folder, window, controller), "Ctrl+Shift+O"
        )
        self.recent = menu.addMenu("Open recent")
        self.recent.aboutToShow.connect(self._list_recent)
        self.demo = self.add(menu, "Play the demo", partial(controller.open, [DEMO]))
        menu.addSeparator()
        self.export = menu.addMenu("Export")
        for form, (name, _) in dialogs.EXPORTS.items():
            keys = ["Ctrl+E"] * (form == "csv")
            self.add_for_session(self.export, f"{name}…", partial(dialogs.export, window, controller, form), *keys)
        osc = self.add(menu, "Send OSC…", partial(dialogs.toggle_osc, window, controller), on=False)
        menu.aboutToShow.connect(lambda: osc.setChecked(controller.outputs.osc is not None))

    def _list_recent(self) -> None:
        self.recent.clear()
        for name in self._controller.settings.recent_files:
            self.recent.addAction(menu_text(name), partial(self._controller.open_named, [Path(name)]))
        if self.recent.isEmpty():
            self.recent.addAction("No files yet").setEnabled(False)
        else:
            self.recent.addSeparator()
            self.recent.addAction("Forget these", lambda: self._controller.settings.recent_files.clear())

    def _fill_listen(self, menu: QMenu) -> None:
        controller = self._controller
        self.default_input = self.add(menu, "Default input", partial(controller.open, [Device()]), "Ctrl+L")
        self.system_audio = self.add(menu, "System audio", partial(controller.open, [SystemAudio()]), "Ctrl+Shift+L")
        self.radio = self.add(menu, "Radio…", partial(dialogs.choose_station, self._window, controller), "Ctrl+R")
        self.inputs = InputMenu(menu, controller)

    def _source_menu(self) -> QMenu:
        """Every kind of source in one menu, for the top row."""
        menu = QMenu(self._window)
        menu.addActions([self.open_files, self._open_folder, self.recent.menuAction(), self.demo])
        menu.addSeparator()
        menu.addActions([self.default_input, self.system_audio, self.radio])
        self._source_inputs = InputMenu(menu, self._controller)
        return menu

    def _fill_play(self, menu: QMenu) -> None:
        add, window, controller = partial(self.add_for_session, menu), self._window, self._controller
        seek = self._dashboard.chosen.emit
        self.play = add("Play or pause; listen or stop", lambda session: session.toggle(), "Space")
        self.previous = add("Previous in the queue", lambda _: controller.skip(-1), "PgUp")
        self.next = add("Next in the queue", lambda _: controller.skip(1), "PgDown")
        menu.addSeparator()
        add("Back 5 seconds", lambda session: seek(session.position_s - 5), "Left")
        add("Forward 5 seconds", lambda session: seek(session.position_s + 5), "Right")
        add("Back a minute", lambda session: seek(session.position_s - 60), "Shift+Left")
        add("Forward a minute", lambda session: seek(session.position_s + 60), "Shift+Right")
        add("Previous track or change", partial(self._jump, later=False), ",")
        add("Next track or change", partial(self._jump, later=True), ".")
        add("Return to now", self._return_to_now, "N")
        add("Drop a marker", self._mark, "M")
        add("Name, move or delete markers…", lambda session: MarkerDialog(window, session).open(), "Shift+M")
        menu.addSeparator()
        self.add(menu, "Louder", partial(self._turn, 0.05), "Ctrl+Up")
        self.add(menu, "Quieter", partial(self._turn, -0.05), "Ctrl+Down")
        self.mute = self.add(menu, "Mute", self._toggle_mute, "S", on=controller.volume.muted)

    def _jump(self, session: Session, *, later: bool) -> None:
        history, at_s = session.history, session.position_s
        times = sorted({*(change.time_s for change in changes_of(history)), *(t.start for t in history.settled.tracks)})
        # Going back passes over a change that has only just gone by, or playing on would make it a wall.
        found = [time for time in times if (time > at_s + 0.05 if later else time < at_s - 1.5)]
        if found:
            self._dashboard.chosen.emit(found[0 if later else -1])

    def _return_to_now(self, _shown: Session) -> None:
        self._controller.show_sounding()
        if session := self._controller.session:
            session.return_to_now()
            self._dashboard.timeline.reveal(session.now_s)

    def _mark(self, session: Session) -> None:
        self._controller.hinted.emit(f"{session.mark().text} is here. Shift+M names it.")

    def _turn(self, step: float) -> None:
        self._controller.volume.level = min(max(self._controller.volume.level + step, 0), 1)

    def _toggle_mute(self) -> None:
        self._controller.volume.muted = self.mute.isChecked()

    def _fill_tracks(self, menu: QMenu) -> None:
        tracks = TrackCommands(self._window, self._dashboard)
        tracks.edited.connect(self.triggered)
        for text, key, command, whole in tracks.commands:
            self.add_for_session(menu, text, partial(tracks.run_by_key, command, whole), key)
        menu.addSeparator()
        self.add_for_session(menu, "Undo the last edit", tracks.undo, "Ctrl+Z")
        self.add_for_session(menu, "Redo", tracks.redo, "Ctrl+Shift+Z", "Ctrl+Y")

    def _fill_model(self, menu: QMenu) -> None:
        window, controller = self._window, self._controller
        self.add(menu, "Genres and axes", partial(explanations.show_model, window, controller), "F1")
        self.add(menu, "Tempo range…", partial(dialogs.choose_tempo_range, window, controller))
        menu.addSeparator()
        ModelMenu(menu, window, self.add(menu, "Open a model…", partial(dialogs.open_model, window, controller)))
