"""Small signs in the colour of the text. Neither fonts nor Qt's own pictures can be relied on in both themes."""

from functools import cache

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap, QPolygonF

from macroviz.gui import theme

_CONE = [2, 6, 5, 6, 9, 2.5, 9, 13.5, 5, 10, 2, 10]
# Polygons on a 16 by 16 grid, as x, y, x, y...
_SHAPES: dict[str, list[list[float]]] = {
    "play": [[4, 2, 14, 8, 4, 14]],
    "pause": [[3, 2, 7, 2, 7, 14, 3, 14], [9, 2, 13, 2, 13, 14, 9, 14]],
    "stop": [[3, 3, 13, 3, 13, 13, 3, 13]],
    "next": [[3, 3, 11, 8, 3, 13], [11, 3, 13, 3, 13, 13, 11, 13]],
    "previous": [[13, 3, 5, 8, 13, 13], [5, 3, 3, 3, 3, 13, 5, 13]],
    "sound": [_CONE, [10.5, 6, 11.7, 6, 11.7, 10, 10.5, 10], [13, 4, 14.2, 4, 14.2, 12, 13, 12]],
    "muted": [_CONE, [10, 6, 11, 5, 16, 10, 15, 11], [15, 5, 16, 6, 11, 11, 10, 10]],
    "up": [[8, 2, 14, 8, 10, 8, 10, 14, 6, 14, 6, 8, 2, 8]],
    "back": [[2, 8, 8, 14, 8, 10, 14, 10, 14, 6, 8, 6, 8, 2]],
    "forward": [[14, 8, 8, 14, 8, 10, 2, 10, 2, 6, 8, 6, 8, 2]],
}


def icon(name: str) -> QIcon:
    return _drawn(name, theme.TEXT)


@cache
def _drawn(name: str, color: str) -> QIcon:
    pixmap = QPixmap(64, 64)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(4, 4)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(color))
        for shape in _SHAPES[name]:
            painter.drawPolygon(QPolygonF([QPointF(x, y) for x, y in zip(shape[::2], shape[1::2], strict=True)]))
    return QIcon(pixmap)
