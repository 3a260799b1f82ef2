"""Naming, splitting, merging and moving tracks: from the menu bar, the keys, the list and the timeline."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QPoint, Qt, Signal
from PySide6.QtWidgets import QLineEdit, QMenu

from macroviz.gui import wording
from macroviz.gui.forms import Form
from macroviz.gui.listen.dashboard import Dashboard
from macroviz.gui.window import Window
from macroviz.outputs.text import clock
from macroviz.session.base import Session
from macroviz.text import one_line
from macroviz.tracking.corrections import SHORTEST_TRACK_S, TrackEdit
from macroviz.tracking.hindsight import Track

_LONGEST_TITLE = 300


class TrackCommands(QObject):
    """Each command is given the time that it is meant for, and says so when it cannot be done there."""

    edited = Signal()

    def __init__(self, window: Window, dashboard: Dashboard) -> None:
        super().__init__(window)
        self._window, self._controller, self._dashboard = window, window.controller, dashboard
        self._list = dashboard.tabs.tracks
        # What each is called, its key, and whether it is about a whole track rather than a moment.
        self.commands: list[tuple[str, str, Callable[[Session, Track, float], None], bool]] = [
            ("Name the track…", "F2", self._name, True),
            ("Split the track here", "T", self._split, False),
            ("Merge with the track before", "J", self._merge, True),
            ("Move the nearest start here", "B", self._move_nearest, False),
        ]
        dashboard.timeline.menu_asked.connect(self._pop_up_on_timeline)
        dashboard.timeline.start_moved.connect(self._dragged)
        self._list.customContextMenuRequested.connect(self._pop_up_on_list)
        self._list.doubleClicked.connect(lambda: self.run(self._name, self._chosen_s()))

    def run_by_key(self, command: Callable[[Session, Track, float], None], whole: bool, session: Session) -> None:
        """At the playhead or, while the list has the keyboard, on its chosen track."""
        self.run(command, self._chosen_s() if whole and self._list.hasFocus() else session.position_s)

    def run(self, command: Callable[[Session, Track, float], None], time_s: float) -> None:
        if not (session := self._controller.session):
            return
        history = session.history
        time_s = round(min(time_s, history.end_s) if session.is_live else time_s, 1)
        if history.has_tracks and (track := history.settled.track_at(time_s)):
            command(session, track, time_s)
        else:
            self._controller.hinted.emit("There is no track here")

    def undo(self, session: Session) -> None:
        self._controller.hinted.emit("Undone" if session.history.corrections.edits else "No track has been edited")
        session.undo()

    def redo(self, session: Session) -> None:
        self._controller.hinted.emit("Done again" if session.undone else "Nothing has been undone")
        session.redo()

    def _chosen_s(self) -> float:
        index = self._list.currentIndex()
        track = self._list.item_at(index) if index.isValid() else None
        return (track.start + track.end) / 2 if track else -1.0

    def _pop_up_on_timeline(self, time_s: float, place: QPoint) -> None:
        menu = self._menu(time_s, on_moments=True)
        menu.addSeparator()
        menu.addAction("Whole timeline", self._dashboard.timeline.show_whole)
        menu.popup(place)

    def _pop_up_on_list(self, place: QPoint) -> None:
        if self._list.currentIndex().isValid():
            self._menu(self._chosen_s(), on_moments=False).popup(self._list.viewport().mapToGlobal(place))

    def _menu(self, time_s: float, *, on_moments: bool) -> QMenu:
        menu = QMenu(self._window)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for text, _, command, whole in self.commands:
            if whole or on_moments:
                menu.addAction(text, partial(self.run, command, time_s))
        return menu

    def _name(self, session: Session, track: Track, _time_s: float) -> None:
        sentence = f"From {clock(track.start)}: {wording.track_facts(track)}"
        form, title = Form(self._window, f"Track {track.number}", sentence, "Save"), QLineEdit(track.title)
        title.setPlaceholderText("Artist - Title")
        title.setMaxLength(_LONGEST_TITLE)
        title.selectAll()
        form.rows.addRow("&Name", title)
        form.accepted.connect(lambda: self._do(session, TrackEdit.name(track, one_line(title.text()).strip()), "Named"))
        form.open()

    def _split(self, session: Session, track: Track, time_s: float) -> None:
        # The track that is playing live has yet to end, so the present is as good a place as any.
        is_open = session.is_live and track.end == session.history.sections[-1].end
        if track.start + SHORTEST_TRACK_S <= time_s <= track.end - SHORTEST_TRACK_S * (not is_open):
            cut_s = min(time_s, track.end - SHORTEST_TRACK_S)
            self._do(session, TrackEdit.split(round(cut_s, 1)), f"Track {track.number} is split at {clock(cut_s)}")
        else:
            self._controller.hinted.emit("This is too near the start or the end of the track to split it")

    def _merge(self, session: Session, track: Track, _time_s: float) -> None:
        if track.number == 1:
            self._controller.hinted.emit("There is no track before this one")
            return
        before = session.history.settled.tracks[track.number - 2]
        self._do(session, TrackEdit.merge(before, track), f"Tracks {before.number} and {track.number} are now one")

    def _move_nearest(self, session: Session, track: Track, time_s: float) -> None:
        movable = [one for one in session.history.settled.tracks[track.number - 1 : track.number + 1] if one.number > 1]
        if movable:
            self._move(session, min(movable, key=lambda one: abs(one.start - time_s)), time_s)
        else:
            self._controller.hinted.emit("There is only one track. T splits it.")

    def _dragged(self, track: Track, time_s: float) -> None:
        if session := self._controller.session:
            self._move(session, track, time_s)

    def _move(self, session: Session, track: Track, time_s: float) -> None:
        """Neither the track nor the one before it can be squeezed away."""
        if before := [one for one in session.history.settled.tracks if one.start < track.start][-1:]:
            time_s = round(min(max(time_s, before[0].start + SHORTEST_TRACK_S), track.end - SHORTEST_TRACK_S), 1)
            self._do(
                session, TrackEdit.move(before[0], track, time_s), f"Track {track.number} starts at {clock(time_s)}"
            )

    def _do(self, session: Session, edit: TrackEdit, done: str) -> None:
        session.edit_tracks(edit)
        self._controller.hinted.emit(f"{done}. Ctrl+Z undoes that.")
        self.edited.emit()
