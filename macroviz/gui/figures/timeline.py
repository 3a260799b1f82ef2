"""A recording's timeline: its tracks, colours, character, energy, tempo and key over one time axis."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter

from macroviz.gui.figures.page import CENTRE, RIGHT, Page, save_figure
from macroviz.gui.ticks import ticks
from macroviz.gui.wording import label_text
from macroviz.model.axis_names import axis_titles
from macroviz.model.legend import MUSIC, title
from macroviz.outputs.recording import Recording
from macroviz.tracking.hindsight import Hindsight
from macroviz.tracking.readings import Readings

_SIZE = QSize(1008, 620)
_LEFT = 140
_RIGHT = 976
_BINS = 400
_WINDOW_MIDDLE_S = 1.5  # A reading describes the 3 s before its time.
_MOST_TICKS = 9
_DASHES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine, Qt.PenStyle.DashDotLine)  # For grey print.

_NAMES_Y = 66
_STRIP = (80, 112)
_CHARACTER = (150, 320)
_ENERGY = (344, 420)
_TEMPO = (444, 520)
_KEYS_Y = 542
_AXIS_Y = 560


@dataclass(frozen=True)
class _Span:
    start_s: float
    end_s: float

    def x(self, time_s: float | np.ndarray) -> np.ndarray:
        return np.asarray(np.interp(time_s, [self.start_s, self.end_s], [_LEFT, _RIGHT]))


def save_timeline(recording: Recording, path: Path, *, dark: bool = False) -> None:
    """As PNG, SVG or PDF, by the suffix."""
    save_figure(path, _SIZE, partial(_draw, recording), dark=dark)


def _draw(recording: Recording, page: Page) -> None:
    readings, settled = recording.readings, recording.settled()
    times = readings.records["time"]
    span = _Span(max(float(times[0]) - 2 * _WINDOW_MIDDLE_S, 0), float(times[-1])) if len(times) else _Span(0, 1)
    page.text(16, 24, recording.source, size=20, bold=True, room=_RIGHT - 16)
    edges, weights, energy = _binned(readings, span)
    middles = (edges[:-1] + edges[1:]) / 2
    _draw_strip(page, edges, weights)
    to_y = _draw_scale(page, "Weight, %", _CHARACTER, (0, 50, 100))
    _draw_key_to_curves(page, readings)
    for shares, color, dashes in zip(weights.T, _axis_colors(page), _DASHES, strict=False):
        page.line(np.column_stack([middles, to_y(100 * shares)]), color, 2, dashes)
    to_y = _draw_scale(page, "Energy", _ENERGY, (0, 5, 10))
    page.line(np.column_stack([middles, to_y(energy)]), page.colors.energy, 2)
    _draw_tracks(page, settled, span)
    for event in readings.events:
        if event.type == "marker":
            x = float(span.x(event.time))
            page.line([(x, _STRIP[0]), (x, _AXIS_Y)], page.colors.text, 1, Qt.PenStyle.DotLine)
            page.text(x + 4, _CHARACTER[1] + 12, event.text or "", size=13, room=_SIZE.width() - x - 8)
    _draw_clock(page, span, recording.started_at)


def _binned(readings: Readings, span: _Span) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The x of the bins' edges, and each bin's mean weights and energy: NaN where there is no music."""
    records = readings.records[readings.records["state"] == MUSIC]
    count = int(np.clip((span.end_s - span.start_s) * 2, 1, _BINS))
    places = (records["time"] - _WINDOW_MIDDLE_S - span.start_s) / (span.end_s - span.start_s)
    bins = (places * count).astype(int).clip(0, count - 1)
    # No window has its middle in the first or last moments, so those take after the nearest that does.
    unreached = int(np.ceil(count * _WINDOW_MIDDLE_S / (span.end_s - span.start_s)))
    nearest = np.arange(count).clip(min(unreached, (count - 1) // 2), max(count - 1 - unreached, (count - 1) // 2))

    def mean(values: np.ndarray) -> np.ndarray:
        known = np.isfinite(values)
        sums, counts = np.bincount(bins[known], values[known], count), np.bincount(bins[known], minlength=count)
        return (sums / np.where(counts, counts, np.nan))[nearest]

    weights = np.column_stack([mean(shares) for shares in records["weights"].T])
    return np.linspace(_LEFT, _RIGHT, count + 1), weights, mean(records["energy"])


def _draw_strip(page: Page, edges: np.ndarray, weights: np.ndarray) -> None:
    page.text(16, sum(_STRIP) / 2, "Colour")
    page.painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    for x, color, is_music in zip(edges.tolist(), page.tints(weights), weights[:, 0] >= 0, strict=False):
        # Each runs on under the next, so that no viewer shows seams between them.
        box = QRectF(x, _STRIP[0], min(2 * (edges[1] - edges[0]), _RIGHT - x), _STRIP[1] - _STRIP[0])
        page.painter.fillRect(box, color if is_music else QColor(page.colors.raised))
    page.painter.setRenderHint(QPainter.RenderHint.Antialiasing)


def _draw_scale(page: Page, name: str, lane: tuple[int, int], marks: tuple[float, ...]) -> Callable[..., Any]:
    """Returns what turns the lane's values into heights."""
    to_y = partial(np.interp, xp=[marks[0], marks[-1]], fp=lane[::-1])
    page.text(16, sum(lane) / 2, name)
    for tick in marks:
        y = float(to_y(tick))
        page.line([(_LEFT - 4, y), (_RIGHT, y)], page.colors.raised)
        page.text(_LEFT - 8, y, f"{tick:g}", RIGHT, color=page.colors.muted, size=14)
    return to_y


def _axis_colors(page: Page) -> tuple[str, ...]:
    """A model may have a fourth axis."""
    return (*page.colors.axis_colors, page.colors.warning)


def _draw_key_to_curves(page: Page, readings: Readings) -> None:
    x, y = float(_LEFT), _CHARACTER[0] - 18
    for name, color, dashes in zip(axis_titles(readings.legend), _axis_colors(page), _DASHES, strict=False):
        page.line([(x, y), (x + 32, y)], color, 2, dashes)
        page.text(x + 38, y, name, color=color, size=14, room=150)
        x += 60 + min(page.width_of(name, 14), 150)


def _draw_tracks(page: Page, settled: Hindsight, span: _Span) -> None:
    tempi = [track.bpm for track in settled.tracks if track.bpm] or [120.0]
    low, high = 10 * int((min(tempi) - 2) // 10), 10 * int((max(tempi) + 12) // 10)
    to_y = _draw_scale(page, "BPM", _TEMPO, (low, (low + high) / 2, high))
    page.text(16, _NAMES_Y, "Tracks")
    page.text(16, _KEYS_Y, "Key")
    for track in settled.tracks:
        left, right = span.x(np.array([track.start, track.end])).tolist()
        page.line([(left, _NAMES_Y - 10), (left, _STRIP[1])], page.colors.muted)
        page.line([(left, _CHARACTER[0]), (left, _AXIS_Y)], page.colors.raised)
        name = f"{track.number}  {track.title or label_text(track.style or track.genre)}"
        is_narrow = right - left < 60
        page.text(left + 4, _NAMES_Y, str(track.number) if is_narrow else name, size=14, room=right - left - 6)
        if page.width_of(track.key, 14) <= right - left - 6:
            page.text(left + 4, _KEYS_Y, track.key, size=14)
        if track.bpm:
            page.line([(left, to_y(track.bpm)), (right, to_y(track.bpm))], page.colors.text, 2)
            if not is_narrow:
                page.text(left + 4, to_y(track.bpm) - 10, f"{track.bpm:.1f}", size=13)
    for section in settled.sections:
        left, right = span.x(np.array([section.start, section.end])).tolist()
        if section.state != "music" and page.width_of(title(section.state), 13) < right - left:
            page.text((left + right) / 2, sum(_STRIP) / 2, title(section.state), CENTRE, size=13)


def _draw_clock(page: Page, span: _Span, started_at: float | None) -> None:
    page.line([(_LEFT, _AXIS_Y), (_RIGHT, _AXIS_Y)], page.colors.muted, 1.5)
    for time_s, words in ticks(span.start_s, span.end_s, _MOST_TICKS, started_at):
        x = float(span.x(time_s))
        page.line([(x, _AXIS_Y), (x, _AXIS_Y + 6)], page.colors.muted, 1.5)
        page.text(x, _AXIS_Y + 18, words, CENTRE, color=page.colors.muted, size=14)
    unit = "Time of day" if started_at else "Time, h:min:s" if span.end_s >= 3600 else "Time, min:s"
    page.text((_LEFT + _RIGHT) / 2, _AXIS_Y + 42, unit, CENTRE)
