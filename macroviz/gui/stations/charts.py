"""The mix hour by hour, and stations side by side on the triangle."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from macroviz.gui import theme
from macroviz.gui.listen.panels.triangle_map import WHOLE, TriangleMap
from macroviz.gui.scaling import draw_message, magnified, scale_of
from macroviz.model.axis_names import axis_titles
from macroviz.model.legend import Legend
from macroviz.outputs.reports.colors import color_of
from macroviz.outputs.reports.totals import Bar, stacking_order

_TEXT_PX = 12
_LINE_PX = 20
_WIDEST_BAR_PX = 56
_KEY_GAP_PX = 32
_DOT_PX = 6


class HourChart(QWidget):
    """Each bar's mix as shares of the time that was logged in it."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("The mix hour by hour")
        self.bars: Sequence[Bar] = ()
        self._order: list[str] = []
        self._message = ""

    def show_bars(self, bars: Sequence[Bar], message: str) -> None:
        self.bars, self._order, self._message = bars, stacking_order(bar.mix for bar in bars), message
        self.setAccessibleDescription("; ".join(" ".join(self._words(bar)) for bar in bars if bar.mix) or message)
        self.update()

    @property
    def _step_px(self) -> float:
        return min(self.width() / scale_of(self) / max(len(self.bars), 1), _WIDEST_BAR_PX)

    def _words(self, bar: Bar) -> list[str]:
        total_s = sum(bar.mix.values())
        return [
            f"{bar.name}:00",
            *(f"{name} {bar.mix[name] / total_s:.0%}" for name in filter(bar.mix.get, self._order)),
        ]

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            place = int(event.x() / scale_of(self) / self._step_px)
            if 0 <= place < len(self.bars):
                QToolTip.showText(event.globalPos(), theme.tooltip(*self._words(self.bars[place])), self)
                return True
        return super().event(event)

    def paintEvent(self, event: object) -> None:
        if not self.bars:
            draw_message(self, self._message)
            return
        with QPainter(self) as painter, magnified(painter, self, self.rect()) as whole:
            bottom, step = self._paint_key(painter, whole) - _LINE_PX - 6, self._step_px
            named_every = math.ceil(2 * _TEXT_PX / step)
            for place, bar in enumerate(self.bars):
                y, total_s = bottom, sum(bar.mix.values())
                for name in filter(bar.mix.get, self._order):
                    height = (bottom - 4) * bar.mix[name] / total_s
                    y -= height
                    painter.fillRect(QRectF((place + 0.1) * step, y, 0.8 * step, height), color_of(name))
                if place % named_every == 0:
                    box = QRectF((place + 0.5) * step - 20, bottom + 2, 40, _LINE_PX)
                    theme.draw_text(painter, box, bar.name, _TEXT_PX, theme.MUTED, theme.CENTER)

    def _paint_key(self, painter: QPainter, whole: QRectF) -> float:
        """Along the bottom, in as many lines as it takes. Returns its top."""
        painter.setFont(theme.font(_TEXT_PX))
        boxes: list[QRectF] = []
        x, y = 2.0, 0.0
        for name in self._order:
            width = painter.fontMetrics().horizontalAdvance(name) + _KEY_GAP_PX
            if boxes and x + width > whole.width():
                x, y = 2.0, y + _LINE_PX
            boxes.append(QRectF(x, y, width, _LINE_PX))
            x += width
        top = whole.height() - y - _LINE_PX
        for name, box in zip(self._order, boxes, strict=True):
            theme.draw_text(painter, box.translated(0, top), "●", _TEXT_PX, color_of(name))
            theme.draw_text(painter, box.translated(16, top), name, _TEXT_PX, theme.MUTED)
        return top


class StationTriangle(QWidget):
    """A dot for each station where its music lies on average. The chosen one's name is always shown."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Stations on the triangle")
        self.places: list[tuple[str, tuple[float, ...]]] = []
        self.chosen = ""
        self._legend: Legend | None = None
        self._message = ""

    def show_places(self, places: list[tuple[str, tuple[float, ...]]], legend: Legend, message: str) -> None:
        """Each is a name and weights on the legend's axes."""
        self.places, self._legend, self._message = places, legend, message
        axes = axis_titles(legend)
        told = [f"{name}: " + ", ".join(map("{} {:.0%}".format, axes, weights)) for name, weights in places]
        self.setAccessibleDescription("; ".join(told) or message)
        self.setToolTip(theme.tooltip(*told) if told else "")
        self.update()

    def paintEvent(self, event: object) -> None:
        if not (self.places and self._legend):
            draw_message(self, self._message)
            return
        with QPainter(self) as painter, magnified(painter, self, self.rect()) as whole:
            triangle = TriangleMap(round(whole.width()), round(whole.height()), WHOLE)
            triangle.draw_ground(painter)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for axis, (name, (x, y)) in enumerate(
                zip(axis_titles(self._legend), triangle.points(np.eye(3)), strict=True)
            ):
                box = QRectF(min(max(x - 50, 0), whole.width() - 100), y + (4 if axis else -24), 100, _LINE_PX)
                theme.draw_text(painter, box, name.upper(), 13, theme.AXIS_COLORS[axis], theme.CENTER, bold=True)
            points = [QPointF(*triangle.points(np.array(weights))) for _, weights in self.places]
            for (name, weights), point in zip(self.places, points, strict=True):
                painter.setPen(QPen(QColor(theme.TEXT), 2) if name == self.chosen else QPen(Qt.PenStyle.NoPen))
                painter.setBrush(theme.tint(weights))
                painter.drawEllipse(point, _DOT_PX, _DOT_PX)
            self._paint_names(painter, points, whole.width())

    def _paint_names(self, painter: QPainter, points: Sequence[QPointF], right: float) -> None:
        """Each on the first side of its dot where it covers no dot or name, or else not at all."""
        painter.setFont(theme.font(_TEXT_PX))
        taken = [QRectF(point.x() - _DOT_PX, point.y() - _DOT_PX, 2 * _DOT_PX, 2 * _DOT_PX) for point in points]
        for (name, _), point in sorted(zip(self.places, points, strict=True), key=lambda p: p[0][0] != self.chosen):
            width = min(painter.fontMetrics().horizontalAdvance(name) + 4, 150)
            centred = QRectF(point.x() - width / 2, point.y() - 7, width, 14)
            across, down = width / 2 + 2 * _DOT_PX, 3 * _DOT_PX
            sides = [centred.translated(*step) for step in ((across, 0), (-across, 0), (0, -down), (0, down))]
            free = [box for box in sides if box.left() >= 0 and box.right() < right]
            free = [box for box in free if not any(map(box.intersects, taken))]
            if free or name == self.chosen:
                box = (free or sides)[0]
                theme.draw_text(painter, box, name, _TEXT_PX, theme.TEXT if name == self.chosen else theme.MUTED)
                taken.append(box)
