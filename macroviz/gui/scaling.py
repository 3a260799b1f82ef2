"""In a large window, type and rows grow with it. Sizes in the code are those of a usual window."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from macroviz.gui import theme

_LARGE_FROM_PX = (1600, 950)
_LARGEST_SCALE = 1.75


def scale_of(widget: QWidget) -> float:
    """From 1 up, by the size of its window. It goes in steps, since restyling is slow."""
    window = widget.window()
    ratio = min(window.width() / _LARGE_FROM_PX[0], window.height() / _LARGE_FROM_PX[1])
    return min(max(int(4 * ratio) / 4, 1), _LARGEST_SCALE)


def scaled_px(widget: QWidget, pixels: float) -> int:
    return round(pixels * scale_of(widget))


@contextmanager
def magnified(painter: QPainter, widget: QWidget, box: QRect) -> Iterator[QRectF]:
    """Gives `box` in usual pixels. What is then painted in those comes out at the widget's scale."""
    scale = scale_of(widget)
    painter.save()
    painter.translate(box.topLeft())
    painter.scale(scale, scale)
    try:
        yield QRectF(0, 0, box.width() / scale, box.height() / scale)
    finally:
        painter.restore()


def draw_message(widget: QWidget, message: str) -> None:
    """In the middle of a list or a chart that has nothing to show."""
    with QPainter(widget) as painter, magnified(painter, widget, widget.rect()) as box:
        theme.draw_empty(painter, box, message, 13)
