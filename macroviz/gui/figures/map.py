"""A collection as a ternary plot."""

from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from macroviz.gui.figures.page import CENTRE, LEFT, PNG_PER_INCH, RIGHT, UNITS_PER_INCH, Page, save_figure
from macroviz.gui.library.dots import dot_radius
from macroviz.gui.library.wording import count_tracks
from macroviz.gui.listen.panels.triangle_map import CORNERS
from macroviz.model.axis_names import axis_titles
from macroviz.model.legend import Legend

_SIZE = QSize(864, 780)
_SIDE = 700
_ORIGIN = np.array([82, 70])
_TICKS = (0.2, 0.4, 0.6, 0.8)
_TICK_LENGTH = 10
_MOST_SHAPES = 10_000  # More dots go in as one picture, or viewers would take minutes over the file.
_DOT_OPACITY = 0.65


def save_map(legend: Legend, weights: np.ndarray, path: Path, *, route: np.ndarray, dark: bool = False) -> None:
    """A dot for each row of `weights` (tracks, 3), and a numbered line through those of `route`."""
    save_figure(path, _SIZE, partial(_draw, legend, weights, route), dark=dark)


def _points(weights: object) -> np.ndarray:
    return np.asarray(weights) @ CORNERS * _SIDE + _ORIGIN


def _draw(legend: Legend, weights: np.ndarray, route: np.ndarray, page: Page) -> None:
    _draw_scales(page, legend)
    if len(weights) <= _MOST_SHAPES:
        _draw_dots(page, weights)
    else:
        picture = QImage(_SIZE * (PNG_PER_INCH / UNITS_PER_INCH), QImage.Format.Format_ARGB32_Premultiplied)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(PNG_PER_INCH / UNITS_PER_INCH, PNG_PER_INCH / UNITS_PER_INCH)
            _draw_dots(Page(painter, page.colors), weights)
        page.painter.drawImage(QRectF(0, 0, _SIZE.width(), _SIZE.height()), picture)
    page.line(_points(route), page.colors.text, 1.5)
    for number, (x, y) in reversed(list(enumerate(_points(route).tolist(), 1))):
        page.painter.setPen(QPen(QColor(page.colors.text), 1.2))
        page.painter.setBrush(QColor(page.colors.panel))
        page.painter.drawEllipse(QPointF(x, y), 10, 10)
        page.text(x, y, str(number), CENTRE, size=12)
    page.text(16, 24, count_tracks(len(weights)), color=page.colors.muted)
    page.text(_SIZE.width() - 16, 24, "Mean weight of each axis, %", RIGHT, color=page.colors.muted)


def _draw_scales(page: Page, legend: Legend) -> None:
    """Each axis is read along the side that leads to its corner, where its ticks prolong its own grid lines."""
    for axis, (name, color) in enumerate(zip(axis_titles(legend), page.colors.axis_colors, strict=False)):
        for share in _TICKS:
            start, end = _points(np.roll([[share, 0, 1 - share], [share, 1 - share, 0]], axis, axis=1))
            outwards = (start - end) / np.linalg.norm(start - end)
            page.line([start, end], page.colors.raised)
            page.line([start, start + _TICK_LENGTH * outwards], color, 1.5)
            x, y = start + 2.6 * _TICK_LENGTH * outwards
            page.text(x, y, f"{100 * share:.0f}", CENTRE, color=color)
        x, y = _points(np.eye(3)[axis]) + [(0, -24), (60, 56), (-60, 56)][axis]
        page.text(x, y, name, (CENTRE, RIGHT, LEFT)[axis], color=color, size=20, bold=True, room=_SIDE / 2)
    page.line(_points(np.eye(3)[[0, 1, 2, 0]]), page.colors.muted, 1.5)


def _draw_dots(page: Page, weights: np.ndarray) -> None:
    radius = 1.4 * dot_radius(len(weights))
    page.painter.setPen(Qt.PenStyle.NoPen)
    for (x, y), color in zip(_points(weights).tolist(), page.tints(weights), strict=True):
        color.setAlphaF(_DOT_OPACITY)
        page.painter.setBrush(color)
        page.painter.drawEllipse(QPointF(x, y), radius, radius)
