"""The line at the bottom: what is going on, and messages that never wait for an answer. They move nothing."""

import math
import time
from dataclasses import dataclass
from typing import Literal

from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QWidget

from macroviz.gui import theme
from macroviz.gui.explanations import show_messages
from macroviz.redaction import redacted
from macroviz.text import one_line

Kind = Literal["hint", "success", "trouble", "error"]

_HEIGHT_PX = 26
_TEXT_PX = 13
_GAP_PX = 20
_READING_S = 4.0
_READING_S_PER_LETTER = 0.08
_KEPT = 200
_IN_TOOLTIP = 20
_SIGNS = {"hint": "", "success": "✓  ", "trouble": "!  ", "error": "×  "}  # For those who cannot tell the colours.


@dataclass(frozen=True)
class Notice:
    kind: Kind
    text: str
    until: float  # On the monotonic clock.


class StatusLine(QWidget):
    """Shows the latest notice; a click lists them all.

    A hint or a success leaves once there was time to read it, an error when it is dismissed, and trouble when it is
    over. What lasts, such as where OSC goes, is a status.
    """

    def __init__(self) -> None:
        super().__init__()
        self.set_scale(1)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Status")
        self.notices: list[Notice] = []
        self.statuses: dict[str, str] = {}
        self._trouble = ""
        self._expiry = QTimer(self, interval=500)
        self._expiry.timeout.connect(lambda: self._keep(self.notices))
        self._dismiss = QPushButton("Dismiss")
        self._dismiss.setObjectName("small")
        self._dismiss.hide()
        self._dismiss.clicked.connect(self.dismiss)
        row = QHBoxLayout(self)
        row.setContentsMargins(2, 2, 2, 2)
        row.addWidget(self._dismiss, alignment=Qt.AlignmentFlag.AlignRight)

    @property
    def text(self) -> str:
        """Every notice, the latest first."""
        return "\n".join(notice.text for notice in reversed(self.notices))

    def set_scale(self, scale: float) -> None:
        self._text_px = round(_TEXT_PX * scale)
        self.setFixedHeight(round(_HEIGHT_PX * scale))

    def show_hint(self, text: str) -> None:
        self._add("hint", text)

    def show_success(self, text: str) -> None:
        self._add("success", text)

    def show_error(self, text: str) -> None:
        self._add("error", text)

    def show_trouble(self, text: str) -> None:
        """May be called over and over, with "" when all is well."""
        if text != self._trouble:
            self._trouble = text
            self._keep([notice for notice in self.notices if notice.kind != "trouble"])
            if text and _tidy(text) not in self.text:
                self._add("trouble", text)

    def set_status(self, key: str, text: str) -> None:
        """Lasting words, each under a key of its owner's choice. "" removes them."""
        if text != self.statuses.get(key, ""):
            self.statuses[key] = text
            self.update()

    def withdraw(self, text: str) -> None:
        """Takes back a notice that no longer holds."""
        self._keep([notice for notice in self.notices if notice.text != _tidy(text)])

    def dismiss(self) -> None:
        self._keep([])

    def _add(self, kind: Kind, text: str) -> None:
        text = _tidy(text)
        lasts_s = _READING_S + _READING_S_PER_LETTER * len(text) if kind in ("hint", "success") else math.inf
        others = [notice for notice in self.notices if notice.text != text]
        self._keep([*others[-_KEPT:], Notice(kind, text, time.monotonic() + lasts_s)])

    def _keep(self, notices: list[Notice]) -> None:
        notices = [notice for notice in notices if notice.until > time.monotonic()]
        if notices == self.notices:
            return
        self.notices = notices
        if any(notice.until < math.inf for notice in notices):
            self._expiry.start()
        else:
            self._expiry.stop()
        self._dismiss.setVisible(bool(notices) and notices[-1].until == math.inf)
        self.setToolTip(theme.tooltip(*self.text.splitlines()[:_IN_TOOLTIP]) if notices else "")
        self.setAccessibleDescription(self.text)
        self.update()

    def mouseReleaseEvent(self, event: object) -> None:
        if self.notices:
            show_messages(self.window(), self.text)

    def paintEvent(self, event: object) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.BACKGROUND)
            painter.setFont(theme.font(self._text_px))
            box = QRectF(self.rect()).adjusted(4, 0, 0, 0)
            if status := redacted("   ·   ".join(filter(None, self.statuses.values()))):
                room = box.width() * (0.4 if self.notices else 1)
                width = min(painter.fontMetrics().horizontalAdvance(status) + 2, room)
                theme.draw_text(painter, QRectF(box.x(), 0, width, box.height()), status, self._text_px, theme.MUTED)
                box.setLeft(box.x() + width + _GAP_PX)
            if self.notices:
                self._paint_notice(painter, box, self.notices[-1])

    def _paint_notice(self, painter: QPainter, box: QRectF, notice: Notice) -> None:
        if ground := {"trouble": theme.WARNING_GROUND, "error": theme.ALARM_GROUND}.get(notice.kind):
            theme.draw_panel(painter, box.adjusted(-4, 0, 0, 0).toRect(), ground)
            box.adjust(6, 0, -self._dismiss.width() - 8, 0)
        if earlier := len(self.notices) - 1:
            theme.draw_text(painter, box, f"+{earlier} more", self._text_px, theme.MUTED, theme.RIGHT)
            box.adjust(0, 0, -5.5 * self._text_px, 0)
        words = _SIGNS[notice.kind] + notice.text
        color = {"success": theme.ACCENT, "trouble": theme.WARNING}.get(notice.kind, theme.TEXT)
        theme.draw_text(painter, box, words, self._text_px, color, bold=notice.kind == "error")


def _tidy(text: str) -> str:
    return one_line(redacted(text))
