"""The collection on the triangle: a dot for each track, with zoom, hover, click and lasso."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen, QPixmap, QWheelEvent
from PySide6.QtWidgets import QApplication, QToolTip, QWidget

from macroviz.gui import theme
from macroviz.gui.library.dots import dot_layer, dot_radius
from macroviz.gui.library.wording import describe
from macroviz.gui.listen.panels.triangle_map import WHOLE, TriangleMap, polygon
from macroviz.gui.scaling import magnified, scale_of
from macroviz.library.catalogue import Catalogue
from macroviz.model.legend import Legend

NO_ROWS = np.empty(0, np.intp)

_HELP = ("Click to hear", "Drag to select", "Scroll to zoom", "Shift-drag to move")
_HELP_FROM_PX = 380
_REACH_PX = 8
_MOST_ZOOM = 60.0
_ZOOM_STEP = 1.25  # For a key, or a notch of the wheel.
_WHEEL_NOTCH = 120
_KEY_STEP_PX = 40
_LASSO_STEP_PX = 3
_NUMBERED_UP_TO = 30
_ARROWS = {Qt.Key.Key_Left: (1, 0), Qt.Key.Key_Right: (-1, 0), Qt.Key.Key_Up: (0, 1), Qt.Key.Key_Down: (0, -1)}
_ZOOM_KEYS = {Qt.Key.Key_Plus: 1, Qt.Key.Key_Equal: 1, Qt.Key.Key_Minus: -1, Qt.Key.Key_0: -100}


class TrackMap(QWidget):
    """It shows the tracks of one model, as two models' triangles mean different things. Rows are the catalogue's."""

    clicked = Signal(int)
    lassoed = Signal(object)  # Rows, or None when the lasso is dropped.

    def __init__(self) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(240, 190)
        self.setAccessibleName("Map of the library")
        self.setAccessibleDescription("Plus and minus zoom, the arrows move, and Enter selects the tracks in view.")
        self.view = WHOLE
        self.legend: Legend | None = None
        self.rows = self.selected = self.path = NO_ROWS
        self._catalogue, self._dimmed, self._is_placed = Catalogue(), NO_ROWS, np.empty(0, bool)
        self._weights = self._dimmed_weights = np.empty((0, 3), np.float32)
        self._still: QPixmap | None = None  # All that does not follow the mouse or the selection.
        self._lasso: list[QPointF] = []
        self._grabbed: QPointF | None = None
        self._hovered: int | None = None

    def show_tracks(self, catalogue: Catalogue, legend: Legend, rows: np.ndarray) -> None:
        """`rows` are those that pass the filters. The rest are dimmed."""
        self._catalogue, self.legend, self._hovered = catalogue, legend, None
        self._is_placed = catalogue.has_sound & catalogue.is_by(legend.model_hash)
        passes = np.zeros(len(catalogue), bool)
        passes[rows] = True
        self.rows, self._dimmed = (np.flatnonzero(self._is_placed & mask) for mask in (passes, ~passes))
        self._weights, self._dimmed_weights = (catalogue["weights"][r, :3] for r in (self.rows, self._dimmed))
        self.selected = self.path = NO_ROWS
        self._redraw()

    def show_selected(self, rows: np.ndarray) -> None:
        self.selected = rows[self._is_placed[rows]]
        self.update()

    def show_path(self, rows: np.ndarray) -> None:
        self.path = rows[self._is_placed[rows]]
        self.update()

    def points(self, rows: np.ndarray) -> np.ndarray:
        """(rows, 2) in pixels, for these rows of the catalogue."""
        return self._map().points(self._catalogue["weights"][rows, :3])

    def zoom(self, factor: float, about: QPointF) -> None:
        """What is under `about` stays there."""
        width = float(np.clip(self.view.width() / factor, 1 / _MOST_ZOOM, 1))
        shrink, anchor = width / self.view.width(), self._on_triangle(about)
        self._look_at(QRectF(anchor + (self.view.topLeft() - anchor) * shrink, self.view.size() * shrink))

    def pan(self, by_px: QPointF) -> None:
        self._look_at(self.view.translated(self._on_triangle(QPointF()) - self._on_triangle(by_px)))

    def _look_at(self, view: QRectF) -> None:
        view.moveCenter(QPointF(*np.clip([view.center().x(), view.center().y()], 0, [1, WHOLE.height()]).tolist()))
        self.view = WHOLE if view.width() > 0.999 else view
        self._redraw()

    def _map(self) -> TriangleMap:
        return TriangleMap(self.width(), self.height(), self.view)

    def _on_triangle(self, point: QPointF) -> QPointF:
        top, right, left = self._map().points(np.eye(3)).tolist()
        return (point - QPointF(left[0], top[1])) / (right[0] - left[0])

    def _row_near(self, point: QPointF) -> int | None:
        if not len(self.rows):
            return None
        x, y = self._map().points(self._weights).T
        squares = (x - point.x()) ** 2 + (y - point.y()) ** 2
        return int(self.rows[squares.argmin()]) if squares.min() <= _REACH_PX**2 else None

    def _select_within(self, outline: np.ndarray) -> None:
        self.lassoed.emit(self.rows[inside_polygon(self._map().points(self._weights), outline)])

    def _redraw(self) -> None:
        self._still = None
        self.update()

    def resizeEvent(self, event: object) -> None:
        self._redraw()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange):
            self._redraw()

    def paintEvent(self, event: object) -> None:
        if self._still is None or self._still.devicePixelRatio() != self.devicePixelRatioF():
            self._still = self._draw_still()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._still)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._draw_marks(painter)
            self._draw_path(painter)
            if self.hasFocus():
                painter.setPen(QColor(theme.OUTLINE))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)

    def _draw_still(self) -> QPixmap:
        ratio, triangle = self.devicePixelRatioF(), self._map()
        still = QPixmap(self.size() * ratio)
        still.setDevicePixelRatio(ratio)
        still.fill(QColor(theme.BACKGROUND))
        with QPainter(still) as painter:
            theme.draw_panel(painter, self.rect(), theme.PANEL)
            triangle.draw_ground(painter)
            for weights, paint in (self._dimmed_weights, QColor(theme.OUTLINE)), (self._weights, triangle.brush):
                if len(points := self._in_view(triangle.points(weights))):
                    radius = dot_radius(len(points) if weights is self._weights else len(self._is_placed))
                    painter.drawImage(0, 0, dot_layer(points, self.size(), ratio, radius * scale_of(self), paint, 0.7))
            if self.view == WHOLE and len(self.rows) and self.width() >= _HELP_FROM_PX:
                with magnified(painter, self, self.rect()):
                    for line, words in enumerate(_HELP):
                        theme.draw_text(painter, QRectF(12, 10 + 16 * line, 160, 16), words, 11, theme.MUTED)
            if self.legend:
                triangle.draw_corners(painter, self.legend)  # Genres' names would hide dots.
        return still

    def _in_view(self, points: np.ndarray) -> np.ndarray:
        x, y = points.T
        seen = (x > -_REACH_PX) & (x < self.width() + _REACH_PX) & (y > -_REACH_PX) & (y < self.height() + _REACH_PX)
        return points if seen.all() else points.compress(seen, axis=0)

    def _draw_path(self, painter: QPainter) -> None:
        if not len(points := self.points(self.path)):
            return
        painter.setPen(QPen(QColor(theme.TEXT), 1.2))
        for start, end in zip(points[:-1].tolist(), points[1:].tolist(), strict=True):
            painter.drawLine(QPointF(*start), QPointF(*end))
        for number, (x, y) in reversed(list(enumerate(points.tolist(), 1))):
            is_numbered = len(points) <= _NUMBERED_UP_TO or number in (1, len(points))
            painter.setPen(QPen(QColor(theme.TEXT), 1.2))
            painter.setBrush(QColor(theme.PANEL))
            radius = (8 if is_numbered else 2.5) * scale_of(self)
            painter.drawEllipse(QPointF(x, y), radius, radius)
            if is_numbered:
                box = QRectF(x - 2 * radius, y - radius, 4 * radius, 2 * radius)
                theme.draw_text(painter, box, str(number), 1.25 * radius, theme.TEXT, theme.CENTER)

    def _draw_marks(self, painter: QPainter) -> None:
        points, scale = self._in_view(self.points(self.selected)), scale_of(self)
        if len(points) > _NUMBERED_UP_TO:
            radius, ratio = (
                dot_radius(max(len(points), len(self.rows) * self.view.width() ** 2)),
                self.devicePixelRatioF(),
            )
            painter.drawImage(0, 0, dot_layer(points, self.size(), ratio, radius * scale, QColor(theme.TEXT), 0.7))
        else:
            painter.setPen(QPen(QColor(theme.PANEL), 1.5))
            painter.setBrush(QColor(theme.TEXT))
            for x, y in points.tolist():
                painter.drawEllipse(QPointF(x, y), 6 * scale, 6 * scale)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QPen(QColor(theme.TEXT), 1.5))
        if self._hovered is not None:
            painter.drawEllipse(QPointF(*self.points(np.array([self._hovered]))[0].tolist()), 7 * scale, 7 * scale)
        if len(self._lasso) > 2:
            painter.setPen(QPen(QColor(theme.TEXT), 1, Qt.PenStyle.DashLine))
            painter.drawPolygon(polygon(self._outline()))

    def _outline(self) -> np.ndarray:
        return np.array([[point.x(), point.y()] for point in self._lasso])

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(_ZOOM_STEP ** (event.angleDelta().y() / _WHEEL_NOTCH), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._grabbed = event.position()
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
        else:
            self._lasso = [event.position()]

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if self._grabbed is not None:
            self.pan(point - self._grabbed)
            self._grabbed = point
        elif self._lasso:
            if (point - self._lasso[-1]).manhattanLength() >= _LASSO_STEP_PX:
                self._lasso.append(point)
                self.update()
        elif (row := self._row_near(point)) != self._hovered:
            self._hovered = row
            words = "" if row is None else theme.tooltip(*describe(self._catalogue.track(row)))
            QToolTip.showText(event.globalPosition().toPoint(), words, self)
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        outline, self._lasso, self._grabbed = self._outline(), [], None
        self.unsetCursor()
        self.update()
        if not len(outline):
            return
        if np.ptp(outline, axis=0).max() >= QApplication.startDragDistance():
            self._select_within(outline)
        elif (row := self._row_near(event.position())) is not None:
            self.clicked.emit(row)
        else:
            self.lassoed.emit(None)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._row_near(event.position()) is None:
            self._look_at(QRectF(WHOLE))

    def leaveEvent(self, event: object) -> None:
        self._hovered = None
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, centre = Qt.Key(event.key()), QRectF(self.rect()).center()
        if key in _ARROWS:
            self.pan(QPointF(*_ARROWS[key]) * _KEY_STEP_PX)
        elif key in _ZOOM_KEYS:
            about = QPointF(*self.points(self.selected[:1])[0].tolist()) if len(self.selected) == 1 else centre
            self.zoom(_ZOOM_STEP ** _ZOOM_KEYS[key], about)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._select_within(np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * [self.width(), self.height()])
        else:
            super().keyPressEvent(event)


def inside_polygon(points: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """Which points (n, 2) lie within a closed outline (corners, 2), by the even-odd rule."""
    order = points[:, 1].argsort()  # Each edge then meets only the points at its own height.
    x, y = points[order].T
    crossings = np.zeros(len(points), bool)
    for (x0, y0), (x1, y1) in zip(outline.tolist(), np.roll(outline, 1, axis=0).tolist(), strict=True):
        if y0 != y1:
            level = slice(*np.searchsorted(y, sorted([y0, y1])))
            crossings[level] ^= x[level] < x0 + (y[level] - y0) * (x1 - x0) / (y1 - y0)
    inside = np.empty(len(points), bool)
    inside[order] = crossings
    return inside
