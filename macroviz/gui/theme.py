"""Colours, type and the small drawing routines that every view shares."""

from collections.abc import Sequence
from functools import cache
from html import escape

import numpy as np
from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPalette
from PySide6.QtWidgets import QApplication, QFrame, QLabel, QVBoxLayout, QWidget

from macroviz.model.legend import rgb
from macroviz.text import one_line

BACKGROUND, PANEL, RAISED, OUTLINE = "#0f1115", "#181b22", "#2a3040", "#4a5163"
TEXT, MUTED, ACCENT, WARNING, ALARM = "#e9ebf0", "#9aa1b4", "#41d67c", "#ffc861", "#ff5c5c"
AXIS_COLORS = ("#41d67c", "#5a9cff", "#ff5c5c")
TEXT_PX = 14

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTER = Qt.AlignmentFlag.AlignCenter

_STYLE = f"""
QFrame#panel {{ background: {PANEL}; border-radius: 6px; }}
QLabel#muted {{ color: {MUTED}; }}
QPushButton, QToolButton {{ background: #20242e; border: 1px solid #20242e; border-radius: 5px; padding: 6px 12px; }}
QPushButton:hover, QToolButton:hover {{ background: {RAISED}; }}
QPushButton:focus, QToolButton:focus {{ border-color: {MUTED}; }}
QPushButton:disabled, QToolButton:disabled {{ color: {OUTLINE}; }}
QPushButton#primary {{ background: {ACCENT}; color: {BACKGROUND}; font-weight: bold; }}
QPushButton#small {{ background: none; border-color: {OUTLINE}; padding: 1px 10px; font-size: 12px; }}
QPushButton#small:focus, QPushButton#small:hover {{ border-color: {TEXT}; }}
QToolButton::menu-indicator {{ image: none; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QCheckBox::indicator:unchecked {{ border: 1px solid {MUTED}; border-radius: 2px; }}
QToolButton#icon, QFileDialog QToolButton {{ padding: 6px; }}
QMenuBar {{ background: {BACKGROUND}; color: {MUTED}; padding: 2px 6px 0 6px; }}
QMenuBar::item:selected {{ background: {RAISED}; color: {TEXT}; }}
QMenu {{ background: #242936; border: 1px solid {OUTLINE}; padding: 4px 0; }}
QMenu::item:selected {{ background: #35507f; }}
QToolTip {{ background: #242936; color: {TEXT}; border: 1px solid {OUTLINE}; padding: 4px; }}
QLineEdit, QListWidget {{ border: 1px solid {OUTLINE}; border-radius: 4px; padding: 4px; }}
QTabWidget::pane {{ border: none; }}
QTabBar::tab {{ background: {PANEL}; color: {MUTED}; font-size: 12px; }}
QTabBar::tab {{ padding: 4px 0; margin: 0 8px 4px; border: none; }}
QTabBar::tab:selected {{ color: {TEXT}; border-bottom: 2px solid {MUTED}; }}
QTabBar#switcher {{ background: #20242e; border-radius: 6px; }}
QTabBar#switcher::tab {{ background: none; font-size: {TEXT_PX}px; height: 26px; padding: 0 16px; margin: 2px; }}
QTabBar#switcher::tab {{ border: 1px solid transparent; border-radius: 5px; }}
QTabBar#switcher::tab:selected {{ background: #394056; }}
QTabBar#switcher::tab:selected:focus {{ border-color: {MUTED}; }}
QScrollBar:vertical {{ background: {PANEL}; width: 8px; }}
QScrollBar::handle:vertical {{ background: {OUTLINE}; border-radius: 4px; min-height: 24px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QSlider::groove:horizontal {{ background: {RAISED}; height: 4px; border-radius: 2px; }}
QSlider::handle:horizontal {{ background: {TEXT}; width: 12px; margin: -4px 0; border-radius: 6px; }}
"""


def apply(application: QApplication) -> None:
    role = QPalette.ColorRole
    palette = QPalette(QColor(RAISED), QColor(BACKGROUND))
    colors = {role.Base: PANEL, role.Highlight: "#35507f", role.PlaceholderText: MUTED, role.Link: AXIS_COLORS[1]}
    colors |= dict.fromkeys((role.Text, role.WindowText, role.ButtonText, role.HighlightedText), TEXT)
    for name, color in colors.items():
        palette.setColor(name, QColor(color))
    for name in role.Text, role.WindowText, role.ButtonText:
        palette.setColor(QPalette.ColorGroup.Disabled, name, QColor("#687086"))
    application.setStyle("Fusion")
    application.setPalette(palette)
    application.setFont(font(TEXT_PX))
    application.setStyleSheet(_STYLE)


@cache
def font(pixels: int, *, bold: bool = False) -> QFont:
    chosen = QFont()
    chosen.setPixelSize(max(pixels, 1))
    chosen.setBold(bold)
    return chosen


def tint(weights: Sequence[float] | np.ndarray) -> QColor:
    """The colour of some weights, a little towards white: pure blue is hard to see on a dark ground."""
    if not len(weights) or np.isnan(weights[0]):
        return QColor(MUTED)
    return QColor(*lighten(rgb(weights)).tolist())


def lighten(colors: np.ndarray) -> np.ndarray:
    return (colors * 0.8 + 51).astype(np.uint8)


def draw_text(
    painter: QPainter,
    box: QRectF,
    text: str,
    pixels: float,
    color: str = TEXT,
    align: Qt.AlignmentFlag = LEFT,
    *,
    bold: bool = False,
) -> None:
    """One line, shortened with an ellipsis to fit."""
    painter.setFont(font(round(pixels), bold=bold))
    painter.setPen(color)
    fitted = painter.fontMetrics().elidedText(one_line(text), Qt.TextElideMode.ElideRight, int(box.width()))
    painter.drawText(box, align | Qt.TextFlag.TextDontClip, fitted)


def draw_panel(painter: QPainter, box: QRect, color: str = PANEL) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(color))
    painter.drawRoundedRect(box, 6, 6)


def draw_bar(painter: QPainter, box: QRectF, share: float, color: QColor | str) -> None:
    radius = box.height() / 3
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(RAISED))
    painter.drawRoundedRect(box, radius, radius)
    if share > 0:
        painter.setBrush(QColor(color))
        painter.drawRoundedRect(QRectF(box.x(), box.y(), box.width() * min(share, 1), box.height()), radius, radius)


def draw_share(painter: QPainter, row: QRectF, name: str, share: float | None, color: QColor | str, px: float) -> None:
    """A name, a bar and a percentage."""
    named, figure = row.width() * 0.33, px * 3.2
    draw_text(painter, QRectF(row.x(), row.y(), named - 4, row.height()), name, px)
    bar = QRectF(row.x() + named, row.center().y() - px * 0.45, row.width() - named - figure, px * 0.9)
    draw_bar(painter, bar, share or 0.0, color)
    draw_text(painter, row, "–" if share is None else f"{share:.0%}", px, TEXT, RIGHT)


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
