"""The Listen view's part of the View menu: the stage, the triangle, the timeline and how keys are written."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup

from macroviz.gui.listen.dashboard import Dashboard
from macroviz.gui.listen.panels.timeline_layout import LANES
from macroviz.gui.listen.stage import Stage
from macroviz.gui.window import Window

if TYPE_CHECKING:
    from macroviz.gui.listen.menus.commands import Commands

_TRAILS_S = {"None": 0, "5 seconds": 5, "20 seconds": 20, "1 minute": 60, "5 minutes": 300}
_ZOOM_STEP = 1.6


class ViewCommands:
    def __init__(self, window: Window, dashboard: Dashboard, commands: "Commands") -> None:
        self._window, self._dashboard, self._settings = window, dashboard, window.controller.settings
        self.stage_window: Stage | None = None
        menu, timeline = window.menus["View"], dashboard.timeline
        add = partial(commands.add_for_session, menu)

        def add_switch(text: str, setting: str, *keys: str) -> QAction:
            return commands.add(menu, text, partial(self._switch, setting), *keys, on=getattr(self._settings, setting))

        self.stage = add("Open or close the stage", lambda _: self._toggle_stage(), "F", "F11")
        add_switch("Stretch the stage's colours to the set", "stretch_colors")
        add("Compact, on top", lambda _: window.set_mode("normal" if window.mode == "compact" else "compact"), "C")
        add("Back to the full window", lambda _: window.set_mode("normal"), "Esc")
        menu.addSeparator()
        add("Next list", lambda _: dashboard.tabs.show_next(), "L")
        add_switch("Keys in Camelot notation", "camelot")
        self.zoom = add_switch("Zoom to where the music has been", "zoomed", "Z")
        trails, group = menu.addMenu("Trail"), QActionGroup(menu)
        for text, seconds in _TRAILS_S.items():
            is_chosen = seconds == self._settings.trail_s
            group.addAction(commands.add(trails, text, partial(self._set, "trail_s", seconds), on=is_chosen))
        menu.addSeparator()
        lanes = menu.addMenu("Timeline lanes")
        for lane in LANES:
            is_shown = lane not in self._settings.hidden_lanes
            commands.add(lanes, lane.capitalize(), partial(self._switch_lane, lane), on=is_shown)
        add("Zoom the timeline in", lambda _: timeline.zoom(_ZOOM_STEP), "+", "=")
        add("Zoom the timeline out", lambda _: timeline.zoom(1 / _ZOOM_STEP), "-")
        add("Whole timeline", lambda _: timeline.show_whole(), "0")

    def close_stage(self) -> None:
        if self.stage_window:
            self.stage_window.close()

    def _toggle_stage(self) -> None:
        stage = self.stage_window = self.stage_window or Stage(self._window.controller)
        if stage.isVisible():
            stage.close()
        elif stage.open(self._window.screen()):
            self._window.activateWindow()
            self._window.controller.hinted.emit("The stage is on the other screen. F closes it.")
        else:
            self._window.controller.hinted.emit(
                "Drag the stage to the projector, and double-click it to fill the screen"
            )

    def _set(self, setting: str, value: object) -> None:
        setattr(self._settings, setting, value)
        self._dashboard.show_settings()

    def _switch(self, setting: str) -> None:
        self._set(setting, not getattr(self._settings, setting))

    def _switch_lane(self, lane: str) -> None:
        self._set("hidden_lanes", sorted({*self._settings.hidden_lanes} ^ {lane}))
