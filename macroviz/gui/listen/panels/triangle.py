"""The triangle: the dot, its trail and the cloud of everything so far.

The ground and the cloud are one cached picture, to which new points are added. Most frames repaint only the dot.
Names are drawn over the cloud and the trail.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent, QPen, QPixmap, QPolygonF
from PySide6.QtWidgets import QToolTip, QWidget

from macroviz.features.grid import HOP_S
from macroviz.gui import theme, wording
from macroviz.gui.listen.panels.landmarks import Name
from macroviz.gui.listen.panels.triangle_map import CORNERS, HEIGHT, WHOLE, TriangleMap, polygon
from macroviz.model.axis_names import axis_titles
from macroviz.session.history import History, Moment

_CLOUD_POINTS = 2000
_TRAIL_POINTS = 600
_TRAIL_PIECES = 12
_FADE_EVERY_S = 0.5
_DOT_PX, _HALO_PX = 8, 20
_LEAST_MOVE_PX = 0.6
_SMALLEST_ZOOM = 0.1
_ZOOM_MEMORY_S = 600.0


class Triangle(QWidget):
    def __init__(self, *, cloud_opacity: float = 0.28, explains: bool = False) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Triangle")
        self.setMinimumSize(220, 180)
        self.weights: np.ndarray | None = None  # Of the dot.
        self._cloud_opacity = cloud_opacity
        self._trail_s = 20.0
        self._zoomed = False
        self.moment: Moment | None = None
        self._history: History | None = None
        self.map = TriangleMap(0, 0, WHOLE, explains)
        self.names: list[Name] = []
        self._name_pictures: list[tuple[QPoint, QPixmap]] = []
        self._heard: Sequence[str] = ()
        self._named_for: tuple = ()
        self._backdrop: QPixmap | None = None
        self._cloud_step = self._cloud_until = 0
        self._trail: list[tuple[QPolygonF, QRect, float]] = []
        self._dot_box = QRect()
        self._trail_at_s = -np.inf
        self._head: list[QPointF] = []  # Where the dot has been since the trail was last laid out.

    def set_trail(self, seconds: float) -> None:
        self._trail_s = seconds
        self._start_over()

    def set_zoomed(self, zoomed: bool) -> None:
        self._zoomed = zoomed
        self._set_view(WHOLE)

    def show_history(self, history: History, heard: Sequence[str] = ()) -> None:
        """Brings the cloud, the names and the zoom up to date. `heard` are the genres and styles that matter most."""
        self._heard = heard
        step = 4 * 2 ** max(0, int(np.ceil(np.log2(len(history.times) / _CLOUD_POINTS / 4 + 1e-9))))
        if history is not self._history or step != self._cloud_step:
            self._history, self._cloud_step = history, step
            self._start_over()
        if self._zoomed:
            self._follow(history)
        if self._backdrop and (added := self._draw_cloud(self._backdrop, history)):
            self.update(added)
        self._place_names()

    def show_moment(self, moment: Moment) -> None:
        before, self.moment = self.moment, moment
        if before and (before.time_s, before.record is None, before.word) == (
            moment.time_s,
            moment.record is None,
            moment.word,
        ):
            return
        if not before or before.word != moment.word:
            self.setAccessibleDescription(moment.word)
            self._trail_at_s = -np.inf
            self.update()
        self._move(moment)

    def _place_names(self) -> None:
        """Again only when the cloud has doubled or other names are wanted, so that they mostly stand still."""
        if not (history := self._history):
            return
        wanted = history, self.map, set(self._heard), len(history.times).bit_length(), self.devicePixelRatioF()
        if wanted != self._named_for:
            cloud = history.records["weights"][:: self._cloud_step]
            self._named_for = wanted
            self.names = self.map.names(history.legend, self._heard, cloud[np.isfinite(cloud[:, 0])])
            self._name_pictures = [name.picture(self.map.name_px, self.devicePixelRatioF()) for name in self.names]
            self.update()

    def _move(self, moment: Moment) -> None:
        if not 0 <= moment.time_s - self._trail_at_s < _FADE_EVERY_S:
            self._lay_out_trail(moment)
        weights = moment.history.smoothed(np.array([moment.time_s]))[0]
        self.weights = None if moment.word or np.isnan(weights[0]) else weights
        before = self._dot_box
        if self.weights is None:
            self._dot_box = QRect()
        else:
            place = QPointF(*self.map.points(weights).tolist())
            if self._head and before and (place - self._head[-1]).manhattanLength() < _LEAST_MOVE_PX:
                return
            self._head.append(place)
            self._dot_box = self._padded(QPolygonF(self._head[-2:]), _HALO_PX)
        self.update(before | self._dot_box)

    def _padded(self, points: QPolygonF, pixels: float) -> QRect:
        margin = pixels * self.map.scale + 2
        return points.boundingRect().adjusted(-margin, -margin, margin, margin).toAlignedRect()

    def _lay_out_trail(self, moment: Moment) -> None:
        dirty = self._padded(QPolygonF(self._head), _HALO_PX) if self._head else QRect()
        for _, box, _ in self._trail:
            dirty |= box
        step_s = HOP_S * max(1, np.ceil(self._trail_s / HOP_S / _TRAIL_POINTS))
        grid = np.arange(np.ceil((moment.time_s - self._trail_s) / step_s), moment.time_s / step_s) * step_s
        points = self.map.points(moment.history.smoothed(np.append(grid, moment.time_s)))
        heard = np.isfinite(points[:, 0])
        cuts = {*np.linspace(0, len(points), _TRAIL_PIECES + 1).astype(int), *np.flatnonzero(np.diff(heard)) + 1}
        self._trail = []
        for first, stop in pairwise(sorted(cuts)):
            if heard[first]:
                line = polygon(points[first - (first > 0 and heard[first - 1]) : stop])
                self._trail.append((line, self._padded(line, 3), stop / len(points)))
                dirty |= self._trail[-1][1]
        self._trail_at_s, self._head = moment.time_s, []
        self.update(dirty)

    def _follow(self, history: History) -> None:
        """Zooms to where the music has lately been, and holds still until the dot leaves or much room is wasted."""
        until_s = self.moment.time_s if self.moment else history.end_s
        first, stop = history.count_until(until_s - _ZOOM_MEMORY_S), history.count_until(until_s)
        weights = history.records["weights"][first - first % 10 : stop : 10]
        places = weights[np.isfinite(weights[:, 0])] @ CORNERS
        if not len(places):
            return
        low, high = np.quantile(places, [0.02, 0.98], axis=0)
        if self.weights is not None:
            low, high = np.minimum(low, self.weights @ CORNERS), np.maximum(high, self.weights @ CORNERS)
        side = max(_SMALLEST_ZOOM, 1.25 * (high - low)[0], 1.25 * (high - low)[1] / HEIGHT)
        view = self.map.view
        if view.contains(QPointF(*low)) and view.contains(QPointF(*high)) and view.width() < 1.4 * side:
            return
        x, y = (low + high) / 2
        wanted = WHOLE if side > 0.95 else QRectF(x - side / 2, y - side * HEIGHT / 2, side, side * HEIGHT)
        if wanted != view:
            self._set_view(wanted)

    def _set_view(self, view: QRectF) -> None:
        self.map = TriangleMap(self.width(), self.height(), view, self.map.explains)
        self._place_names()
        self._start_over()

    def _start_over(self) -> None:
        self._backdrop, self._trail_at_s = None, -np.inf
        if self.moment:
            self._move(self.moment)
        self.update()

    def _draw_backdrop(self, history: History) -> QPixmap:
        backdrop = QPixmap(self.size() * self.devicePixelRatioF())
        backdrop.setDevicePixelRatio(self.devicePixelRatioF())
        backdrop.fill(theme.BACKGROUND)
        with QPainter(backdrop) as painter:
            theme.draw_panel(painter, self.rect())
            self.map.draw_ground(painter)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.map.draw_corners(painter, history.legend)
        self._cloud_until = 0
        self._draw_cloud(backdrop, history)
        return backdrop

    def _draw_cloud(self, backdrop: QPixmap, history: History) -> QRect | None:
        """Adds the points that are new, and returns where."""
        weights = history.records["weights"][self._cloud_until :: self._cloud_step]
        self._cloud_until += len(weights) * self._cloud_step
        points = polygon(self.map.points(weights[np.isfinite(weights[:, 0])]))
        if points.isEmpty():
            return None
        with QPainter(backdrop) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(self._cloud_opacity)
            painter.setPen(QPen(self.map.brush, 3.5 * self.map.scale, c=Qt.PenCapStyle.RoundCap))
            painter.drawPoints(points)
        return self._padded(points, 3)

    def resizeEvent(self, event: object) -> None:
        self._set_view(self.map.view)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._named_for = ()
            self._set_view(self.map.view)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if not self._history:
                painter.fillRect(self.rect(), theme.BACKGROUND)
                return
            if not self._backdrop or self._backdrop.devicePixelRatio() != self.devicePixelRatioF():
                self._backdrop = self._draw_backdrop(self._history)
            painter.drawPixmap(0, 0, self._backdrop)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_trail(painter, event.rect())
            painter.setOpacity(1)
            for corner, picture in self._name_pictures:
                painter.drawPixmap(corner, picture)
            if self.weights is not None:
                self._paint_dot(painter, self._head[-1])
            elif self.moment and self.moment.word:
                self._paint_word(painter, self.moment.word)

    def _paint_trail(self, painter: QPainter, dirty: QRect) -> None:
        if not self._trail_s:
            return
        pen = QPen(self.map.brush, 1, c=Qt.PenCapStyle.FlatCap, j=Qt.PenJoinStyle.BevelJoin)
        for line, box, youth in [*self._trail, (QPolygonF(self._head), dirty, 1.0)]:
            if box.intersects(dirty):
                pen.setWidthF((1.2 + 2.4 * youth) * self.map.scale)
                painter.setPen(pen)
                painter.setOpacity(0.08 + 0.92 * youth**1.5)
                painter.drawPolyline(line)

    def _paint_dot(self, painter: QPainter, centre: QPointF) -> None:
        unit = self.map.scale
        painter.setBrush(self.map.brush)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setOpacity(0.16)
        for radius in _HALO_PX, (_HALO_PX + _DOT_PX) / 2:
            painter.drawEllipse(centre, radius * unit, radius * unit)
        painter.setOpacity(1)
        painter.setPen(QPen(QColor(theme.TEXT), 1.5 * unit))
        painter.drawEllipse(centre, _DOT_PX * unit, _DOT_PX * unit)

    def _paint_word(self, painter: QPainter, word: str) -> None:
        """Why there is no dot. It stands in a corner, where it covers no name."""
        pixels = min(20 * self.map.scale, self.width() / 28)
        box = QRectF(0, 0, theme.text_width(word, pixels, bold=True) + 1.4 * pixels, 1.9 * pixels)
        box.moveTopRight(QPointF(self.width() - 12, 12))
        theme.draw_panel(painter, box.toRect(), theme.RAISED)
        theme.draw_text(painter, box, word, pixels, align=theme.CENTER, bold=True)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip and self._history:
            legend = self._history.legend
            nearest = int(np.hypot(*(self.map.points(np.eye(3)) - [event.x(), event.y()]).T).argmin())
            text = theme.tooltip(axis_titles(legend)[nearest], wording.corner_sentence(legend, nearest))
            QToolTip.showText(event.globalPos(), text, self)
            return True
        return super().event(event)
