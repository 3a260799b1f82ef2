"""The share of the time under each style, genre and state, in the stretch that the timeline shows."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from operator import attrgetter

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from macroviz.gui import theme, wording
from macroviz.gui.listen.panels.landmarks import landmarks_of
from macroviz.gui.listen.panels.moment_list import text_px
from macroviz.outputs.text import clock
from macroviz.session.history import History
from macroviz.tracking.hindsight import Section, Stretch

_EMPTY = "The share of each genre, and of speech, will be shown here for what the timeline has in view."
_ROW = 2.1  # Times the height of the text.


def overlapping(stretches: list[Stretch], start_s: float, end_s: float) -> list[Stretch]:
    first = bisect_right(stretches, start_s, key=attrgetter("end"))
    return stretches[first : bisect_left(stretches, end_s, key=attrgetter("start"))]


def shares_of(sections: list[Section], start_s: float, end_s: float) -> dict[str, float]:
    """Of what was heard between those times, by style, genre or state, largest first."""
    seconds: dict[str, float] = defaultdict(float)
    for section in overlapping(sections, start_s, end_s):
        seconds[wording.label_of(section)] += min(section.end, end_s) - max(section.start, start_s)
    total = sum(seconds.values())
    return {label: seconds[label] / total for label in sorted(seconds, key=seconds.__getitem__, reverse=True)}


class Summary(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Summary")
        self.heading = ""
        self.rows: list[tuple[str, float, QColor]] = []

    def show_span(self, history: History, start_s: float, end_s: float) -> None:
        landmarks = landmarks_of(history.legend)
        rows = [
            (wording.label_text(label), round(share, 2), theme.tint(landmarks.get(label, ())))
            for label, share in shares_of(history.sections, start_s, end_s).items()
        ]
        tracks = len(overlapping(history.settled.tracks, start_s, end_s)) * history.has_tracks
        heading = f"{clock(start_s)} to {clock(min(end_s, history.end_s))}"
        heading += f" · {tracks} track{'s' * (tracks > 1)}" if tracks else ""
        if (heading, rows) != (self.heading, self.rows):
            self.heading, self.rows = heading, rows
            self.setAccessibleDescription(", ".join([heading, *(f"{name} {share:.0%}" for name, share, _ in rows)]))
            self.update()
        self.setMinimumHeight(round(_ROW * text_px(self) * (len(rows) + 1)))

    def paintEvent(self, event: QPaintEvent) -> None:
        pixels = text_px(self)
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), theme.PANEL)
            if not self.rows:
                theme.draw_empty(painter, QRectF(self.rect()), _EMPTY, pixels)
                return
            row = QRectF(8, 0, self.width() - 16, _ROW * pixels)
            theme.draw_text(painter, row, self.heading, pixels, theme.MUTED)
            named = min(max(theme.text_width(name, pixels) for name, *_ in self.rows) + pixels, row.width() / 2)
            for name, share, color in self.rows:
                row.translate(0, row.height())
                theme.draw_share(painter, row, name, share, color, pixels, named)
