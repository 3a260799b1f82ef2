"""Messages shown inside the window, which never wait for an answer."""

import math
import time

from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QSizePolicy

from macroviz.gui import theme
from macroviz.text import one_line

_MOST = 3
_HINT_S, _SECONDS_PER_LETTER = 4.0, 0.12


class Notices(QFrame):
    """A hint leaves once there was time to read it, an error when it is dismissed, and trouble when it is over."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self._until: dict[str, float] = {}
        self._trouble = self._dismissed = ""
        self._label = theme.label()
        self._label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        close = QPushButton("Dismiss")
        close.clicked.connect(self.dismiss)
        row = QHBoxLayout(self)
        row.setContentsMargins(12, 4, 4, 4)
        row.addWidget(self._label, stretch=1)
        row.addWidget(close)
        self.hide()

    @property
    def text(self) -> str:
        return self._label.text()

    def show_hint(self, text: str) -> None:
        self._add(text, time.monotonic() + _HINT_S + _SECONDS_PER_LETTER * len(text))

    def show_error(self, text: str) -> None:
        self._add(text, math.inf)

    def show_trouble(self, text: str) -> None:
        """Called over and over, with "" when all is well. Also clears away old hints."""
        self._trouble, self._dismissed = text, text and self._dismissed
        self._refresh()

    def dismiss(self) -> None:
        self._until, self._dismissed = {}, self._trouble
        self._refresh()

    def _add(self, text: str, until: float) -> None:
        self._until[text] = until
        self._refresh()

    def _refresh(self) -> None:
        self._until = {text: until for text, until in self._until.items() if until > time.monotonic()}
        lines = list(self._until)[-_MOST:]
        if len(self._until) > _MOST:
            lines[-1] += f"  (and {len(self._until) - _MOST} earlier)"
        if self._trouble not in (self._dismissed, *lines):
            lines.append(self._trouble)
        if (text := "\n".join(one_line(line)[:400] for line in lines)) != self.text:
            self._label.setText(text)
            self.setToolTip(theme.tooltip(*list(self._until)[-30:]))
            self.setVisible(bool(text))
