"""The table of tracks."""

from typing import Any

import numpy as np
from PySide6.QtCore import (
    QItemSelection,
    QItemSelectionModel,
    QMimeData,
    QRectF,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QImage, QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from macroviz.gui import theme
from macroviz.gui.library.dragging import DragOut, track_data
from macroviz.gui.library.table_model import COLUMNS, Tracks, cell_text
from macroviz.gui.library.track_list import Index, draw_play_sign
from macroviz.gui.scaling import draw_message, magnified, scale_of, scaled_px
from macroviz.library.catalogue import STRIP_PARTS, Catalogue, LibraryTrack

_ROW_PX = 30
_HEADING_PX = 28
_MOST_RANGES = 500  # Qt slows with the square of a selection's separate stretches.
_MOST_ENERGY = 10


class _Cells(QStyledItemDelegate):
    def __init__(self, table: "TrackTable") -> None:
        super().__init__(table)
        self._table = table

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(theme.PANEL))  # Over the style's own highlight.
            painter.fillRect(option.rect.adjusted(0, 1, 0, -1), QColor(theme.RAISED))
        with magnified(painter, self._table, option.rect) as box:
            self._paint_cell(painter, box, index)

    def _paint_cell(self, painter: QPainter, box: QRectF, index: Index) -> None:
        tracks, name = self._table.tracks, COLUMNS[index.column()].name
        track = tracks.track(index.row())
        inner, middle = box.adjusted(4, 0, -8, 0), box.center().y()
        if name == "dot":
            self._draw_dot(painter, box, track, is_current=index.row() == self._table.focused_line)
        elif name == "energy" and track.energy is not None:
            bar = QRectF(inner.x(), middle - 4, inner.width(), 8)
            theme.draw_bar(painter, bar, track.energy / _MOST_ENERGY, theme.ENERGY)
        elif name == "strip":
            colors = tracks.catalogue["strip"][tracks.rows[index.row()]]
            pixels = np.column_stack([theme.legible(colors), np.where(colors.any(axis=1), 230, 40)]).astype(np.uint8)
            strip = QImage(pixels.data, STRIP_PARTS, 1, QImage.Format.Format_RGBA8888)
            painter.drawImage(QRectF(inner.x(), middle - 5, inner.width(), 10), strip)
        else:
            is_corrected = ("genre" if name == "style" else name) in track.corrected
            is_strong = is_corrected or name in ("artist", "title", "bpm", "key")
            color = theme.TEXT if is_strong and not track.missing else theme.MUTED
            theme.draw_text(
                painter, inner, cell_text(track, name, in_camelot=tracks.in_camelot), 13, color, bold=is_corrected
            )

    def _draw_dot(self, painter: QPainter, box: QRectF, track: LibraryTrack, *, is_current: bool) -> None:
        if is_current:
            painter.fillRect(QRectF(box.x(), box.y() + 1, 2, box.height() - 2), QColor(theme.TEXT))
        color = theme.tint(track.weights)
        if str(track.path) == self._table.playing:
            draw_play_sign(painter, box.center(), color)
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(color)
        painter.setBrush(Qt.BrushStyle.NoBrush if track.missing else color)
        painter.drawEllipse(box.center(), 4.5, 4.5)


class _Header(QHeaderView):
    def paintSection(self, painter: QPainter, rect: Any, section: int) -> None:
        is_sorted = section == self.sortIndicatorSection()
        arrow = " ▾" if self.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder else " ▴"
        painter.fillRect(rect, QColor(theme.PANEL))
        words = COLUMNS[section].heading.upper() + (arrow if is_sorted else "")
        with magnified(painter, self, rect) as box:
            theme.draw_text(painter, box.adjusted(4, 0, 0, 0), words, 11, theme.TEXT if is_sorted else theme.MUTED)


class TrackTable(QTableView):
    """A line is a place in the table, and a row a place in the catalogue."""

    chosen = Signal()  # The selection has changed.
    played = Signal(int)  # A line.
    sorted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.tracks = Tracks()
        self.playing = ""  # A path.
        self.empty_words = ""
        self.forced_columns: dict[str, bool] = {}  # Whether each is shown, where the user has said.
        self.sort_by, self.descending = "", False
        self.setAccessibleName("Tracks")
        self.setHorizontalHeader(header := _Header(Qt.Orientation.Horizontal))
        self.setModel(self.tracks)
        # A header asks about every line of a selection whenever it is drawn, unless it has one of its own.
        for side in header, self.verticalHeader():
            side.setSelectionModel(QItemSelectionModel(self.tracks, self))
        header.setSectionsClickable(True)
        header.setMinimumSectionSize(20)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.sectionClicked.connect(lambda section: self.sort_on(COLUMNS[section].name))
        for section, column in enumerate(COLUMNS):
            modes = QHeaderView.ResizeMode
            header.setSectionResizeMode(section, modes.Fixed if column.width_px else modes.Stretch)
        self.verticalHeader().hide()
        self.setItemDelegate(_Cells(self))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setFrameShape(QTableView.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.doubleClicked.connect(lambda index: self.played.emit(index.row()))
        self.selectionModel().selectionChanged.connect(self.chosen)
        self.selectionModel().currentRowChanged.connect(lambda: self.viewport().update())  # For the mark of focus.
        DragOut(self)

    @property
    def rows(self) -> np.ndarray:
        return self.tracks.rows

    @property
    def focused_line(self) -> int:
        return self.currentIndex().row() if self.hasFocus() else -1

    def selected_rows(self) -> np.ndarray:
        """In the table's order."""
        is_selected = np.zeros(len(self.rows), bool)
        selection = self.selectionModel().selection()
        for stretch in map(selection.at, range(selection.count())):
            is_selected[stretch.top() : stretch.bottom() + 1] = True
        return self.rows[is_selected]

    def selected_data(self) -> QMimeData:
        catalogue, rows = self.tracks.catalogue, self.selected_rows()
        return track_data(catalogue["path"][rows].tolist(), catalogue["id"][rows].tolist())

    def show_rows(self, catalogue: Catalogue, rows: np.ndarray) -> None:
        """The same tracks stay selected, as far as they are still there."""
        before, line, scrolled = self.tracks.catalogue, self.currentIndex().row(), self.verticalScrollBar().value()
        selected = catalogue.rows_of(before["id"][self.selected_rows()])
        current = catalogue.rows_of(before["id"][self.rows[line : line + 1]] if line >= 0 else ())
        self.tracks.show_rows(catalogue, rows)
        self.setAutoScroll(False)
        self.select(selected, current)
        self.setAutoScroll(True)
        self.updateGeometries()
        self.verticalScrollBar().setValue(scrolled)

    def select(self, rows: np.ndarray, current: np.ndarray | None = None) -> None:
        """`current` holds the row that the keys go on from, by default the first."""
        is_selected = np.isin(self.rows, rows)
        stretches = np.flatnonzero(np.diff(is_selected, prepend=False, append=False)).reshape(-1, 2)
        selection, index = QItemSelection(), self.tracks.index
        for first, stop in stretches.tolist() if len(stretches) <= _MOST_RANGES else ():
            selection.select(index(first, 0), index(stop - 1, len(COLUMNS) - 1))
        for line in np.flatnonzero(is_selected if current is None else np.isin(self.rows, current))[:1].tolist():
            self.selectionModel().setCurrentIndex(index(line, 0), QItemSelectionModel.SelectionFlag.NoUpdate)
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def sort_on(self, name: str) -> None:
        """Again turns the order round. A column that cannot be sorted gives the library's or the crate's own order."""
        name = "" if name in ("dot", "strip") else name
        self.sort_by, self.descending = name, name == self.sort_by and not self.descending
        section = next((section for section, column in enumerate(COLUMNS) if column.name == name), -1)
        order = Qt.SortOrder.DescendingOrder if self.descending else Qt.SortOrder.AscendingOrder
        self.horizontalHeader().setSortIndicator(section, order)
        self.horizontalHeader().viewport().update()
        self.sorted.emit()

    def fit_columns(self) -> None:
        width_px = self.width() / scale_of(self)
        self.horizontalHeader().setFixedHeight(scaled_px(self, _HEADING_PX))
        self.verticalHeader().setDefaultSectionSize(scaled_px(self, _ROW_PX))
        for section, column in enumerate(COLUMNS):
            self.setColumnHidden(section, not self.forced_columns.get(column.name, width_px >= column.from_px))
            if column.width_px:
                self.setColumnWidth(section, scaled_px(self, column.width_px))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit_columns()
        super().resizeEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not len(self.rows):
            draw_message(self.viewport(), self.empty_words)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self.played.emit(self.currentIndex().row())
        elif event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End):  # Qt would go along the line.
            self.setCurrentIndex(self.tracks.index(0 if event.key() == Qt.Key.Key_Home else len(self.rows) - 1, 0))
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Qt's would read every line through Python. The search field does it at once."""
