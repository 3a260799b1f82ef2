"""The search field and the filter menus of the top row."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QLayout, QLineEdit, QMenu, QToolButton, QWidget

from macroviz.errors import MacrovizError
from macroviz.gui import theme
from macroviz.gui.library.dialogs import RangeDialog
from macroviz.gui.library.watcher import Watcher
from macroviz.library.catalogue import LibraryTrack
from macroviz.library.edits import crate_names
from macroviz.library.matching import TEMPO_REACH
from macroviz.library.selection import Filter, style_names
from macroviz.library.tags import HIGHEST_BPM, LOWEST_BPM
from macroviz.model.legend import genre_title
from macroviz.tracking.key_names import KEYS, camelot, camelot_steps

_ROOMY_PX = 720  # In less, the menus stand under one button.
_LABEL_LETTERS = 12
_LIMITS = {"bpm": (LOWEST_BPM, HIGHEST_BPM), "energy": (0.0, 10.0)}
_RANGES = {
    "bpm": ((60, 90), (90, 110), (110, 120), (120, 126), (126, 132), (132, 140), (140, 160), (160, 180)),
    "energy": ((0, 3), (3, 5), (5, 7), (7, 8.5), (8.5, 10)),
}
_NAMES = {"styles": "Style", "bpm": "BPM", "keys": "Key", "energy": "Energy", "crate": "Crate"}
_KEYS_BY_HOUR = sorted(KEYS, key=lambda key: camelot(key).zfill(3))


def menu_button(text: str, menu: QMenu) -> QToolButton:
    button = QToolButton()
    button.setText(f"{text} ▾")
    button.setAccessibleName(text)
    button.setFixedHeight(32)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.setMenu(menu)
    button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return button


class Filters(QWidget):
    """`selected` gives the selected track, from which a tempo or keys can be taken."""

    changed = Signal()

    def __init__(self, watcher: Watcher, selected: Callable[[], LibraryTrack | None]) -> None:
        super().__init__()
        self.wanted = Filter()
        self._watcher, self._selected = watcher, selected
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the library")
        self.search.setFixedHeight(32)
        self.search.textChanged.connect(lambda text: self.change(search=text))
        self.menu = QMenu("Filter", self)
        self.menus = {part: self.menu.addMenu(name) for part, name in _NAMES.items()}
        self._buttons = {part: menu_button(_NAMES[part], menu) for part, menu in self.menus.items()}
        self._one_button = menu_button("Filter", self.menu)
        for part, menu in self.menus.items():
            menu.aboutToShow.connect(partial(self._fill, part))
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        row.addWidget(self.search, stretch=1)
        for button in *self._buttons.values(), self._one_button:
            row.addWidget(button)

    def change(self, **parts: Any) -> None:
        self._use(replace(self.wanted, **parts))

    def clear(self) -> None:
        self._use(Filter())

    def resizeEvent(self, event: object) -> None:
        self._one_button.setVisible(self.width() < _ROOMY_PX)
        for button in self._buttons.values():
            button.setVisible(self.width() >= _ROOMY_PX)

    def _use(self, wanted: Filter) -> None:
        if wanted == self.wanted:
            return
        self.wanted = wanted
        if self.search.text() != wanted.search:
            self.search.setText(wanted.search)
        for part, button in self._buttons.items():
            words = self._words(part)
            short = words if len(words) <= _LABEL_LETTERS else f"{words[: _LABEL_LETTERS - 1]}…"
            button.setText(f"{theme.menu_text(short or _NAMES[part])} ▾")
            button.setFont(theme.font(theme.TEXT_PX, bold=bool(words)))
            button.setAccessibleDescription(words)
        active = sum(bool(getattr(wanted, part)) for part in _NAMES)
        self._one_button.setText(f"Filter ({active}) ▾" if active else "Filter ▾")
        self.changed.emit()

    def _words(self, part: str) -> str:
        if not (value := getattr(self.wanted, part)):
            return ""
        if part in _RANGES:
            return "{:g}–{:g}".format(*value)
        return (
            value.rpartition(" / ")[2]
            if part == "crate"
            else ", ".join(map(camelot if part == "keys" else genre_title, value))
        )

    def _fill(self, part: str) -> None:
        menu = self.menus[part]
        for submenu in menu.findChildren(QMenu):
            submenu.deleteLater()
        menu.clear()
        self._offer(menu, "Any", part, getattr(Filter(), part))
        menu.addSeparator()
        if part == "styles":
            for name in style_names(self._watcher.catalogue):
                self._offer_among(menu, genre_title(name), part, name)
        elif part == "keys":
            self._fill_keys(menu)
        elif part == "crate":
            self._fill_crates(menu)
        else:
            self._fill_ranges(menu, part)

    def _fill_keys(self, menu: QMenu) -> None:
        if (track := self._selected()) and track.key:
            mixing = tuple(key for key in _KEYS_BY_HOUR if camelot_steps(track.key, key) <= 1)
            self._offer(menu, f"Those that mix with {camelot(track.key)}", "keys", mixing)
        for key in _KEYS_BY_HOUR:
            self._offer_among(menu, f"{camelot(key)}   {key}", "keys", key)

    def _fill_ranges(self, menu: QMenu, part: str) -> None:
        if part == "bpm" and (track := self._selected()) and track.bpm:
            reach = round(track.bpm * (1 - TEMPO_REACH)), round(track.bpm * (1 + TEMPO_REACH))
            self._offer(menu, f"Within reach of {track.bpm:.0f}", part, reach)
        for limits in _RANGES[part]:
            self._offer(menu, "{:g} to {:g}".format(*limits), part, limits)

        def ask() -> None:
            present = getattr(self.wanted, part) or _LIMITS[part]
            dialog = RangeDialog(self.window(), _NAMES[part], _LIMITS[part], present)
            dialog.accepted.connect(lambda: self.change(**{part: dialog.limits}))
            dialog.open()

        menu.addAction("Another range…", ask)

    def _fill_crates(self, menu: QMenu) -> None:
        """A DJ program's folders become submenus."""
        try:
            names = crate_names()
        except MacrovizError:  # The watcher reports a store that cannot be used.
            names = []
        folders: dict[tuple[str, ...], QMenu] = {(): menu}
        for name in names:
            *parents, last = name.split(" / ")
            for depth in range(1, len(parents) + 1):
                if (place := tuple(parents[:depth])) not in folders:
                    folders[place] = folders[place[:-1]].addMenu(theme.menu_text(place[-1]))
            self._offer(folders[tuple(parents)], last, "crate", name)
        if not names:
            menu.addAction("Add a playlist or a DJ program's collection to get crates").setEnabled(False)

    def _offer(self, menu: QMenu, text: str, part: str, value: object, *, ticked: bool | None = None) -> None:
        action = menu.addAction(theme.menu_text(text), lambda: self.change(**{part: value}))
        action.setCheckable(True)
        action.setChecked(getattr(self.wanted, part) == value if ticked is None else ticked)

    def _offer_among(self, menu: QMenu, text: str, part: str, name: str) -> None:
        """One of several that can be ticked together."""
        chosen = getattr(self.wanted, part)
        toggled = tuple(other for other in chosen if other != name) if name in chosen else (*chosen, name)
        self._offer(menu, text, part, toggled, ticked=name in chosen)
