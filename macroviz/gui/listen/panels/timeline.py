"""The timeline: a colour strip, three curves and their labels, binned to the width of the screen."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import QFrame, QToolTip

from macroviz.gui import theme
from macroviz.gui.listen.panels.timeline_labels import DASHES, ClockAxis, Key, Labels, Lanes
from macroviz.model.axis_names import axis_titles
from macroviz.model.legend import MUSIC, STATES, rgb, title
from macroviz.outputs.text import clock, time_of_day
from macroviz.session.history import NO_READING, Bins, History

_CLOSEST_S = 10.0
_GREYS = np.array([0, 96, 66, 40], np.uint8)  # By state; the labels above say which.


class _Curve(pg.PlotCurveItem):
    """Hairlines side by side: Qt takes far longer over one smooth line that is wider than a pixel."""

    hairlines = 2.0

    def paint(self, painter: QPainter, *options: object) -> None:
        for _ in range(round(self.hairlines * painter.device().devicePixelRatioF())):
            super().paint(painter, *options)
            painter.translate(0, 0.6 / painter.device().devicePixelRatioF())


class Timeline(pg.PlotWidget):
    """The wheel zooms, a drag pans, and a right click shows everything. The view's y is in pixels from the top."""

    chosen = Signal(float)

    def __init__(self) -> None:
        self._clock, self._key = ClockAxis(), Key()
        super().__init__(background=theme.PANEL, enableMenu=False, axisItems={"bottom": self._clock, "left": self._key})
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAccessibleName("Timeline")
        self._history: History | None = None
        self._started_at: float | None = None
        self._length_s = self._position_s = 0.0
        self._drawn: tuple = ()
        self._whole = True
        self._strip, self._labels = pg.ImageItem(axisOrder="row-major"), Labels()
        self._curves = [_Curve(antialias=True, connect="finite") for _ in DASHES]
        self._playhead = pg.InfiniteLine(pos=-1e6, pen=pg.mkPen("white", width=2))
        self.box: pg.ViewBox = self.plotItem.vb
        self.box.setMouseEnabled(y=False)
        self.box.disableAutoRange()
        self.box.invertY()
        self.plotItem.hideButtons()
        self.plotItem.layout.setContentsMargins(0, 0, 8, 0)
        for item in self._strip, *self._curves, self._labels, self._playhead:
            self.box.addItem(item, ignoreBounds=True)
        self.box.sigXRangeChanged.connect(self._redraw)
        self.box.sigResized.connect(self._redraw)
        self.box.sigRangeChangedManually.connect(self._note_zoom)
        self.scene().sigMouseClicked.connect(self._clicked)

    @property
    def span(self) -> tuple[float, float]:
        start_s, end_s = self.box.viewRange()[0]
        return start_s, end_s

    def show_history(self, history: History, length_s: float, started_at: float | None) -> None:
        """Cheap when nothing has changed by as much as a pixel."""
        if history is not self._history:
            self._history, self._whole, self._length_s = history, True, 0.0
            self._key.show_axes(axis_titles(history.legend))
        self._started_at = started_at
        self._clock.show_start(started_at)
        if (length_s := max(length_s, 1.0)) != self._length_s:
            self._length_s = length_s
            self.box.setLimits(xMin=0, xMax=length_s, minXRange=min(_CLOSEST_S, length_s))
            if self._whole:
                self.show_whole()
        self._redraw()

    def show_position(self, time_s: float) -> None:
        """Turns the page when the playhead leaves it, unless the user had scrolled away from the playhead."""
        start_s, end_s = self.span
        if start_s <= self._position_s <= end_s and not start_s <= time_s <= end_s:
            self.reveal(time_s)
        self._position_s = time_s
        if abs(time_s - self._playhead.value()) >= self._pixel_s():
            self._playhead.setValue(time_s)

    def reveal(self, time_s: float) -> None:
        start_s, end_s = self.span
        if not start_s <= time_s <= end_s:
            self.box.translateBy(x=time_s - start_s - 0.1 * (end_s - start_s))

    def zoom(self, factor: float) -> None:
        start_s, end_s = self.span
        self.box.scaleBy(x=1 / factor, center=(min(max(self._position_s, start_s), end_s), 0))
        self._note_zoom()

    def show_whole(self) -> None:
        self._whole = True
        self.box.setXRange(0, self._length_s, padding=0)

    def describe(self, time_s: float) -> list[str]:
        """What hovering says."""
        when = clock(time_s) + (f" · {time_of_day(self._started_at + time_s)}" if self._started_at else "")
        if not self._history or (record := self._history.record_at(time_s)) is None:
            return [when, "No reading"]
        section = self._history.section_at(time_s)
        lines = [when, title(section.label if section else STATES[record["state"]])]
        if record["state"] == MUSIC:
            lines[1] += f" · {record['bpm']:.0f} BPM" if record["bpm"] > 0 else ""
            shares = zip(axis_titles(self._history.legend), record["weights"], strict=True)
            lines += [f"{name} {weight:.0%}" for name, weight in shares]
        return [*lines, self._history.title_at(time_s)]

    def _pixel_s(self) -> float:
        start_s, end_s = self.span
        return (end_s - start_s) / max(self.box.width(), 1)

    def _note_zoom(self) -> None:
        start_s, end_s = self.span
        self._whole = end_s - start_s >= 0.999 * self._length_s

    def _redraw(self) -> None:
        history, (start_s, end_s) = self._history, self.span
        width, height = self.box.width(), self.box.height()
        if not history or width < 10 or height < 10:
            return
        filled = int(min(history.end_s, end_s) / self._pixel_s())
        state = (
            history,
            start_s,
            end_s,
            width,
            height,
            filled,
            len(history.events),
            history.edits,
            len(history.sections),
        )
        if state == self._drawn:
            return
        self._drawn = state
        lanes = Lanes(height, has_titles=bool(history.titles))
        self.box.setYRange(0, height, padding=0)
        self._playhead.setSpan(lanes.strip_top / height, 1)
        self._key.show_lanes(lanes)
        self._clock.show_lanes(lanes)
        self._labels.show_span(history, start_s, end_s, width, lanes)
        for item in self._strip, *self._curves:
            item.setVisible(len(history.times) > 0)
        if len(history.times):
            self._draw_bins(history.binned(start_s, end_s, int(width / 1.5)), lanes)

    def _draw_bins(self, bins: Bins, lanes: Lanes) -> None:
        pixels = np.empty((1, len(bins.states), 4), np.uint8)
        pixels[0, :, :3] = np.where((bins.states == MUSIC)[:, None], rgb(bins.weights), _GREYS[bins.states, None])
        pixels[0, :, 3] = np.where(bins.states == NO_READING, 0, 225)
        self._strip.setImage(pixels, autoLevels=False)
        self._strip.setRect(QRectF(bins.start_s, lanes.strip_top, len(bins.states) * bins.width_s, lanes.strip_height))
        times = bins.start_s + (np.arange(len(bins.states)) + 0.5) * bins.width_s
        for curve, weights, color, dashes in zip(self._curves, bins.weights.T, theme.AXIS_COLORS, DASHES, strict=True):
            heights = lanes.curves_top + (1 - weights) * lanes.curves_height
            curve.hairlines = lanes.text_px / 6
            curve.setData(times, heights, pen=pg.mkPen(color, style=dashes), connect="finite")

    def _time_under(self, point: QPoint) -> float | None:
        place = self.mapToScene(point)
        return self.box.mapSceneToView(place).x() if place.x() >= self.box.sceneBoundingRect().left() else None

    def _clicked(self, click: "pg.GraphicsScene.mouseEvents.MouseClickEvent") -> None:
        time_s = self._time_under(self.mapFromScene(click.scenePos()))
        if click.button() == Qt.MouseButton.RightButton:
            self.show_whole()
        elif time_s is not None:
            self.chosen.emit(min(time_s, self._length_s))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        time_s = self._time_under(event.position().toPoint())
        text = "" if time_s is None or event.buttons() else theme.tooltip(*self.describe(time_s))
        QToolTip.showText(event.globalPosition().toPoint(), text, self)

    def viewportEvent(self, event: QEvent) -> bool:
        # The scene has no tooltip of its own, and would answer by hiding ours.
        return event.type() == QEvent.Type.ToolTip or super().viewportEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        QToolTip.hideText()
