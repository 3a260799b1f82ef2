"""The inputs and recent stations in the Listen menu."""

from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from macroviz.audio.capture.devices import input_devices
from macroviz.audio.capture.inputs import Input
from macroviz.audio.sources import Device, Radio
from macroviz.gui.controller import Controller
from macroviz.gui.theme import menu_text


class InputMenu:
    """Each opening of the menu looks for inputs again, and shows those last found until the answer comes."""

    def __init__(self, menu: QMenu, controller: Controller) -> None:
        self._menu, self._controller = menu, controller
        self._fixed = len(menu.actions())
        self._found: list[Input] | str = "Looking for inputs…"
        self._looking = False
        menu.aboutToShow.connect(self._opening)

    def _opening(self) -> None:
        self._fill()
        if not self._looking:
            self._looking = True
            self._controller.tasks.run(input_devices, self._answered, self._answered)

    def _answered(self, found: list[Input] | str) -> None:
        self._looking, found = False, found or "No input is connected"
        if found != self._found:
            self._found = found
            self._fill()

    def _fill(self) -> None:
        menu = self._menu
        for action in menu.actions()[self._fixed :]:
            menu.removeAction(action)
            if parent := action.parent():
                (action if parent is menu else parent).deleteLater()
        menu.addSeparator()
        if isinstance(self._found, str):
            menu.addAction(menu_text(self._found)).setEnabled(False)
        else:
            for found in self._found:
                self._add_input(found)
        menu.addSeparator()
        for url, name in self._controller.settings.stations.items():
            self._add(menu, name, Radio(url))

    def _add_input(self, found: Input) -> None:
        if found.channels <= 2:
            self._add(self._menu, found.name, Device(found.name))
            return
        pairs = self._menu.addMenu(menu_text(found.name))
        self._add(pairs, "All channels", Device(found.name))
        for first in range(1, found.channels + 1, 2):
            channels = tuple(range(first, min(first + 1, found.channels) + 1))
            text = f"Channels {first} and {first + 1}" if len(channels) == 2 else f"Channel {first}"
            self._add(pairs, text, Device(found.name, channels))

    def _add(self, menu: QMenu, text: str, source: Device | Radio) -> QAction:
        return menu.addAction(menu_text(text), partial(self._controller.open, [source]))
