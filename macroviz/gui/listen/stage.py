"""The stage: a second window with no controls, for a projector. It shows what is sounding, and moves with the beat."""

import math
import time
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, Qt, QTimer
from PySide6.QtGui import (
    QBrush,
    QColor,
    QGuiApplication,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QRadialGradient,
    QScreen,
)
from PySide6.QtWidgets import QWidget

from macroviz.gui import theme, wording
from macroviz.gui.colors import DARK
from macroviz.gui.controller import Controller
from macroviz.gui.listen.now_words import NowWords, now_words
from macroviz.gui.listen.panels.triangle_map import CORNERS, HEIGHT, color_brush, polygon
from macroviz.gui.listen.stretch import Stretch
from macroviz.model.axis_names import axis_titles
from macroviz.model.legend import rgb
from macroviz.session.history import Moment

_FRAME_MS = 16
_WORDS_EVERY_S = 0.25
_WINDOWED_SIZE = (960, 540)
_TRAIL_S = 8.0
_TRAIL_POINTS = 41
_TRAIL_PIECES = 8
_BEAT_DECAY = 5.0  # Per beat, of the exponential with which its swell dies away.
_BAND_EASING = 0.25
_USUAL_ENERGY = 5.0
_MOST_ENERGY = 10.0
# These lengths are in sides of the triangle.
_DOT = 0.022
_GLOW = 0.3
_BANDS = 0.2
_TRAIL_WIDTH = 0.012


class Stage(QWidget):
    """Black in either theme, as a projector shows nothing there. Only the dot flashes, never the whole screen."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()  # With a parent, it would be minimised along with the controls.
        self.setWindowTitle("Stage – macroviz")
        self.setAccessibleName("Stage")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setCursor(Qt.CursorShape.BlankCursor)
        self._controller = controller
        self.words = NowWords()
        self.swell = 0.0  # 1 on a beat at full energy, and then falling.
        self.trail = np.empty((0, 3))  # Weights as they are shown, up to the dot's. NaN where there was no music.
        self._axes: tuple[str, ...] = ()
        self._stretch = Stretch()
        self._words_due = 0.0
        self._moving = QRect()
        self._backdrop = QPixmap()  # The triangle and the words.
        self._bands = np.zeros(3)
        self.timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer, interval=_FRAME_MS)
        self.timer.timeout.connect(self.frame)

    def open(self, home: QScreen) -> bool:
        """Fills a screen other than `home`, and returns True. With no other, it is an ordinary window."""
        others = [screen for screen in QGuiApplication.screens() if screen is not home]
        if others:
            self.setScreen(others[0])
            self.setGeometry(others[0].geometry())
            self.showFullScreen()
        else:
            self.resize(*_WINDOWED_SIZE)
            self.showNormal()
        return bool(others)

    def frame(self) -> None:
        self._controller.poll()
        if not (session := self._controller.sounding or self._controller.session):
            return
        moment = session.sounding_moment()
        if time.monotonic() >= self._words_due:
            self._words_due = time.monotonic() + _WORDS_EVERY_S
            self._show_words(moment)
        weights = moment.history.smoothed(moment.time_s + np.linspace(-_TRAIL_S, 0, _TRAIL_POINTS))
        self.trail = self._stretch.applied(weights[: 0 if moment.word else None])
        phase = moment.beat_phase if session.playing else None
        loudness = (_USUAL_ENERGY if self.words.energy is None else self.words.energy) / _MOST_ENERGY
        self.swell = 0.0 if phase is None else math.exp(-_BEAT_DECAY * phase) * (0.4 + 0.6 * loudness)
        before, self._moving = self._moving, self._around_trail()
        self.update(before | self._moving)
        bands = np.nan_to_num(moment.record["bands"]) if session.playing and moment.record is not None else 0
        self._bands += _BAND_EASING * (bands - self._bands)
        self.update(self._bands_box.toAlignedRect())

    def _show_words(self, moment: Moment) -> None:
        self._stretch.follow(moment.history if self._controller.settings.stretch_colors else None, moment.time_s)
        # An audience is not told of sources or of doubts.
        words = NowWords() if moment.word else now_words(moment)
        axes = axis_titles(moment.history.legend)
        if (self._lines(words), axes) != (self._lines(self.words), self._axes):
            self.setAccessibleDescription(". ".join(self._lines(words)))
            self._backdrop = QPixmap()
            self.update()
        self.words, self._axes = words, axes

    def _lines(self, words: NowWords) -> tuple[str, str, str]:
        key = wording.key_text(words.key, in_camelot=self._controller.settings.camelot)
        figures = "  ·  ".join(filter(None, [f"{words.bpm:.0f} BPM" if words.bpm else "", key]))
        return "" if words.headline == wording.UNSURE else words.headline, figures, words.title

    @property
    def _side(self) -> float:
        return min(0.84 * self.width(), 0.76 * self.height() / HEIGHT)

    @property
    def _bands_box(self) -> QRectF:
        """In the upper right."""
        margin, side = 0.07 * self.height(), _BANDS * self._side
        return QRectF(self.width() - margin - side, margin, side, side)

    def _points(self, weights: np.ndarray) -> np.ndarray:
        return (weights @ CORNERS - [0.5, HEIGHT / 2]) * self._side + [self.width() / 2, self.height() / 2]

    def _around_trail(self) -> QRect:
        points = self._points(self.trail[np.isfinite(self.trail[:, 0])])
        if not len(points):
            return QRect()
        reach = np.full((len(points), 1), _TRAIL_WIDTH * self._side + 2)
        reach[-1] = _GLOW * self._side + 2
        return polygon(np.vstack([points - reach, points + reach])).boundingRect().toAlignedRect()

    def paintEvent(self, event: QPaintEvent) -> None:
        ratio = self.devicePixelRatioF()
        if self._backdrop.size() != self.size() * ratio:
            self._backdrop = QPixmap(self.size() * ratio)
            self._backdrop.setDevicePixelRatio(ratio)
            self._backdrop.fill("black")
            with QPainter(self._backdrop) as painter:
                self._paint_triangle(painter)
                self._paint_words(painter)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._backdrop)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_bands(painter)
            if len(self.trail):
                self._paint_trail(painter)
            if len(self.trail) and np.isfinite(self.trail[-1, 0]):
                self._paint_dot(painter)

    def _paint_triangle(self, painter: QPainter) -> None:
        corners, pixels = self._points(np.eye(3)), 0.026 * self._side
        colors = color_brush(self._side, corners.min(axis=0), DARK)
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        for opacity, pen, brush in (0.16, QPen(Qt.PenStyle.NoPen), colors), (0.7, QPen(colors, pixels / 6), QBrush()):
            painter.setOpacity(opacity)
            painter.setPen(pen)
            painter.setBrush(brush)
            painter.drawPolygon(polygon(corners))
        painter.setOpacity(1)
        for axis, (name, (x, y)) in enumerate(zip(self._axes, corners.tolist(), strict=False)):
            box = QRectF(x - 10 * pixels, y + (0.6 if axis else -2.2) * pixels, 20 * pixels, 1.6 * pixels)
            theme.draw_text(painter, box, name.upper(), pixels, DARK.muted, theme.CENTER)

    def _paint_bands(self, painter: QPainter) -> None:
        """Low, middle and high, in the colour of the dot."""
        if len(self.trail) and np.isfinite(self.trail[-1, 0]):
            box, color = self._bands_box, _color(self.trail[-1])
            for band, level in enumerate(self._bands.tolist()):
                left = box.x() + 0.37 * band * box.width()
                painter.fillRect(QRectF(left, box.bottom(), 0.26 * box.width(), -level * box.height()), color)

    def _paint_trail(self, painter: QPainter) -> None:
        points, cuts = self._points(self.trail), np.linspace(0, len(self.trail) - 1, _TRAIL_PIECES + 1).astype(int)
        for piece, (first, last) in enumerate(pairwise(cuts), 1):
            if np.isfinite(points[first : last + 1]).all():
                youth, color = piece / _TRAIL_PIECES, _color(self.trail[last])
                color.setAlphaF(0.85 * youth)
                painter.setPen(QPen(color, _TRAIL_WIDTH * self._side * youth, c=Qt.PenCapStyle.FlatCap))
                painter.drawPolyline(polygon(points[first : last + 1]))

    def _paint_dot(self, painter: QPainter) -> None:
        centre, color = QPointF(*self._points(self.trail[-1]).tolist()), _color(self.trail[-1])
        radius = _GLOW * self._side * (0.55 + 0.45 * self.swell)
        glow = QRadialGradient(centre, radius)
        for place, opacity in (0, 0.5 + 0.5 * self.swell), (0.35, 0.14 + 0.3 * self.swell), (1, 0):
            color.setAlphaF(opacity)
            glow.setColorAt(place, color)
        painter.fillRect(QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius), glow)
        radius = _DOT * self._side * (1 + 0.7 * self.swell)
        painter.setPen(QPen(QColor("white"), radius / 7))
        painter.setBrush(_color(self.trail[-1]))
        painter.drawEllipse(centre, radius, radius)

    def _paint_words(self, painter: QPainter) -> None:
        """In the upper left, which the triangle leaves empty."""
        unit, margin = self._side / 100, 0.05 * self.height()
        box = QRectF(margin, margin, self.width() / 2 - margin - 12 * unit, 0)
        looks = (9.5, DARK.text, True), (4.2, DARK.muted, False), (3.6, DARK.text, False)
        for line, (size, color, bold) in zip(self._lines(self.words), looks, strict=True):
            box.setHeight(1.4 * size * unit)
            fit = 0.97 * box.width() / theme.text_width(line, size * unit, bold=bold)
            theme.draw_text(painter, box, line, size * unit * min(max(fit, 0.6), 1), color, bold=bold)
            box.moveTop(box.bottom())

    def showEvent(self, event: object) -> None:
        self.timer.start()

    def hideEvent(self, event: object) -> None:
        self.timer.stop()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.close()
        elif event.key() in (Qt.Key.Key_F, Qt.Key.Key_F11):
            self.mouseDoubleClickEvent(event)

    def mouseDoubleClickEvent(self, event: object) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)


def _color(weights: np.ndarray) -> QColor:
    return QColor(*rgb(weights).tolist())
