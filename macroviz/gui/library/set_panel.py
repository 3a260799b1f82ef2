"""The set that is being planned: its order, its arc, and rearranging it by hand."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QDragEnterEvent, QDragMoveEvent, QDropEvent, QKeyEvent, QPainter, QPen, QPolygonF
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from macroviz.gui import theme
from macroviz.gui.controller import Controller
from macroviz.gui.library.dragging import dragged_ids
from macroviz.gui.library.track_list import Entry, TrackList
from macroviz.gui.library.watcher import Watcher
from macroviz.gui.library.wording import count_tracks, describe
from macroviz.gui.scaling import scaled_px
from macroviz.library import edits
from macroviz.library.catalogue import LibraryTrack
from macroviz.library.matching import transitions
from macroviz.library.planning import MOST_TRACKS, plan_set
from macroviz.outputs.text import clock

_ARC_NAMES = {"peak": "Build to a peak", "rise": "Rise", "waves": "Two waves", "fall": "Wind down", "any": "Any energy"}
_EMPTY = (
    "Select tracks and press Ctrl+P to put them in order, or drag them here. Then drag to rearrange, or use Alt+↑↓."
)


class _SetList(TrackList):
    placed = Signal(list, int)  # Track ids, and the line before which they go.
    deleted = Signal(int)

    def __init__(self) -> None:
        super().__init__("Set")
        self.setAcceptDrops(True)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dragged_ids(event.mimeData())))

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        super().dragMoveEvent(event)  # Scrolls at the edges.
        event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        point = event.position().toPoint()
        index = self.indexAt(point)
        line = index.row() + (point.y() > self.visualRect(index).center().y()) if index.isValid() else len(self.entries)
        self.placed.emit(dragged_ids(event.mimeData()), line)
        self.stopAutoScroll()
        event.accept()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        line, step = self.currentIndex().row(), {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 2}.get(Qt.Key(event.key()))
        if line >= 0 and step and event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self.placed.emit([self.entry(line).track_id], max(line + step, 0))
        elif line >= 0 and event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.deleted.emit(line)
        else:
            super().keyPressEvent(event)


class _EnergyCurve(QWidget):
    """The energy through the set, beside its length."""

    def __init__(self) -> None:
        super().__init__()
        self.tracks: list[LibraryTrack] = []

    def show_tracks(self, tracks: list[LibraryTrack]) -> None:
        self.tracks = tracks
        self.setAccessibleName(f"{count_tracks(len(tracks))}, {clock(sum(track.duration_s for track in tracks))}")
        self.update()

    def paintEvent(self, event: object) -> None:
        if not self.tracks:
            return
        with QPainter(self) as painter:
            box = QRectF(self.rect()).adjusted(6, 3, -4, -3)
            theme.draw_text(painter, box, self.accessibleName(), scaled_px(self, 12), theme.MUTED, theme.RIGHT)
            width = box.width() - painter.fontMetrics().horizontalAdvance(self.accessibleName()) - 12
            energies = [track.energy for track in self.tracks if track.energy is not None]
            if len(energies) < 2 or width < 30:
                return
            lowest, span = min(energies), max(max(energies) - min(energies), 1)
            points = [
                box.bottomLeft() + QPointF(width * line / (len(energies) - 1), (lowest - energy) / span * box.height())
                for line, energy in enumerate(energies)
            ]
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(theme.ENERGY), 1.5))
            painter.drawPolyline(QPolygonF(points))


class SetPanel(QWidget):
    """The set is kept in the store, so it is still there the next time."""

    changed = Signal()
    replaced = Signal(list)  # The ids that it held before, for undoing.

    def __init__(self, controller: Controller, watcher: Watcher) -> None:
        super().__init__()
        self.ids: list[int] = []
        self._controller, self._watcher = controller, watcher
        self._is_saving = self._is_unsaved = False
        self.list, self.arc, self._curve = _SetList(), QComboBox(), _EnergyCurve()
        self.arc.setAccessibleName("Energy arc")
        self.arc.setObjectName("small")
        for arc, name in _ARC_NAMES.items():
            self.arc.addItem(name, arc)
        self._order = QPushButton("Reorder")
        self._order.setObjectName("small")
        row = QHBoxLayout()
        for widget in self.arc, self._order, self._curve:
            row.addWidget(widget, stretch=int(widget is self._curve))
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 2, 0, 0)
        column.addLayout(row)
        column.addWidget(self.list, stretch=1)
        self._order.clicked.connect(lambda: self.plan(self.ids))
        self.arc.activated.connect(lambda: self.plan(self.ids))
        self.list.placed.connect(self.place)
        self.list.deleted.connect(self._delete)
        watcher.changed.connect(self._show)
        controller.tasks.run(partial(edits.crate_ids, edits.DRAFT), self._restore, lambda reason: None)
        self._show()

    @property
    def tracks(self) -> list[LibraryTrack]:
        return self._watcher.catalogue.tracks(self._watcher.catalogue.rows_of(self.ids))

    def plan(self, ids: Sequence[int]) -> None:
        """These tracks become the set, in a good order."""
        catalogue, arc = self._watcher.catalogue, self.arc.currentData()

        def planned() -> list[int]:
            return catalogue["id"][plan_set(catalogue, catalogue.rows_of(ids), arc)].tolist()

        if len(ids):
            self._controller.tasks.run(planned, self.replace, self._controller.failed.emit)

    def place(self, ids: Sequence[int], line: int) -> None:
        """Puts tracks before a line, taking them from wherever they were in the set."""
        if len({*self.ids, *ids}) > MOST_TRACKS:
            self._controller.failed.emit(f"A set can have at most {MOST_TRACKS} tracks")
        elif ids:
            shown = [entry.track_id for entry in self.list.entries]
            before, after = ([id for id in part if id not in ids] for part in (shown[:line], shown[line:]))
            self.replace([*before, *ids, *after])
            self.list.choose(len(before))

    def replace(self, ids: list[int]) -> None:
        before, self.ids = self.ids, ids
        self._save()
        self._show()
        self.replaced.emit(before)

    def _delete(self, line: int) -> None:
        self.replace([id for id in self.ids if id != self.list.entry(line).track_id])
        self.list.choose(min(line, len(self.ids) - 1))

    def _restore(self, ids: list[int]) -> None:
        self.ids = self.ids or ids
        self._show()

    def _save(self) -> None:
        """One at a time, so that an older order cannot overtake a newer."""

        def ended(reason: str | None) -> None:
            self._is_saving = False
            if reason:
                self._controller.failed.emit(reason)
            elif self._is_unsaved:
                self._save()

        self._is_unsaved = self._is_saving
        if not self._is_saving:
            self._is_saving = True
            self._controller.tasks.run(lambda: edits.save_draft(self.ids), ended, ended, finish=True)

    def _show(self) -> None:
        tracks = self.tracks
        entries = [
            Entry(track.name, note, str(track.path), track.id, tuple(describe(track)), str(line), "clash" in note)
            for line, (track, note) in enumerate(
                zip(tracks, transitions(self._watcher.catalogue, tracks), strict=True), 1
            )
        ]
        self.list.show_entries(entries, _EMPTY)
        self._curve.show_tracks(tracks)
        self._order.setEnabled(len(tracks) > 1)
        self.changed.emit()
