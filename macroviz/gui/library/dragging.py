"""Dragging tracks out of a list, to another program or into the set."""

import json
from collections.abc import Sequence

from PySide6.QtCore import QEvent, QMimeData, QObject, QPoint, Qt, QUrl
from PySide6.QtGui import QDrag, QMouseEvent
from PySide6.QtWidgets import QAbstractItemView, QApplication

TRACK_IDS = "application/x-macroviz-tracks"


def track_data(paths: Sequence[str], ids: Sequence[int]) -> QMimeData:
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    data.setData(TRACK_IDS, json.dumps(list(ids)).encode())
    return data


def dragged_ids(data: QMimeData) -> list[int]:
    return json.loads(bytes(data.data(TRACK_IDS).data()) or "[]")


class DragOut(QObject):
    """Starts a drag of `view.selected_data()`. Qt's own way asks Python about every cell of the selection."""

    def __init__(self, view: QAbstractItemView) -> None:
        super().__init__(view)
        self._pressed: QPoint | None = None
        view.setDragEnabled(True)  # So that a press on a selection leaves it whole.
        view.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent):
            return False
        view, point = self.parent(), event.position().toPoint()
        assert isinstance(view, QAbstractItemView)
        if event.type() != QEvent.Type.MouseMove:
            is_on_track = event.type() == QEvent.Type.MouseButtonPress and view.indexAt(point).isValid()
            self._pressed = point if is_on_track and event.button() == Qt.MouseButton.LeftButton else None
            return False
        if self._pressed is None or not event.buttons():
            return False
        if (point - self._pressed).manhattanLength() >= QApplication.startDragDistance():
            self._pressed, drag = None, QDrag(view)
            drag.setMimeData(view.selected_data())  # type: ignore[attr-defined]
            drag.exec(Qt.DropAction.CopyAction)  # Never a move, which a file manager would carry out.
        return True
