"""What all views share: the settings, the model, the queue of sources and the session that is open."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from macroviz.audio.files.playlist import expand
from macroviz.audio.playback.speaker import Volume
from macroviz.audio.sources import DEMO, Device, Radio, Source
from macroviz.errors import OutputError
from macroviz.gui.opening import Prepared, open_model, prepare
from macroviz.gui.session_outputs import SessionOutputs
from macroviz.gui.settings import Settings
from macroviz.gui.tasks import Tasks
from macroviz.model.scorer import Model
from macroviz.session.base import Session
from macroviz.session.journals import FolderJournalSink

if TYPE_CHECKING:
    from macroviz.session.live import LiveSession

_RESTART_AFTER_S = 3.0  # Later in a track than this, "previous" means its beginning.


@dataclass(frozen=True)
class _Place:
    """A source in its queue. `step` is the way on if it cannot be opened: 1, -1, or 0 for none."""

    queue: Sequence[Source]
    index: int
    step: int = 0

    @property
    def source(self) -> Source:
        return self.queue[self.index]


@dataclass(frozen=True)
class _Connecting:
    session: "LiveSession"
    journal_sink: FolderJournalSink | None
    place: _Place


class Controller(QObject):
    """A source that cannot be opened never interrupts the one that is open.

    `session` is what the Listen view shows. Live listening goes on behind a journal, and is then only `sounding`.
    """

    asked = Signal()  # For other sources, which makes old messages stale.
    changed = Signal()  # The session or the model.
    hinted = Signal(str)
    succeeded = Signal(str)
    failed = Signal(str)

    def __init__(self, settings: Settings, model: Model, tempo_range: tuple[float, float] | None = None) -> None:
        super().__init__()
        self.settings, self.model, self.tempo_range = settings, model, tempo_range
        self.model_path = Path(settings.model) if settings.model else None  # None for the shipped one.
        self.volume = Volume(settings.volume / 100, settings.muted)
        self.tasks = Tasks()
        self.outputs = SessionOutputs(journalling=settings.journalling)
        self.session: Session | None = None
        self.sounding: Session | None = None
        self.queue: Sequence[Source] = ()
        self.index = 0
        self._sounding_place = _Place((), 0)
        self._connecting: _Connecting | None = None  # A live source that takes over once it has given sound.
        self._request = object()  # Only the latest of several slow openings goes ahead.
        self._may_advance = self._station_is_new = False

    def open(self, sources: Sequence[Source], start: int = 0) -> None:
        """Plays them as a queue, from the one at `start`."""
        self.asked.emit()
        self._try(_Place(sources, start, 1))

    def open_named(self, names: Sequence[Path | str]) -> None:
        """Files, folders, playlists, journals and URLs."""
        self._request = request = object()

        left_out: list[str] = []

        def expanded(items: list[Path | str]) -> None:
            if request is self._request:
                self.open([Radio(item) if isinstance(item, str) else item for item in items])
                self.tell_left_out(left_out)

        def refused(reason: str) -> None:
            self.tell_left_out([*left_out, reason])

        self.tasks.run(partial(expand, names, left_out.append), expanded, refused)

    def tell_left_out(self, lines: Sequence[str]) -> None:
        """As errors, which stay until they are read."""
        for line in lines:
            self.failed.emit(line)

    def skip(self, step: int) -> None:
        session = self.session
        if step < 0 and session and not session.is_live and session.now_s > _RESTART_AFTER_S:
            session.seek(0)
        else:
            self._try(_Place(self.queue, self.index + step, step))

    def show_sounding(self) -> None:
        """Leaves a journal for the live listening that went on behind it."""
        if self.sounding and self.sounding is not self.session:
            self._show(self.sounding, self._sounding_place)

    def poll(self) -> None:
        """Takes in what the sessions' threads have found. Called for every frame, and while minimised."""
        self._watch_connecting()
        for session in self._sessions:
            session.poll()
            self._pass_on_messages(session)
        if self._station_is_new and self.sounding and len(self.sounding.history.times):
            self._station_is_new, place = False, self._sounding_place
            self.settings.remember_station(place.source.name, self.sounding.name)
            self.save_settings()
        if self._may_advance and self.session and self.session.finished and self.index + 1 < len(self.queue):
            if self.session.trouble:
                self.failed.emit(self.session.trouble)
            self._try(_Place(self.queue, self.index + 1, 1))

    def statuses(self) -> dict[str, str]:
        """What the status line says for as long as it holds, by key."""
        behind = self.sounding if self.sounding is not self.session else None
        return {
            "connecting": f"Connecting to {self._connecting.session.name}…" if self._connecting else "",
            "behind": f"Still listening to {behind.name}: N returns" if behind and behind.playing else "",
            "osc": self.outputs.osc_status,
            "journal": "Keeping a journal" if self.outputs.journal_path else "",
        }

    def use_model(self, path: Path | None) -> None:
        """None is the shipped one."""

        def loaded(model: Model) -> None:
            self.model, self.settings.model = model, str(path.absolute()) if path else ""
            self.model_path = path
            self.save_settings()
            if self._is_listening:
                self._try(self._sounding_place)
            elif self.sounding:
                self.sounding.retune(model, self.tempo_range)
            self.changed.emit()

        self.tasks.run(partial(open_model, path), loaded, self.failed.emit)

    def set_tempo_range(self, tempo_range: tuple[int, int] | None) -> None:
        self.tempo_range, self.settings.tempo_range = tempo_range, list(tempo_range or ())
        if self.sounding:
            self.sounding.retune(self.model, tempo_range)

    def set_journalling(self, enabled: bool) -> None:
        self.settings.journalling = enabled
        self.save_settings()
        self.outputs.set_journalling(enabled)

    def send_osc(self, target: str | None, offset_ms: int | None = None) -> None:
        """None stops sending. Beats are sent `offset_ms` early; without it, as the settings say."""
        from macroviz.outputs.osc import OscSender

        def connected(sender: OscSender) -> None:
            self.outputs.set_osc(sender, self.settings.osc_offset_ms if offset_ms is None else offset_ms)
            self.settings.osc_target = sender.target

        self.outputs.set_osc(None)
        if target is not None:
            self.tasks.run(partial(OscSender, target, self.model.legend), connected, self.failed.emit)

    def save_settings(self) -> None:
        self.settings.volume, self.settings.muted = round(self.volume.level * 100), self.volume.muted
        try:
            self.settings.save()
        except OutputError as error:
            self.failed.emit(str(error))

    def close(self) -> None:
        self.tasks.close()
        self._give_up_connecting()
        for session in self._sessions:
            session.close()
        self.outputs.set_osc(None)
        self.save_settings()

    @property
    def _sessions(self) -> set[Session]:
        return {session for session in (self.session, self.sounding) if session}

    @property
    def _is_listening(self) -> bool:
        return bool(self.sounding and self.sounding.is_live and self.sounding.playing)

    def _pass_on_messages(self, session: Session) -> None:
        for messages, signal in (session.hints, self.hinted), (session.errors, self.failed):
            while messages:
                signal.emit(messages.popleft())

    def _try(self, place: _Place) -> None:
        """Opens this entry or, failing that, the first good one in its steps."""
        if not 0 <= place.index < len(place.queue):
            return
        self._give_up_connecting()
        self._request = request = object()
        self._may_advance = False

        def ready(prepared: Prepared) -> None:
            if request is self._request:
                self._start(place, prepared)

        def refused(reason: str) -> None:
            if request is self._request:
                self._pass_over(place, reason)

        self.tasks.run(partial(prepare, place.source), ready, refused)

    def _pass_over(self, place: _Place, reason: str) -> None:
        still = f". Still listening to {self.sounding.name}." if self.sounding and self._is_listening else ""
        self.failed.emit(reason.removesuffix(".") + still if still else reason)
        self._may_advance = place.queue is not self.queue or place.step < 1  # What is open may still lead on.
        if place.step:
            self._try(_Place(place.queue, place.index + place.step, place.step))

    def _start(self, place: _Place, prepared: Prepared) -> None:
        source = place.source
        if not isinstance(source, Path):
            self._start_live(place)
            return
        if (session := prepared.journal) is None:
            from macroviz.session.file import FileSession

            session = FileSession(source, self.model, self.tempo_range, self.volume)
            if source != DEMO:
                self.settings.remember_file(source)
        if prepared.stored:
            session.restore_markers(prepared.stored)
        if not prepared.journal:
            session.history.correct(prepared.corrections)
        if prepared.journal and self._is_listening:
            self._show(session, place)
        else:
            self._switch(session, place)

    def _start_live(self, place: _Place) -> None:
        from macroviz.session.live import LiveSession

        source, sink = place.source, self.outputs.new_journal_sink(place.source)
        # Some devices and stations allow one connection only.
        if self.sounding and self._is_listening and _is_same(source, self._sounding_place.source):
            self.sounding.toggle()
        sinks = [sink] if sink else []
        session = LiveSession(source, self.model, self.tempo_range, sinks=sinks)
        if self.sounding and self.sounding.playing:
            self._connecting = _Connecting(session, sink, place)
        else:
            self._switch(session, place, sink)
            session.set_volume(self.volume)

    def _watch_connecting(self) -> None:
        if not (connecting := self._connecting):
            return
        if connecting.session.listener.has_opened:
            self._connecting = None
            self._switch(connecting.session, connecting.place, connecting.journal_sink)
            connecting.session.set_volume(self.volume)
        elif connecting.session.finished:
            reason = connecting.session.trouble
            self._give_up_connecting()
            self._pass_over(connecting.place, reason)

    def _give_up_connecting(self) -> None:
        if self._connecting:
            self._connecting.session.close()
            self._connecting = None

    def _switch(self, session: Session, place: _Place, journal_sink: FolderJournalSink | None = None) -> None:
        if before := self.sounding:
            if self._is_listening and not session.is_live:
                kept = ". Its journal is under History." if self.outputs.journal_path else ""
                self.hinted.emit(f"Stopped listening to {before.name}{kept}")
            before.close()
            self.tasks.run(before.wait_closed, lambda _: self._pass_on_messages(before), self.failed.emit)
        self.sounding, self._sounding_place = session, _Place(place.queue, place.index)
        self._station_is_new = isinstance(place.source, Radio)
        self.outputs.follow(session, journal_sink)
        self._show(session, place)

    def _show(self, session: Session, place: _Place) -> None:
        if self.session and self.session is not self.sounding:
            self.session.close()
        self.session, self.queue, self.index = session, place.queue, place.index
        self._may_advance = True
        self.changed.emit()


def _is_same(one: Source, other: Source) -> bool:
    """Whatever the channels."""
    return one.device == other.device if isinstance(one, Device) and isinstance(other, Device) else one == other
