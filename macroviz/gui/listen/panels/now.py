"""The panel that says what is playing now: genre, tempo and the three weights."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from macroviz.gui import theme, wording
from macroviz.model.axis_names import axis_titles
from macroviz.session.history import Moment

_WIDTH, _HEIGHT, _BRIEF_HEIGHT = 366, 262, 92  # The panel is laid out at this size, then scaled.


class NowPanel(QWidget):
    """When it is much wider than high, it shows only the genre and the tempo."""

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Now")
        self.caption = self.headline = self.detail = self.course = self.tempo = ""
        self._shares: list[tuple[str, float | None]] = []

    def show_moment(self, moment: Moment, weights: np.ndarray | None, caption: str) -> None:
        legend, record = moment.history.legend, moment.record
        lines, tempo = (moment.word, moment.detail, ""), ""
        if record is not None and not moment.word:
            lines = wording.genre_lines(record, legend)
            tempo = f"{record['bpm']:.0f} BPM" if record["bpm"] > 0 else ""
        if (caption, *lines, tempo) != (self.caption, self.headline, self.detail, self.course, self.tempo):
            self.caption, self.headline, self.detail, self.course, self.tempo = caption, *lines, tempo
            self.setAccessibleDescription(". ".join(lines))
            self.setToolTip(theme.tooltip(self.detail, wording.known_genres(legend)))
            self.update(self._words().toAlignedRect())
        values = [None] * 3 if weights is None else weights.round(2).tolist()
        if (shares := list(zip(axis_titles(legend), values, strict=True))) != self._shares:
            self._shares = shares
            self.update(self._bars().toAlignedRect())

    @property
    def _brief(self) -> bool:
        return self.width() > 2.6 * self.height()

    @property
    def _unit(self) -> float:
        return min(self.width() / _WIDTH, self.height() / (_BRIEF_HEIGHT if self._brief else _HEIGHT))

    def _row(self, top: float, height: float) -> QRectF:
        unit = self._unit
        return QRectF(18 * unit, top * unit, self.width() - 36 * unit, height * unit)

    def _words(self) -> QRectF:
        return self._row(8, 132)

    def _bars(self) -> QRectF:
        return self._row(144, 108)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), theme.BACKGROUND)
            theme.draw_panel(painter, self.rect())
            if self._words().intersects(event.rect()):
                self._paint_words(painter)
            if self._bars().intersects(event.rect()) and not self._brief:
                for row, ((name, share), color) in enumerate(zip(self._shares, theme.AXIS_COLORS, strict=False)):
                    theme.draw_share(painter, self._row(144 + 36 * row, 36), name, share, color, self._pixels(14))

    def _pixels(self, size: float) -> float:
        return max(size * self._unit, 11)

    def _paint_words(self, painter: QPainter) -> None:
        top = self._row(12, 22)
        theme.draw_text(painter, top.adjusted(0, 0, -80 * self._unit, 0), self.caption, self._pixels(12), theme.MUTED)
        theme.draw_text(painter, top, self.tempo, self._pixels(15), theme.TEXT, theme.RIGHT)
        box, pixels = self._row(34, 50), 36 * self._unit
        painter.setFont(theme.font(round(pixels), bold=True))
        fit = 0.97 * box.width() / max(painter.fontMetrics().horizontalAdvance(self.headline), 1)
        theme.draw_text(painter, box, self.headline, pixels * min(max(fit, 0.55), 1), bold=True)
        if self._brief:
            return
        # The runner-up moves down a line when the two do not fit side by side.
        painter.setFont(theme.font(round(self._pixels(13))))
        first, _, second = self.detail.partition(" · ")
        if painter.fontMetrics().horizontalAdvance(self.detail) <= box.width():
            first, second = self.detail, ""
        theme.draw_text(painter, self._row(84, 19), first, self._pixels(13), theme.MUTED)
        theme.draw_text(painter, self._row(102, 19), second, self._pixels(13), theme.MUTED)
        building = self.course.startswith("Heading")
        color = theme.WARNING if building else theme.MUTED
        theme.draw_text(
            painter, self._row(120 if second else 104, 20), self.course, self._pixels(13), color, bold=building
        )
