"""The words on and around the timeline: sections, titles, gaps, markers, the clock and the key to the curves."""

from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFontMetrics, QPainter, QPen, QPicture

from macroviz.gui import theme
from macroviz.model.legend import title
from macroviz.outputs.summary import time_shares
from macroviz.outputs.text import clock, time_of_day
from macroviz.session.history import History
from macroviz.tracking.sections import Section

DASHES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine)
_TICKS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200, 86400)
_NARROWEST_LABEL_PX = 34


@dataclass(frozen=True)
class Lanes:
    """From the top, in pixels: section names, the strip, titles if there are any, and the curves."""

    height: float
    has_titles: bool

    @property
    def text_px(self) -> int:
        return round(min(max(self.height / 11, 12), 26))

    @property
    def strip_top(self) -> float:
        return 1.6 * self.text_px

    @property
    def strip_height(self) -> float:
        return 0.17 * self.height

    @property
    def curves_top(self) -> float:
        return self.strip_top + self.strip_height + (1.5 if self.has_titles else 0.4) * self.text_px

    @property
    def curves_height(self) -> float:
        return self.height - self.curves_top - 2


def named_runs(sections: list[Section], least_s: float) -> list[tuple[float, float, str]]:
    """Start, end and label. Sections too short to be named are named together, after what they mostly are."""
    groups: list[list[Section]] = []
    for section in sections:
        group = groups[-1] if groups else []
        has_room = group and group[-1].end == section.start and group[-1].end - group[0].start < least_s
        if has_room and section.end - section.start < least_s:
            group.append(section)
        else:
            groups.append([section])
    runs: list[tuple[float, float, str]] = []
    for group in groups:
        start_s, end_s, label = group[0].start, group[-1].end, next(iter(time_shares(group)))
        joined = runs and runs[-1][1] == start_s
        if joined and (runs[-1][2] == label or (end_s - start_s < least_s and group is not groups[-1])):
            start_s, _, label = runs.pop()
        runs.append((start_s, end_s, label))
    return runs


class Labels(pg.GraphicsObject):
    """Recorded in pixels when the view changes, and replayed for each repaint."""

    def __init__(self) -> None:
        super().__init__()
        self._picture, self._bounds, self._pixel_s = QPicture(), QRectF(), 1.0

    def show_span(self, history: History, start_s: float, end_s: float, width: float, lanes: Lanes) -> None:
        self.prepareGeometryChange()
        self._bounds, self._pixel_s = QRectF(start_s, 0, end_s - start_s, lanes.height), (end_s - start_s) / width
        self._picture = QPicture()
        with QPainter(self._picture) as painter:
            self._draw_sections(painter, history, lanes)
            self._draw_titles(painter, history, lanes)
            self._draw_markers(painter, history, lanes)
        self.update()

    def boundingRect(self) -> QRectF:
        return self._bounds

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.translate(self._bounds.x(), 0)
        painter.scale(self._pixel_s, 1)
        painter.drawPicture(0, 0, self._picture)

    def _box(self, start_s: float, end_s: float, top: float, height: float) -> QRectF:
        """The part of a stretch that is in view. Its width is negative if none is."""
        start_s, end_s = max(start_s, self._bounds.left()), min(end_s, self._bounds.right())
        return QRectF((start_s - self._bounds.x()) / self._pixel_s, top, (end_s - start_s) / self._pixel_s, height)

    def _draw_sections(self, painter: QPainter, history: History, lanes: Lanes) -> None:
        sections = history.sections
        runs = named_runs(sections, _NARROWEST_LABEL_PX * lanes.text_px / 12 * self._pixel_s)
        for start_s, end_s, label in runs:
            # The newest may use the room that is still empty.
            box = self._box(start_s, np.inf if end_s == sections[-1].end else end_s, 0, lanes.strip_top)
            self._draw_name(painter, box, title(label), lanes.text_px, theme.TEXT)
        for before, after in pairwise(sections):
            if after.start > before.end:
                box = self._box(before.end, after.start, lanes.strip_top, lanes.height - lanes.strip_top)
                if box.width() > 0:
                    painter.fillRect(box, QBrush(QColor(theme.OUTLINE), Qt.BrushStyle.BDiagPattern))
                    box = self._box(before.end, after.start, 0, lanes.strip_top)
                    self._draw_name(painter, box, "Gap", lanes.text_px, theme.MUTED)

    def _draw_titles(self, painter: QPainter, history: History, lanes: Lanes) -> None:
        top, least_s = lanes.strip_top + lanes.strip_height, _NARROWEST_LABEL_PX * self._pixel_s
        for event, (start_s, end_s) in zip(
            history.titles, pairwise([*(event.time for event in history.titles), np.inf]), strict=True
        ):
            if end_s - start_s >= least_s:
                box = self._box(start_s, end_s, top, lanes.curves_top - top)
                self._draw_name(painter, box, event.text or "", lanes.text_px - 1, theme.MUTED)

    def _draw_markers(self, painter: QPainter, history: History, lanes: Lanes) -> None:
        for event in history.events:
            if event.type == "marker" and self._bounds.left() <= event.time <= self._bounds.right():
                x = self._box(event.time, event.time, 0, 0).x()
                painter.setPen(QColor(theme.WARNING))
                painter.drawLine(QLineF(x, lanes.strip_top, x, lanes.height))
                flag = QRectF(x, lanes.curves_top, 0.7 * lanes.text_px, 0.55 * lanes.text_px)
                painter.fillRect(flag, theme.WARNING)

    @staticmethod
    def _draw_name(painter: QPainter, box: QRectF, name: str, pixels: int, color: str) -> None:
        if box.width() >= _NARROWEST_LABEL_PX:
            painter.setPen(QColor(theme.OUTLINE))
            painter.drawLine(QLineF(box.x(), box.y() + 3, box.x(), box.bottom()))
            theme.draw_text(painter, box.adjusted(4, 0, -2, 0), name, pixels, color)


class ClockAxis(pg.AxisItem):
    """Time from the start, or the time of day for what was heard live."""

    def __init__(self) -> None:
        super().__init__("bottom", pen=theme.OUTLINE, textPen=theme.MUTED, maxTickLength=4)
        self.started_at: float | None = None
        self._text_px = 0

    def show_start(self, started_at: float | None) -> None:
        if started_at != self.started_at:
            self.started_at, self.picture = started_at, None
            self.update()

    def show_lanes(self, lanes: Lanes) -> None:
        if lanes.text_px != self._text_px:
            self._text_px = lanes.text_px
            self.setTickFont(theme.font(lanes.text_px - 1))

    def tickValues(self, start_s: float, end_s: float, width: float) -> list[tuple[float, list[float]]]:
        least_s = (end_s - start_s) * 8 * self._text_px / max(width, 1)
        step_s = next((step for step in _TICKS_S if step >= least_s), least_s)
        offset_s = 0.0
        if self.started_at:
            began = datetime.fromtimestamp(self.started_at)
            offset_s = (began - began.replace(hour=0, minute=0, second=0, microsecond=0)).total_seconds()
        ticks = np.arange(np.ceil((start_s + offset_s) / step_s), (end_s + offset_s) / step_s) * step_s - offset_s
        return [(step_s, ticks.tolist())]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if not self.started_at:
            return [clock(value) for value in values]
        return [time_of_day(round(self.started_at + value))[: 5 if spacing >= 60 else 8] for value in values]


class Key(pg.AxisItem):
    """In place of a y axis: which line is which, by its dashes as well as its colour."""

    def __init__(self) -> None:
        super().__init__("left")
        self._axes: tuple[str, ...] = ()
        self._lanes = Lanes(100, has_titles=False)

    def show_axes(self, axes: tuple[str, ...]) -> None:
        self._axes = axes
        self.update()

    def show_lanes(self, lanes: Lanes) -> None:
        self._lanes = lanes
        pixels, metrics = lanes.text_px, QFontMetrics(theme.font(round(lanes.text_px - 1)))
        needed = max(map(metrics.horizontalAdvance, self._axes), default=0) + 2.7 * pixels
        if self.fixedWidth != (width := min(max(needed, 7.5 * pixels), 13 * pixels)):
            self.setWidth(width)

    def paint(self, painter: QPainter, *_: object) -> None:
        pixels = self._lanes.text_px
        step = min(1.7 * pixels, self._lanes.height / 4)
        for row, (axis, color, dashes) in enumerate(zip(self._axes, theme.AXIS_COLORS, DASHES, strict=False)):
            box = QRectF(2.2 * pixels, self._lanes.height - (3 - row) * step, self.width() - 2.3 * pixels, step)
            painter.setPen(QPen(QColor(color), pixels / 8, dashes, Qt.PenCapStyle.FlatCap))
            painter.drawLine(QLineF(2, box.center().y(), box.x() - 5, box.center().y()))
            theme.draw_text(painter, box, axis, pixels - 1, theme.MUTED)
