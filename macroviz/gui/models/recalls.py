"""The table of how each genre and style did, and the advice below it."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import (
    QFrame,
    QGridLayout,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from macroviz.gui import theme
from macroviz.model.legend import Legend
from macroviz.text import one_line
from macroviz.training.report.advice import GOOD_RECALL, POOR_RECALL
from macroviz.training.report.results import Results, Scorecard

_WIDTHS_PX = {"Genre": 170, "Recognised": 150, "Otherwise taken for": 0, "Tracks": 64, "Artists": 64}
_RECALL_COLUMN = 1
_MISTAKES_COLUMN = 2
_MISTAKES_SHOWN = 2
_ADVICE_SHOWN = 3  # More would leave a laptop's screen no room for the table.
_ROW_PX = 24
_FIGURE_PX = 52


class RecallTable(QTreeWidget):
    """A row for each genre, with its styles below it."""

    def __init__(self, results: Results, legend: Legend) -> None:
        super().__init__()
        self.setRootIsDecorated(False)
        self.setItemsExpandable(False)
        self.setAccessibleName("How each genre did")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHeaderLabels(list(_WIDTHS_PX))
        self.setItemDelegateForColumn(_RECALL_COLUMN, _RecallBar(self))
        for column, width in enumerate(_WIDTHS_PX.values()):
            self.setColumnWidth(column, width)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(_MISTAKES_COLUMN, QHeaderView.ResizeMode.Stretch)
        genres = dict(zip(results.genres.names, _rows(results.genres), strict=True))
        styles = _rows(results.styles) if results.styles else []
        self.addTopLevelItems(list(genres.values()))
        for parent, row in zip(legend.style_parents, styles, strict=False):
            genres[parent].addChild(row)
        self.expandAll()
        self._row_count = len(genres) + len(styles)

    def sizeHint(self) -> QSize:
        return QSize(super().sizeHint().width(), self.header().sizeHint().height() + self._row_count * _ROW_PX + 4)


def _rows(card: Scorecard) -> list[QTreeWidgetItem]:
    rows, titles = [], [one_line(name) for name in card.titles]
    for index, recall in enumerate(card.recalls.tolist()):
        mistakes = [f"{titles[other]} {share:.0%}" for other, share in card.mistakes(index)]
        counts = (str(count or "") for count in (card.tracks[index], card.artists[index]))
        row = QTreeWidgetItem([titles[index], f"{recall:.0%}", ", ".join(mistakes[:_MISTAKES_SHOWN]), *counts])
        row.setData(_RECALL_COLUMN, Qt.ItemDataRole.UserRole, recall)
        row.setSizeHint(0, QSize(0, _ROW_PX))
        row.setToolTip(0, theme.tooltip(titles[index]))
        row.setToolTip(_MISTAKES_COLUMN, theme.tooltip(*mistakes) if mistakes else "")
        rows.append(row)
    return rows


class _RecallBar(QStyledItemDelegate):
    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        recall, cell = index.data(Qt.ItemDataRole.UserRole), QRectF(option.rect)
        color = theme.ACCENT if recall >= GOOD_RECALL else theme.WARNING if recall >= POOR_RECALL else theme.ALARM
        painter.save()
        theme.draw_bar(painter, cell.adjusted(_FIGURE_PX, 7, -12, -7), recall, color)
        painter.restore()


class Advice(QFrame):
    def __init__(self, lines: Sequence[str]) -> None:
        super().__init__()
        self.setObjectName("panel")
        self.lines = lines = list(lines)
        if len(lines) > _ADVICE_SHOWN + 1:
            lines[_ADVICE_SHOWN:] = [f"The report has {len(lines) - _ADVICE_SHOWN} more hints."]
        grid = QGridLayout(self)
        grid.setColumnStretch(1, 1)
        for row, line in enumerate(lines):
            grid.addWidget(theme.label("•", muted=True), row, 0, Qt.AlignmentFlag.AlignTop)
            grid.addWidget(theme.label(line), row, 1)
