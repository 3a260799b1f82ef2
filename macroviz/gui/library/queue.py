"""The play queue as a list."""

from pathlib import Path

from PySide6.QtGui import QShowEvent

from macroviz.gui.controller import Controller
from macroviz.gui.library.track_list import Entry, TrackList
from macroviz.redaction import redacted

_EMPTY = "Nothing is queued. Open several files, a folder or a playlist, or play tracks from the library."


class QueueList(TrackList):
    """Enter or a double click jumps to an entry."""

    def __init__(self, controller: Controller) -> None:
        super().__init__("Play queue")
        self._controller = controller
        self.played.connect(lambda line: controller.open(controller.queue, start=line))
        controller.changed.connect(self._show_queue)
        self._show_queue()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.scrollTo(self.currentIndex())

    def _show_queue(self) -> None:
        queue, playing = self._controller.queue, self._controller.index

        def entry(line: int) -> Entry:
            source, sign = queue[line], "" if line == playing else str(line + 1)
            if isinstance(source, Path):
                return Entry(source.stem, source.parent.name, str(source.absolute()), sign=sign)
            return Entry(redacted(source.name), sign=sign)

        self.show_lazily(len(queue), entry, _EMPTY)
        self.choose(playing)
