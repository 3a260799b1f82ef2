"""What can be done in the Library view: its menus and keys."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu

from macroviz.audio.files.formats import AUDIO_SUFFIXES
from macroviz.audio.files.playlist import SUFFIXES as PLAYLIST_SUFFIXES
from macroviz.errors import MacrovizError
from macroviz.files import data_folder
from macroviz.gui import theme
from macroviz.gui.forms import last_folder, pick
from macroviz.gui.library.dialogs import CorrectionDialog, LabelsDialog, NameDialog, label_counts
from macroviz.gui.library.exporting import Exports
from macroviz.gui.library.table_model import COLUMNS
from macroviz.gui.library.wording import count_tracks
from macroviz.gui.window import Window
from macroviz.library import edits, labels

if TYPE_CHECKING:
    from macroviz.gui.library.view import LibraryView

_EXAMPLES = 200  # Of a selection, enough to see whether its tracks agree.
_COLLECTIONS = "rekordbox XML, Traktor or Mixxx (*.xml *.nml *.sqlite)"


class Commands:
    """Its keys work only while the view is shown."""

    def __init__(self, window: Window, view: "LibraryView") -> None:
        self._window, self._view, self._controller = window, view, window.controller
        self._actions: list[QAction] = []
        self._need_selection: list[QAction] = []
        self._undo: Callable[[], object] | None = None
        self.menu = QMenu("Li&brary", window)
        window.menuBar().insertMenu(window.menus["View"].menuAction(), self.menu)
        self.adding, self.track = self.menu.addMenu("Add"), self.menu.addMenu("Selected tracks")
        self._fill_adding(self.adding)
        self._fill_track(self.track)
        self._fill_finding(self.menu)
        self.menu.addSeparator()
        self._add(self.menu, "Undo removing, or changing the set", self._undo_last, "Ctrl+Z")
        self._add(self.menu, "Remove the missing tracks", self._remove_missing)
        self._forgetting = self.menu.addMenu("Remove a folder or collection")
        self._forgetting.aboutToShow.connect(self._list_sources)
        self._add(self.menu, "Delete the crate that is shown", self._delete_crate)
        self._add(self.menu, "Train a model from the library…", self._choose_labels)
        self.exports = Exports(window, view, self.menu.addMenu("Export"), self._add)
        view.set_panel.replaced.connect(lambda before: self._remember(partial(view.set_panel.replace, before)))

    def refresh(self) -> None:
        is_shown = self._window.current_view is self._view
        has_selection = self._view.table.selectionModel().hasSelection()
        self.menu.menuAction().setVisible(is_shown)
        for action in self._actions:
            action.setEnabled(is_shown and (has_selection or action not in self._need_selection))

    def _add(self, menu: QMenu, text: str, do: Callable[[], Any], *keys: str) -> QAction:
        self._actions.append(action := self._window.add_action(menu, text, do, *keys))
        return action

    def _fill_adding(self, menu: QMenu) -> None:
        scanner, modes = self._view.scanner, QFileDialog.FileMode
        music = "Music and playlists ({})".format(
            " ".join(f"*{s}" for s in sorted({*AUDIO_SUFFIXES, *PLAYLIST_SUFFIXES}))
        )

        def choose(heading: str, mode: QFileDialog.FileMode, *kinds: str) -> Callable[[], None]:
            return lambda: pick(self._window, heading, last_folder(self._controller), mode, scanner.add, *kinds)

        self.add_folder = self._add(menu, "Add a folder…", choose("Add a folder", modes.Directory), "Ctrl+D")
        self._add(menu, "Add files or playlists…", choose("Add files or playlists", modes.ExistingFiles, music))
        collection = choose("Add a collection", modes.ExistingFiles, _COLLECTIONS)
        self.add_collection = self._add(menu, "Add from rekordbox, Traktor or Mixxx…", collection)
        menu.addSeparator()
        self._add(menu, "Rescan, and resume", scanner.rescan, "F5")
        self._add(menu, "Stop analysing", scanner.stop)
        self._add(menu, "Analyse everything again", partial(scanner.reanalyze, everything=True))

    def _fill_track(self, menu: QMenu) -> None:
        view, first = self._view, len(self._actions)
        self._add(menu, "Play", lambda: view.play(view.table.selected_rows()))
        self._add(menu, "Plan a set from these", self._plan, "Ctrl+P")
        self._add(menu, "Add to the set", self._add_to_set, "Ctrl+Return")
        self._add(menu, "Add to a crate…", self._add_to_crate, "Ctrl+G")
        self._add(menu, "Copy, to paste into another program", self._copy, "Ctrl+C")
        menu.addSeparator()
        self._add(menu, "Correct genre, tempo or key…", self._correct, "F2")
        self._add(menu, "Use the tempo and key in their tags", self._believe_tags)
        self._add(
            menu,
            "Forget my corrections",
            lambda: self._edit(partial(edits.correct, self._ids, genre="", bpm="", key="")),
        )
        menu.addSeparator()
        self._add(menu, "Remove from the library", lambda: self._remove(self._ids), "Ctrl+Del")
        self._need_selection = self._actions[first:]

    def _fill_finding(self, menu: QMenu) -> None:
        view, table = self._view, self._view.table
        menu.addSeparator()
        self._add(menu, "Search", view.start_search, "Ctrl+F")
        menu.addMenu(view.filters.menu)
        self._add(menu, "Show all tracks", view.show_all, "Esc")
        sorting, self.columns = menu.addMenu("Sort by"), menu.addMenu("Columns")
        self._add(sorting, "Order of adding, or the crate's", partial(table.sort_on, ""))
        for column in COLUMNS[1:-1]:
            self._add(sorting, column.heading, partial(table.sort_on, column.name))
        self.columns.aboutToShow.connect(self._list_columns)

    def _list_columns(self) -> None:
        def show(name: str, is_shown: bool) -> None:
            table.forced_columns[name] = is_shown
            table.fit_columns()

        table = self._view.table
        self.columns.clear()
        for section, column in enumerate(COLUMNS[1:], 1):
            is_hidden = table.isColumnHidden(section)
            action = self.columns.addAction(column.heading, partial(show, column.name, is_hidden))
            action.setCheckable(True)
            action.setChecked(not is_hidden)

    @property
    def _ids(self) -> list[int]:
        return self._view.catalogue["id"][self._view.table.selected_rows()].tolist()

    def _edit(self, job: Callable[[], Any], words: Callable[[Any], str] | None = None) -> None:
        """Off the window's thread, as a command may be writing to the store."""

        def done(result: Any) -> None:
            self._view.watcher.refresh()
            if words:
                self._controller.succeeded.emit(words(result))

        self._controller.tasks.run(job, done, self._controller.failed.emit, finish=True)

    def _plan(self) -> None:
        self._view.tabs.setCurrentWidget(self._view.set_panel)
        self._view.set_panel.plan(self._ids)

    def _add_to_set(self) -> None:
        self._view.set_panel.place(self._ids, len(self._view.set_panel.ids))
        self._controller.hinted.emit(f"The set has {count_tracks(len(self._view.set_panel.ids))}")

    def _copy(self) -> None:
        has_files = getattr(QApplication.focusWidget(), "selected_data", self._view.table.selected_data)
        QApplication.clipboard().setMimeData(has_files())

    def _add_to_crate(self) -> None:
        def add() -> None:
            name = dialog.name.text().strip()
            self._edit(partial(edits.add_to_crate, name, ids), lambda _: f"Added {count_tracks(len(ids))} to {name}")

        dialog = NameDialog(self._window, len(ids := self._ids))
        dialog.accepted.connect(add)
        dialog.open()

    def _delete_crate(self) -> None:
        if not (name := self._view.filters.wanted.crate):
            self._controller.hinted.emit("Choose a crate under Crate first")
            return
        ids = self._view.catalogue["id"][self._view.catalogue.rows_of(edits.crate_ids(name))].tolist()
        self._view.filters.change(crate="")
        self._edit(partial(edits.delete_crate, name), lambda _: f"Deleted the crate {name}. Ctrl+Z brings it back")
        self._remember(partial(self._edit, partial(edits.save_crate, name, ids)))

    def _correct(self) -> None:
        catalogue, ids = self._view.catalogue, self._ids
        dialog = CorrectionDialog(
            self._window, catalogue, catalogue.tracks(catalogue.rows_of(ids[:_EXAMPLES])), len(ids)
        )
        dialog.accepted.connect(lambda: self._edit(partial(edits.correct, ids, **dialog.changes)))
        dialog.open()

    def _believe_tags(self) -> None:
        self._edit(
            partial(edits.believe_tags, self._ids), lambda count: f"{count_tracks(count)} had a tempo or key tag"
        )

    def _list_sources(self) -> None:
        def forget(source: Path) -> None:
            words = f"{source} is no longer in the library. Ctrl+Z adds it again"
            self._edit(partial(edits.forget_source, source), lambda _: words)
            self._remember(partial(self._view.scanner.add, [source]))

        self._forgetting.clear()
        with suppress(MacrovizError):  # The watcher reports a store that cannot be used.
            for source in edits.sources():
                self._forgetting.addAction(theme.menu_text(str(source)), partial(forget, source))

    def _remove_missing(self) -> None:
        self._remove(self._view.catalogue["id"][self._view.catalogue["missing"]].tolist())

    def _remove(self, ids: list[int]) -> None:
        words = f"Removed {count_tracks(len(ids))} from the library; no file was touched. Ctrl+Z undoes it"
        self._edit(partial(edits.remove, ids), lambda _: words)
        self._remember(partial(self._edit, partial(edits.remove, ids, undo=True)))

    def _remember(self, undo: Callable[[], object]) -> None:
        self._undo = undo

    def _undo_last(self) -> None:
        undo, self._undo = self._undo, None
        if undo:
            undo()

    def _choose_labels(self) -> None:
        catalogue, tasks, failed = self._view.catalogue, self._controller.tasks, self._controller.failed.emit

        def ask(counts: dict) -> None:
            dialog = LabelsDialog(self._window, counts)
            dialog.accepted.connect(
                lambda: tasks.run(partial(save, dialog.source.currentData(), dialog.names), train, failed)
            )
            dialog.open()

        def save(source: str, names: list[str]) -> Path:
            path = data_folder("models") / f"My {source}.csv"
            labels.save_labels(catalogue, labels.find_labels(catalogue, source, names), path)
            return path

        def train(path: Path) -> None:
            from macroviz.gui.models.training import TrainingDialog

            TrainingDialog(self._window, self._controller, source=path).show()

        tasks.run(partial(label_counts, catalogue), ask, failed)
