"""The Library view's Export menu."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtWidgets import QFileDialog, QMenu

from macroviz.gui.forms import pick
from macroviz.gui.library.wording import count_tracks
from macroviz.gui.window import Window
from macroviz.session.journals import file_stem

if TYPE_CHECKING:
    from macroviz.gui.library.view import LibraryView

_LISTS = {".m3u8": "Playlist (M3U8)", ".csv": "Spreadsheet (CSV)", ".xml": "rekordbox XML"}
_FIGURES = (".png", ".svg", ".pdf")


class Exports:
    """`add(menu, text, do)` makes an action."""

    def __init__(self, window: Window, view: "LibraryView", menu: QMenu, add: Callable[..., object]) -> None:
        self.menu = menu
        self._window, self._view, self._controller = window, view, window.controller
        self._folder = Path.home()
        self._lists = {what: menu.addMenu(what) for what in ("Table", "Selection", "Set")}
        for what, submenu in self._lists.items():
            for suffix, name in _LISTS.items():
                add(submenu, f"{name}…", partial(self._export_list, what, suffix))
        menu.addSeparator()
        for name, dark in ("Map, light", False), ("Map, dark", True):
            submenu = menu.addMenu(name)
            for suffix in _FIGURES:
                add(submenu, f"{suffix[1:].upper()}…", partial(self._export_map, suffix, dark=dark))
        menu.aboutToShow.connect(self._count)

    def _rows(self, what: str) -> np.ndarray:
        if what == "Set":
            return self._view.catalogue.rows_of(self._view.set_panel.ids)
        return self._view.table.rows if what == "Table" else self._view.table.selected_rows()

    def _count(self) -> None:
        for what, submenu in self._lists.items():
            submenu.setTitle(f"{what}, {count_tracks(len(self._rows(what)))}")
            submenu.setEnabled(bool(len(self._rows(what))))

    def _export_list(self, what: str, suffix: str) -> None:
        from macroviz.library.exports import export

        catalogue, rows = self._view.catalogue, self._rows(what)
        name = (self._view.filters.wanted.crate or "Library") if what == "Table" else what
        self._save(file_stem(name) + suffix, lambda path: export(catalogue.tracks(rows), path))

    def _export_map(self, suffix: str, *, dark: bool) -> None:
        from macroviz.gui.figures.map import save_map

        shown, weights = self._view.map, self._view.catalogue["weights"][:, :3]
        if legend := shown.legend:
            self._save(
                f"Map{suffix}", partial(save_map, legend, weights[shown.rows], route=weights[shown.path], dark=dark)
            )

    def _save(self, name: str, write: Callable[[Path], Any]) -> None:
        def chosen(paths: list[Path]) -> None:
            self._folder, controller = paths[0].parent, self._controller
            saved = f"Saved {paths[0]}"
            controller.tasks.run(
                partial(write, paths[0]),
                lambda _: controller.succeeded.emit(saved),
                controller.failed.emit,
                finish=True,
            )

        pick(self._window, "Export", self._folder / name, QFileDialog.FileMode.AnyFile, chosen, f"*{Path(name).suffix}")
