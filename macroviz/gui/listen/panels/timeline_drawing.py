"""Drawing the timeline: tracks and their colours, character, energy, tempo and key, over one clock."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPen

from macroviz.gui import theme, wording
from macroviz.gui.listen.panels.summary import overlapping, shares_of
from macroviz.gui.listen.panels.timeline_layout import TimelineLayout
from macroviz.gui.listen.panels.triangle_map import polygon
from macroviz.gui.ticks import ticks
from macroviz.model.axis_names import axis_titles
from macroviz.model.legend import MUSIC, rgb
from macroviz.session.history import NO_READING, Bins, History
from macroviz.tracking.hindsight import Section

# So that the curves differ in more than colour: lengths of line and gap, in heights of the text.
_DASHES = ((), (0.5, 0.25), (0.15, 0.2))
_STATE_OPACITIES = np.array([235, 130, 85, 40], np.uint8)  # Of music in its colours, and of the other states in grey.
_PIXELS_PER_BIN = 2
_MOST_ENERGY = 10
_TEMPO_STEP_BPM = 5
# These lengths are in heights of the text.
_NARROWEST_NAME = 3.0
_NARROWEST_TRACK = 1.5
_TICK_SPACING = 8.0


def named_runs(sections: Sequence[Section], least_s: float) -> list[tuple[float, float, str]]:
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
        start_s, end_s = group[0].start, group[-1].end
        label = next(iter(shares_of(group, start_s, end_s)))
        joined = runs and runs[-1][1] == start_s
        if joined and (runs[-1][2] == label or (end_s - start_s < least_s and group is not groups[-1])):
            start_s, _, label = runs.pop()
        runs.append((start_s, end_s, label))
    return runs


@dataclass
class TimelineDrawing:
    painter: QPainter
    layout: TimelineLayout
    history: History
    started_at: float | None
    in_camelot: bool

    def __post_init__(self) -> None:
        layout, settled = self.layout, self.history.settled
        self._pixels = layout.text_px
        self._tracks = overlapping(settled.tracks, layout.start_s, layout.end_s)
        self._sections = overlapping(settled.sections, layout.start_s, layout.end_s)
        usual_s = median([track.end - track.start for track in self._tracks] or [0])
        has_room = usual_s >= _NARROWEST_TRACK * self._pixels * layout.pixel_s
        self._tells_tracks_apart = self.history.has_tracks and has_room

    def draw(self) -> None:
        layout = self.layout
        for name, lane in layout.lanes.items():
            self._draw_lane_name(name, lane)
        self._draw_clock()
        if not len(self.history.times):
            return
        bins = self.history.binned(layout.start_s, layout.end_s, max(int(layout.plot.width() / _PIXELS_PER_BIN), 1))
        self._draw_gaps()
        self._draw_track_starts()
        for name, lane in layout.lanes.items():
            getattr(self, f"_draw_{name}")(lane, bins)
        self._draw_markers()

    def _draw_lane_name(self, name: str, lane: QRectF) -> None:
        pixels, box = self._pixels, QRectF(2, lane.y(), lane.x() - 6, lane.height())
        if name != "character":
            self._write(box, name.capitalize(), theme.MUTED)
            return
        step = min(1.4 * pixels, lane.height() / 3)
        size = min(pixels - 1, step)
        for row, axis in enumerate(axis_titles(self.history.legend)):
            y = lane.center().y() + (row - 1) * step
            self.painter.setPen(self._axis_pen(row, pixels / 7))
            self.painter.drawLine(QLineF(2, y, 1.5 * pixels, y))
            words = QRectF(1.9 * pixels, y - step / 2, lane.x() - 2.1 * pixels, step)
            theme.draw_text(self.painter, words, axis, size, theme.MUTED)

    def _draw_clock(self) -> None:
        layout, plot, pixels = self.layout, self.layout.plot, self._pixels
        for time_s, words in ticks(
            layout.start_s, layout.end_s, plot.width() / _TICK_SPACING / pixels, self.started_at
        ):
            x = layout.x(time_s)
            self._rule(x, plot.bottom() - 3, x, plot.bottom() + 1, theme.MUTED)
            box = QRectF(x - _TICK_SPACING * pixels / 2, plot.bottom() + 1, _TICK_SPACING * pixels, 1.3 * pixels)
            self._write(box, words, theme.MUTED, theme.CENTER)

    def _draw_gaps(self) -> None:
        layout = self.layout
        for before, after in pairwise(self.history.sections):
            if after.start > max(before.end, layout.start_s) and before.end < layout.end_s:
                box = layout.box(before.end, after.start, layout.plot)
                self._write_if_room(QRectF(box.x(), 0, box.width(), layout.names_height), "Gap", theme.MUTED)
                box.setTop(layout.names_height)
                self.painter.fillRect(box, QBrush(QColor(theme.OUTLINE), Qt.BrushStyle.BDiagPattern))

    def _draw_track_starts(self) -> None:
        for track in self._tracks if self._tells_tracks_apart else ():
            if track.start > self.layout.start_s:
                x = self.layout.x(track.start)
                self._rule(x, 2, x, self.layout.plot.bottom(), theme.OUTLINE)

    def _draw_tracks(self, lane: QRectF, bins: Bins) -> None:
        layout = self.layout
        names = QRectF(lane.x(), lane.y(), lane.width(), layout.names_height)
        strip = lane.adjusted(0, names.height(), 0, 0)
        self._draw_strip(strip, bins)
        if not self._tells_tracks_apart:
            for start_s, end_s, label in named_runs(
                self._sections, 2 * _NARROWEST_NAME * self._pixels * layout.pixel_s
            ):
                self._draw_name(start_s, end_s, names, wording.label_text(label), theme.TEXT)
            return
        shade = QColor(theme.PANEL)
        shade.setAlphaF(0.45)
        for track in self._tracks:
            name = track.title or wording.label_text(wording.label_of(track))
            if not self._draw_name(track.start, track.end, names, f"{track.number}  {name}", theme.TEXT):
                self._write_if_room(layout.box(track.start, track.end, names), str(track.number), theme.TEXT)
            half_s = max(track.blend, 2 * layout.pixel_s) / 2
            if (
                blend := layout.box(track.start - half_s, track.start + half_s, strip)
            ).width() > 0 and track.number > 1:
                self.painter.fillRect(blend, shade)
        for section in self._sections:
            if section.state != "music" and not self.history.settled.track_at((section.start + section.end) / 2):
                self._draw_name(section.start, section.end, names, wording.label_text(section.state), theme.MUTED)

    def _draw_strip(self, strip: QRectF, bins: Bins) -> None:
        pixels = np.empty((len(bins.states), 4), np.uint8)
        grey = QColor(theme.MUTED).getRgb()[:3]  # type: ignore[index]
        pixels[:, :3] = np.where((bins.states == MUSIC)[:, None], rgb(bins.weights), grey)
        pixels[:, 3] = np.where(bins.states == NO_READING, 0, _STATE_OPACITIES[bins.states])
        in_view = (self.layout.start_s - bins.start_s, self.layout.end_s - self.layout.start_s)
        left, width = (seconds / bins.width_s for seconds in in_view)
        image = QImage(pixels.data, len(pixels), 1, QImage.Format.Format_RGBA8888)
        self.painter.drawImage(strip, image, QRectF(left, 0, width, 1))

    def _draw_character(self, lane: QRectF, bins: Bins) -> None:
        self._draw_scale(lane, "0", "100%")
        for axis, shares in enumerate(bins.weights.T):
            self._draw_curve(lane, bins, shares, self._axis_pen(axis, 0))

    def _axis_pen(self, axis: int, width: float) -> QPen:
        pen = QPen(QColor(theme.AXIS_COLORS[axis]), width, c=Qt.PenCapStyle.FlatCap)
        if _DASHES[axis]:
            pen.setDashPattern([length * self._pixels / (width or 1) for length in _DASHES[axis]])
        return pen

    def _draw_energy(self, lane: QRectF, bins: Bins) -> None:
        self._draw_scale(lane, "0", str(_MOST_ENERGY))
        self._draw_curve(lane, bins, bins.energy / _MOST_ENERGY, QPen(QColor(theme.ENERGY), 0))

    def _draw_tempo(self, lane: QRectF, _: Bins) -> None:
        timed = [(track, track.bpm) for track in self._tracks if track.bpm]
        if not timed:
            return
        low = int((min(bpm for _, bpm in timed) - 1) // _TEMPO_STEP_BPM * _TEMPO_STEP_BPM)
        high = int((max(bpm for _, bpm in timed) + 1) // _TEMPO_STEP_BPM + 1) * _TEMPO_STEP_BPM
        self._draw_scale(lane, str(low), str(high))
        for track, bpm in timed:
            box = self.layout.box(track.start, track.end, lane)
            y = round(lane.bottom() - (bpm - low) / (high - low) * lane.height())
            words = QRectF(box.x(), 0, box.width(), 1.1 * self._pixels)
            words.moveTop(min(max(y - words.height() / 2, lane.y()), lane.bottom() - words.height()))
            if self._write_if_room(words, f"{bpm:.0f}", theme.MUTED):
                box.setLeft(box.x() + theme.text_width(f"{bpm:.0f}", self._pixels) + 7)
            self.painter.fillRect(QRectF(box.x(), y - 1, max(box.width(), 1), self._pixels / 7), theme.TEXT)

    def _draw_key(self, lane: QRectF, _: Bins) -> None:
        for track in self._tracks if self._tells_tracks_apart else ():
            self._write_if_room(
                self.layout.box(track.start, track.end, lane), wording.key_text(track.key, in_camelot=self.in_camelot)
            )

    def _draw_markers(self) -> None:
        layout, pixels = self.layout, self._pixels
        for event in self.history.between(layout.start_s - 0.01, layout.end_s).events:
            if event.type == "marker":
                x, top = layout.x(event.time), layout.names_height
                self._rule(x, top, x, layout.plot.bottom(), theme.WARNING)
                self.painter.fillRect(QRectF(x, top, 0.7 * pixels, 0.55 * pixels), theme.WARNING)

    def _draw_curve(self, lane: QRectF, bins: Bins, shares: np.ndarray, pen: QPen) -> None:
        """`shares` run from 0 at the bottom to 1, and are NaN where the curve breaks."""
        painter, layout = self.painter, self.layout
        xs = layout.x(bins.start_s) + (np.arange(len(shares)) + 0.5) * bins.width_s / layout.pixel_s
        points = np.column_stack([xs, lane.bottom() - shares * lane.height()])
        edges = np.flatnonzero(np.diff(np.isfinite(shares), prepend=False, append=False)).reshape(-1, 2)
        lines = [polygon(points[first:stop]) for first, stop in edges.tolist()]
        ratio = painter.device().devicePixelRatioF()
        painter.save()
        painter.setClipRect(layout.plot)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(pen)
        # Hairlines side by side: Qt takes far longer over one smooth line that is wider than a pixel.
        for _ in range(round(self._pixels / 6 * ratio)):
            for line in lines:
                painter.drawPolyline(line)
            painter.translate(0.3 / ratio, -0.6 / ratio)
        painter.restore()

    def _draw_scale(self, lane: QRectF, bottom: str, top: str) -> None:
        size = self._pixels - 2
        box = QRectF(lane.right() + 5, lane.y(), self.layout.width - lane.right() - 5, lane.height())
        self._rule(lane.x(), lane.bottom(), lane.right() + 3, lane.bottom(), theme.RAISED)
        if lane.height() < 1.9 * size:
            words = f"{bottom}–{top}"
            fit = 0.95 * box.width() / theme.text_width(words, size)
            theme.draw_text(self.painter, box, words, int(size * min(fit, 1)), theme.MUTED)
            return
        theme.draw_text(self.painter, QRectF(box.x(), box.y(), box.width(), size), top, size, theme.MUTED)
        theme.draw_text(
            self.painter, QRectF(box.x(), box.bottom() - size, box.width(), size), bottom, size, theme.MUTED
        )

    def _draw_name(self, start_s: float, end_s: float, line: QRectF, name: str, color: str) -> bool:
        """Returns whether there was room. The newest may use the part of the line that is still empty."""
        box = self.layout.box(start_s, np.inf if end_s == self.history.sections[-1].end else end_s, line)
        if box.width() < min(_NARROWEST_NAME * 1.5 * self._pixels, theme.text_width(name, self._pixels) + 6):
            return False
        self._rule(box.x(), box.y() + 2, box.x(), box.bottom(), theme.OUTLINE)
        self._write(box.adjusted(4, 0, -2, 0), name, color)
        return True

    def _write_if_room(self, box: QRectF, words: str, color: str = "") -> bool:
        has_room = box.width() > len(words) and box.width() >= theme.text_width(words, self._pixels) + 6
        if has_room:
            self._write(box.adjusted(4, 0, 0, 0), words, color)
        return has_room

    def _write(self, box: QRectF, words: str, color: str, align: Qt.AlignmentFlag = theme.LEFT) -> None:
        theme.draw_text(self.painter, box, words, self._pixels, color, align)

    def _rule(self, x1: float, y1: float, x2: float, y2: float, color: str) -> None:
        self.painter.setPen(QColor(color))
        self.painter.drawLine(QPointF(x1, y1), QPointF(x2, y2))
