"""Colours, type and the small drawing routines that every view shares.

The colours change with the theme. Read them while painting, as `theme.TEXT`, and draw a cached picture again when
`theme.colors` is no longer what it was drawn with.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from html import escape
from typing import Any

import numpy as np
from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QApplication, QFrame, QLabel, QVBoxLayout, QWidget

from macroviz.gui.colors import DARK, LIGHT, TEXT_PX, Colors, palette, style_sheet
from macroviz.model.legend import rgb
from macroviz.text import one_line

APPEARANCES = ("system", "light", "dark")

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTER = Qt.AlignmentFlag.AlignCenter

colors: Colors = DARK


def __getattr__(name: str) -> Any:
    """`theme.MUTED` is `theme.colors.muted`, and so on."""
    return getattr(colors, name.lower())


def apply(application: QApplication, appearance: str = "system") -> None:
    """`appearance` is one of APPEARANCES. Where the system states no preference, it is dark."""
    global colors
    is_system_light = application.styleHints().colorScheme() == Qt.ColorScheme.Light
    chosen = {"light": LIGHT, "dark": DARK}.get(appearance, LIGHT if is_system_light else DARK)
    if not application.styleSheet():
        application.setStyle("Fusion")
        application.setFont(font(TEXT_PX))
    elif chosen is colors:
        return
    colors = chosen
    application.setPalette(palette(chosen))
    application.setStyleSheet(style_sheet(chosen))


@cache
def font(pixels: int, *, bold: bool = False) -> QFont:
    chosen = QFont()
    chosen.setPixelSize(max(pixels, 1))
    chosen.setBold(bold)
    return chosen


def tint(weights: Sequence[float] | np.ndarray) -> QColor:
    """The colour of some weights, made easy to see on the theme's ground."""
    if not len(weights) or np.isnan(weights[0]):
        return QColor(colors.muted)
    return QColor(*legible(rgb(weights)).tolist())


def legible(pixels: np.ndarray, on: Colors | None = None) -> np.ndarray:
    """Bytes of red, green and blue (..., 3), moved away from the ground of a theme, or of the one in use."""
    on = on or colors
    return (pixels * on.tint_scale + on.tint_lift).astype(np.uint8)


def draw_text(
    painter: QPainter,
    box: QRectF,
    text: str,
    pixels: float,
    color: str = "",
    align: Qt.AlignmentFlag = LEFT,
    *,
    bold: bool = False,
) -> None:
    """One line, shortened with an ellipsis to fit. It has the colour of text unless another is given."""
    painter.setFont(font(round(pixels), bold=bold))
    painter.setPen(color or colors.text)
    painter.drawText(box, _unclipped(align), _fitted(text, round(pixels), bold, int(box.width())))


@cache
def _unclipped(align: Qt.AlignmentFlag) -> int:
    return int(align | Qt.TextFlag.TextDontClip)


@lru_cache(maxsize=2048)  # Measuring text takes longer than drawing it.
def _fitted(text: str, pixels: int, bold: bool, width: int) -> str:
    return QFontMetrics(font(pixels, bold=bold)).elidedText(one_line(text), Qt.TextElideMode.ElideRight, width)


def draw_empty(painter: QPainter, box: QRectF, words: str, pixels: float) -> None:
    """What a panel says while it has nothing to show."""
    painter.setFont(font(round(pixels)))
    painter.setPen(colors.muted)
    painter.drawText(box.adjusted(pixels, 0, -pixels, 0), CENTER | Qt.TextFlag.TextWordWrap, words)


def draw_panel(painter: QPainter, box: QRect, color: str = "") -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(color or colors.panel))
    painter.drawRoundedRect(box, 6, 6)


def draw_bar(painter: QPainter, box: QRectF, share: float, color: QColor | str) -> None:
    radius = box.height() / 3
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    ground = QColor(colors.muted)
    ground.setAlphaF(0.2)  # So that it also shows on a chosen row.
    painter.setBrush(ground)
    painter.drawRoundedRect(box, radius, radius)
    if share > 0:
        painter.setBrush(QColor(color))
        painter.drawRoundedRect(QRectF(box.x(), box.y(), box.width() * min(share, 1), box.height()), radius, radius)


def draw_share(
    painter: QPainter, row: QRectF, name: str, share: float | None, color: QColor | str, px: float, named: float = 0
) -> None:
    """A name, a bar and a percentage. The name has `named` pixels, or a third of the row."""
    named, figure = named or row.width() * 0.33, px * 3.2
    draw_text(painter, QRectF(row.x(), row.y(), named - 4, row.height()), name, px)
    bar = QRectF(row.x() + named, row.center().y() - px * 0.35, row.width() - named - figure, px * 0.7)
    draw_bar(painter, bar, share or 0.0, color)
    draw_text(painter, row, "–" if share is None else f"{share:.0%}", px, align=RIGHT)


@lru_cache(maxsize=2048)
def text_width(text: str, pixels: float, *, bold: bool = False) -> int:
    return QFontMetrics(font(round(pixels), bold=bold)).horizontalAdvance(text) + 1


def label(text: str = "", *, muted: bool = False, wrap: bool = True) -> QLabel:
    """A label that never takes its text for HTML."""
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setWordWrap(wrap)
    made.setObjectName("muted" if muted else "")
    return made


def panel(*widgets: QWidget) -> QFrame:
    """Widgets one above the other on a rounded ground. The last takes the spare room."""
    frame = QFrame()
    frame.setObjectName("panel")
    column = QVBoxLayout(frame)
    column.setContentsMargins(10, 8, 10, 6)
    for widget in widgets:
        column.addWidget(widget, stretch=int(widget is widgets[-1]))
    return frame


def tooltip(*lines: str) -> str:
    """Tooltips guess whether they are HTML, so they are always given HTML."""
    return "<qt>{}</qt>".format("<br>".join(escape(one_line(line)) for line in lines if line))


def menu_text(text: str) -> str:
    """An ampersand would mark a shortcut key, and a tab start the shortcut column."""
    text = one_line(text)
    return (text if len(text) <= 80 else f"{text[:38]}…{text[-38:]}").replace("&", "&&")
