"""The panel that says what is playing now: track, style, tempo, key, energy and the three weights."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from macroviz.gui import theme, wording
from macroviz.gui.listen.now_words import BLENDING, NowWords, now_words
from macroviz.model.axis_names import axis_titles
from macroviz.session.history import Moment
from macroviz.tracking.key_names import camelot

# The panel is laid out at this size, then scaled. Each part is its top and its height.
WIDTH = 366
HEIGHT = 232
_BRIEF_HEIGHT = 92
_MARGIN = 16
_WORDS = (8, 94)
_FIGURES = (108, 60)
_SHARES = (178, 46)
_BEAT_LIT = 0.3  # The share of a beat for which its light is on.


class BeatLight(QWidget):
    """A widget of its own, so that a beat repaints only these few pixels."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Beat")
        self.is_lit: bool | None = None  # None while there is no beat.

    def show_phase(self, phase: float | None) -> None:
        is_lit = None if phase is None else phase < _BEAT_LIT
        if is_lit != self.is_lit:
            self.is_lit = is_lit
            self.update()

    def paintEvent(self, event: object) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.PANEL)
            if self.is_lit is not None:
                radius = self.width() * (0.46 if self.is_lit else 0.25)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(theme.ACCENT if self.is_lit else theme.OUTLINE))
                painter.drawEllipse(QRectF(self.rect()).center(), radius, radius)


class NowPanel(QWidget):
    """When it is much wider than high, it has its figures in one line and leaves out the weights."""

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Now")
        self.beat = BeatLight(self)
        self.in_camelot = True
        self.caption = ""
        self.words = NowWords()
        self.figures: list[tuple[str, str]] = []  # Each value, and what it is.
        self._shares: list[tuple[str, float | None]] = []

    def show_moment(self, moment: Moment, weights: np.ndarray | None, caption: str) -> None:
        """Only the parts that have changed are painted again."""
        legend, words = moment.history.legend, now_words(moment)
        caption = f"{caption} · TRACK {words.number}" if words.number else caption
        figures = self._figures_of(words)
        if (caption, replace(words, bpm=self.words.bpm, energy=self.words.energy)) != (self.caption, self.words):
            self.setToolTip(theme.tooltip(words.title, words.detail, wording.known_genres(legend)))
            self._repaint_part(_WORDS)
        if figures != self.figures:
            self._repaint_part(_WORDS if self._is_brief else _FIGURES)
        if (caption, words) != (self.caption, self.words):
            said = caption, words.title, words.headline, words.detail, words.news, *map(" ".join, figures)
            self.setAccessibleDescription(". ".join(filter(None, said)))
        self.caption, self.words, self.figures = caption, words, figures
        values = [None] * 3 if weights is None else weights.round(2).tolist()
        if (shares := list(zip(axis_titles(legend), values, strict=True))) != self._shares:
            self._shares = shares
            self._repaint_part(_SHARES)

    def _figures_of(self, words: NowWords) -> list[tuple[str, str]]:
        key = (camelot(words.key), words.key) if self.in_camelot else (words.key, camelot(words.key))
        return [
            (f"{words.bpm:.1f}" if words.bpm else "–", "BPM"),
            key if words.key else ("–", "Key"),
            ("–" if words.energy is None else f"{words.energy:.1f}", "Energy"),
        ]

    @property
    def _is_brief(self) -> bool:
        return self.width() > 2.6 * self.height()

    @property
    def _unit(self) -> float:
        return min(self.width() / WIDTH, self.height() / (_BRIEF_HEIGHT if self._is_brief else HEIGHT))

    def _pixels(self, size: float) -> float:
        return max(size * self._unit, 11)

    def _row(self, top: float, height: float) -> QRectF:
        unit = self._unit
        return QRectF(_MARGIN * unit, top * unit, self.width() - 2 * _MARGIN * unit, height * unit)

    def _cell(self, column: int, top: float, height: float) -> QRectF:
        row, gap = self._row(top, height), 12 * self._unit
        step = (row.width() + gap) / 3
        return QRectF(row.x() + column * step, row.y(), step - gap, row.height())

    def _repaint_part(self, part: tuple[int, int]) -> None:
        self.update(self._row(*part).toRect())

    def resizeEvent(self, event: object) -> None:
        side = round(14 * self._unit)
        if self._is_brief:
            x, y = self._row(0, 0).right() - side, self._row(12, 20).center().y()
        else:
            under_tempo = self._cell(0, _FIGURES[0] + 38, 20)
            x, y = under_tempo.x() + theme.text_width("BPM  ", self._pixels(12)), under_tempo.center().y()
        self.beat.setGeometry(round(x), round(y - side / 2), side, side)

    def paintEvent(self, event: QPaintEvent) -> None:
        parts = [(_WORDS, self._paint_words), (_FIGURES, self._paint_figures), (_SHARES, self._paint_shares)]
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), theme.BACKGROUND)
            theme.draw_panel(painter, self.rect())
            for part, paint in parts[:1] if self._is_brief else parts:
                if event.region().intersects(self._row(*part).toRect()):
                    paint(painter)

    def _paint_words(self, painter: QPainter) -> None:
        words, top, small = self.words, self._row(12, 20), self._pixels(12)
        if self._is_brief:
            top.adjust(0, 0, -22 * self._unit, 0)
        theme.draw_text(painter, top, self.caption, small, theme.MUTED)
        top.adjust(theme.text_width(f"{self.caption}   ", small), 0, 0, 0)
        aside, color = (words.news, theme.WARNING) if words.news else (words.title, theme.TEXT)
        if aside == BLENDING and theme.text_width(aside, small) > top.width():
            aside = "Blending…"
        theme.draw_text(painter, top, aside, small, color, theme.RIGHT)
        box = self._row(32, 32 if self._is_brief else 48)
        pixels = 0.73 * box.height()
        fit = 0.97 * box.width() / theme.text_width(words.headline, pixels, bold=True)
        theme.draw_text(painter, box, words.headline, pixels * min(max(fit, 0.55), 1), bold=True)
        if self._is_brief:
            forms = zip(("{} BPM", "{}", "energy {}"), self.figures, strict=False)
            known = (form.format(value) for form, (value, _) in forms if value != "–")
            theme.draw_text(painter, self._row(64, 20), "  ·  ".join(known) or words.detail, small, theme.MUTED)
        else:
            theme.draw_text(painter, self._row(80, 20), words.detail, self._pixels(13), theme.MUTED)

    def _paint_figures(self, painter: QPainter) -> None:
        for column, (value, meaning) in enumerate(self.figures):
            box, pixels = self._cell(column, _FIGURES[0] + 4, 34), 26 * self._unit
            fit = 0.95 * box.width() / theme.text_width(value, pixels, bold=True)
            color = theme.MUTED if value == "–" else theme.TEXT
            theme.draw_text(painter, box, value, pixels * min(fit, 1), color, bold=True)
            theme.draw_text(painter, self._cell(column, _FIGURES[0] + 38, 20), meaning, self._pixels(12), theme.MUTED)

    def _paint_shares(self, painter: QPainter) -> None:
        pixels = self._pixels(12)
        for column, ((name, share), color) in enumerate(zip(self._shares, theme.AXIS_COLORS, strict=False)):
            theme.draw_text(painter, self._cell(column, _SHARES[0] + 2, 18), name, pixels, theme.MUTED)
            row = self._cell(column, _SHARES[0] + 20, 18)
            bar = row.adjusted(0, 6 * self._unit, -3.3 * pixels, -6 * self._unit)
            theme.draw_bar(painter, bar, share or 0.0, color)
            row.setLeft(bar.right() + 0.4 * pixels)
            theme.draw_text(painter, row, "" if share is None else f"{share:.0%}", pixels, theme.MUTED)
