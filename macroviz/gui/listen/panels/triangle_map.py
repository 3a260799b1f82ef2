"""Where weights lie on the screen, and the parts of the triangle that stand still."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPen, QPolygonF, QTransform
from shiboken6 import VoidPtr

from macroviz.gui import theme, wording
from macroviz.gui.colors import Colors
from macroviz.gui.listen.panels.landmarks import Name, landmarks_of, place_names
from macroviz.model.axis_names import axis_titles
from macroviz.model.legend import Legend, rgb

HEIGHT = 3**0.5 / 2
CORNERS = np.array([[0.5, 0.0], [1.0, HEIGHT], [0.0, HEIGHT]])  # Top, right, left; a side is 1 and y runs down.
WHOLE = QRectF(0, 0, 1, HEIGHT)
_TEXTURE_PX = 256
_SENTENCES_FROM = (620, 400)
_NAMES_FROM_PX = 220
_NO_POINTS = np.empty((0, 3))


def polygon(points: np.ndarray) -> QPolygonF:
    """From (points, 2). They are copied into Qt's memory at once, which is far quicker than one by one."""
    made = QPolygonF()
    if len(points):
        made.resize(len(points))
        np.frombuffer(VoidPtr(made.data(), 16 * len(points), True), np.float64)[:] = points.ravel()  # type: ignore
    return made


@cache
def _texture(colors: Colors) -> QImage:
    """The colour of every place in the unit square. As a brush it colours the ground, the trail and the cloud."""
    y, x = (np.mgrid[:_TEXTURE_PX, :_TEXTURE_PX].astype(np.float32) + 0.5) / _TEXTURE_PX
    top = 1 - y / HEIGHT
    weights = np.stack([top, x - top / 2, 1 - x - top / 2], axis=-1).clip(0)
    pixels = theme.legible(rgb(weights), colors)
    image = QImage(pixels.data, _TEXTURE_PX, _TEXTURE_PX, QImage.Format.Format_RGB888)
    return image.convertToFormat(QImage.Format.Format_RGB32)


def color_brush(side: float, origin: np.ndarray, colors: Colors) -> QBrush:
    """Paints each place in its colour, for a triangle with this side whose bounds begin at `origin`, in pixels."""
    brush = QBrush(_texture(colors))
    brush.setTransform(QTransform(side / _TEXTURE_PX, 0, 0, side / _TEXTURE_PX, *origin.tolist()))
    return brush


@dataclass(frozen=True)
class TriangleMap:
    """The part `view` of the unit triangle, fitted into a widget of this size. It `explains` its corners."""

    width: int
    height: int
    view: QRectF
    explains: bool = False

    @cached_property
    def scale(self) -> float:
        """Of text and marks, 1 in a window of the usual size."""
        return max(0.8, min(self.width / 880, self.height / 540) ** 0.85)

    @property
    def has_sentences(self) -> bool:
        is_roomy = self.width >= _SENTENCES_FROM[0] and self.height >= _SENTENCES_FROM[1]
        return self.explains and self.view == WHOLE and is_roomy

    @property
    def _margins(self) -> tuple[float, float]:
        """Above and below."""
        return 42 * self.scale, (74 if self.has_sentences else 38) * self.scale

    @cached_property
    def _placement(self) -> tuple[float, np.ndarray]:
        top, bottom = self._margins
        room = QRectF(30 * self.scale, top, self.width - 60 * self.scale, self.height - top - bottom)
        side = max(1.0, min(room.width() / self.view.width(), room.height() / self.view.height()))
        origin = room.center() - self.view.center() * side
        return side, np.array([origin.x(), origin.y()])

    def points(self, weights: np.ndarray) -> np.ndarray:
        """(..., 2) in pixels, from weights (..., 3)."""
        side, origin = self._placement
        return weights @ CORNERS * side + origin

    @cached_property
    def brush(self) -> QBrush:
        return color_brush(*self._placement, theme.colors)

    def draw_ground(self, painter: QPainter) -> None:
        outline = polygon(self.points(np.eye(3)))
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(self.brush)
        painter.setOpacity(0.15)
        painter.drawPolygon(outline)
        painter.setOpacity(1)
        painter.setPen(QPen(QColor(theme.TEXT), 1))
        painter.setOpacity(0.07)
        steps = 4 if self.view == WHOLE else 10
        for share in np.arange(1, steps) / steps:
            ends = np.array([[share, 1 - share, 0], [share, 0, 1 - share]])
            for axis in range(3):
                painter.drawPolyline(polygon(self.points(np.roll(ends, axis, axis=1))))
        painter.setOpacity(1)
        painter.setPen(QPen(QColor(theme.OUTLINE), 1.5 * self.scale))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawPolygon(outline)
        painter.restore()

    @property
    def name_px(self) -> int:
        return round(12.5 * self.scale)

    def names(self, legend: Legend, heard: Sequence[str], cloud: np.ndarray = _NO_POINTS) -> list[Name]:
        """Where to name those genres and styles, and a few others. `cloud` holds weights (points, axes) to keep off."""
        if self.height < _NAMES_FROM_PX:
            return []
        # A style is no help in finding one's way until some music of its genre has been heard.
        parents = dict(zip(legend.styles, legend.style_parents, strict=True))
        genres = {parents.get(label, label) for label in heard}
        split_up = {parents[label] for label in heard if label in parents} - set(heard)
        places = {
            label: self.points(np.array(weights))
            for label, weights in landmarks_of(legend).items()
            if (parents[label] in genres if label in parents else label not in split_up)
        }
        top, bottom = (margin - 4 * self.scale for margin in self._margins)
        room = QRectF(6, top, self.width - 12, self.height - top - bottom)
        if self.view == WHOLE:  # The corners' own names lie just above and below the triangle.
            (_, top), (_, bottom), _ = self.points(np.eye(3))
            room.setCoords(room.left(), top - 4, room.right(), bottom + 4)
        return place_names(places, heard, self.points(cloud), room, self.name_px)

    def draw_corners(self, painter: QPainter, legend: Legend) -> None:
        (self._draw_corners if self.view == WHOLE else self._draw_directions)(painter, legend)

    def _draw_corners(self, painter: QPainter, legend: Legend) -> None:
        unit = self.scale
        for axis, (x, y) in enumerate(self.points(np.eye(3))):
            name = axis_titles(legend)[axis].upper()
            painter.setFont(theme.font(round(16 * unit), bold=True))
            width = min(painter.fontMetrics().horizontalAdvance(name) + 4, self.width * 0.45)
            box = self._inside(QRectF(x - width / 2, y + (8 if axis else -32) * unit, width, 24 * unit))
            theme.draw_text(painter, box, name, 16 * unit, theme.AXIS_COLORS[axis], theme.CENTER, bold=True)
            if not self.has_sentences:
                continue
            if axis:
                half = min(170 * unit, x - 8, self.width - x - 8)
                room, align = QRectF(x - half, box.bottom(), 2 * half, 40 * unit), Qt.AlignmentFlag.AlignHCenter
            else:
                room = QRectF(box.right() + 14 * unit, box.y() + 5 * unit, 0, 50 * unit)
                room.setRight(self.width - 12)
                align = Qt.AlignmentFlag.AlignLeft
            if axis and room.width() < 330 * unit:
                room = self._inside(QRectF(x - 165 * unit, room.y(), 330 * unit, room.height()))
                align = Qt.AlignmentFlag.AlignRight if axis == 1 else Qt.AlignmentFlag.AlignLeft
            painter.setFont(theme.font(round(12 * unit)))
            painter.setPen(theme.MUTED)
            painter.drawText(room, align | Qt.TextFlag.TextWordWrap, wording.corner_sentence(legend, axis))

    def _draw_directions(self, painter: QPainter, legend: Legend) -> None:
        """Zoomed in, the corners are out of sight: arrows point to them, and a small map shows what is in view."""
        unit = self.scale
        top = QRectF(14, 8 * unit, self.width - 28, 24 * unit)
        bottom = top.translated(0, self.height - 40 * unit)
        places = ("↑ {}", top, theme.CENTER), ("{} ↘", bottom, theme.RIGHT), ("↙ {}", bottom, theme.LEFT)
        for name, color, (form, box, align) in zip(axis_titles(legend), theme.AXIS_COLORS, places, strict=True):
            theme.draw_text(painter, box, form.format(name.upper()), 16 * unit, color, align, bold=True)
        side = 56 * unit
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QColor(theme.MUTED))
        painter.drawPolygon(polygon(CORNERS * side + 16))
        painter.setPen(QColor(theme.TEXT))
        painter.drawRect(QRectF(self.view.topLeft() * side + QPointF(16, 16), self.view.size() * side))

    def _inside(self, box: QRectF) -> QRectF:
        box.moveLeft(max(10, min(box.x(), self.width - 10 - box.width())))
        return box
