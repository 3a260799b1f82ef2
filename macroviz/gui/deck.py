"""What the window does: the queue of sources, the session that is open, the model, exports and OSC."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from macroviz.audio.files.playlist import expand
from macroviz.audio.playback.speaker import Volume
from macroviz.audio.sources import DEMO, Radio, Source
from macroviz.errors import OutputError
from macroviz.gui.opening import open_model, prepare
from macroviz.gui.settings import Settings
from macroviz.gui.tasks import Tasks
from macroviz.model.scorer import Model
from macroviz.outputs.exports import export
from macroviz.session.base import Session

if TYPE_CHECKING:
    from macroviz.gui.relay import Relay
    from macroviz.session.journals import Keeper

_RESTART_AFTER_S = 3.0  # Later in a track than this, "previous" means its beginning.


class Deck(QObject):
    """A source that cannot be opened never interrupts the one that is open."""

    asked = Signal()  # For other sources, which makes old messages stale.
    changed = Signal()  # The session or the model.
    hinted = Signal(str)
    failed = Signal(str)

    def __init__(self, settings: Settings, model: Model, tempo_range: tuple[float, float] | None = None) -> None:
        super().__init__()
        self.settings, self.model, self.tempo_range = settings, model, tempo_range
        self.volume = Volume(settings.volume / 100, settings.muted)
        self.tasks = Tasks()
        self.session: Session | None = None
        self.queue: Sequence[Source] = ()
        self.index = 0
        self.relay: Relay | None = None
        self.keeper: Keeper | None = None
        self._request = object()  # Only the latest of several slow openings goes ahead.
        self._may_advance = self._station_is_new = False

    def open(self, sources: Sequence[Source]) -> None:
        self.asked.emit()
        self._try(sources, 0, 1)

    def open_named(self, names: Sequence[Path | str]) -> None:
        """Files, folders, playlists, journals and URLs."""
        self._request = request = object()

        def expanded(items: list[Path | str]) -> None:
            if request is self._request:
                self.open([Radio(item) if isinstance(item, str) else item for item in items])

        self.tasks.run(partial(expand, names), expanded, self.failed.emit)

    def skip(self, step: int) -> None:
        session = self.session
        if step < 0 and session and not session.is_live and session.now_s > _RESTART_AFTER_S:
            session.seek(0)
        else:
            self._try(self.queue, self.index + step, step)

    def poll(self) -> None:
        """Takes in what the session's threads have found. Called for every frame, and while minimised."""
        if not (session := self.session):
            return
        session.poll()
        for messages, signal in (session.hints, self.hinted), (session.errors, self.failed):
            while messages:
                signal.emit(messages.popleft())
        if self.relay:
            self.relay.follow(session)
        if self._station_is_new and len(session.history.times):
            self._station_is_new = False
            self.settings.remember_station(self.queue[self.index].name, session.name)
            self.save_settings()
        if self._may_advance and session.finished and self.index + 1 < len(self.queue):
            if session.trouble:
                self.failed.emit(session.trouble)
            self._try(self.queue, self.index + 1, 1)

    def use_model(self, path: Path | None) -> None:
        """None is the shipped one."""

        def loaded(model: Model) -> None:
            self.model, self.settings.model = model, str(path.absolute()) if path else ""
            self.save_settings()
            if self.session and self.session.is_live and self.session.playing:
                self._try(self.queue, self.index, 0)
            elif self.session:
                self.session.retune(model, self.tempo_range)
            self.changed.emit()

        self.tasks.run(partial(open_model, path), loaded, self.failed.emit)

    def set_tempo_range(self, tempo_range: tuple[int, int] | None) -> None:
        self.tempo_range, self.settings.tempo_range = tempo_range, list(tempo_range or ())
        if self.session:
            self.session.retune(self.model, tempo_range)

    def set_journalling(self, enabled: bool) -> None:
        self.settings.journalling = enabled
        self.save_settings()
        if self.keeper:
            self.keeper.enabled = enabled

    def send_osc(self, target: str | None) -> None:
        """None stops sending."""
        from macroviz.gui.relay import OscSender, Relay

        def connected(sender: OscSender) -> None:
            self.relay, self.settings.osc_target = Relay(sender), target or ""
            self.hinted.emit(f"Sending OSC to {target}")

        if self.relay:
            self.relay.sender.close()
            self.relay = None
        if target is not None:
            self.tasks.run(partial(OscSender, target, self.model.legend), connected, self.failed.emit)

    def export(self, session: Session, path: Path, form: str) -> None:
        """A file that is still being analysed is exported once it is complete."""
        if session.analysing:
            if session is self.session:
                self.hinted.emit(f"{path.name} will be saved as soon as the whole file is analysed")
                QTimer.singleShot(200, self, partial(self.export, session, path, form))
            else:
                self.failed.emit(f"{path}: not saved, since {session.name} was closed before it was analysed")
            return
        if form == "png":
            from macroviz.gui.listen.picture import draw_picture, save_image

            job = partial(save_image, draw_picture(session.history, session.name, session.started_at), path)
        else:
            job = partial(export, session.recording(), path, form)
        self.tasks.run(job, lambda _: self.hinted.emit(f"Saved {path}"), self.failed.emit, finish=True)

    def save_settings(self) -> None:
        self.settings.volume, self.settings.muted = round(self.volume.level * 100), self.volume.muted
        try:
            self.settings.save()
        except OutputError as error:
            self.hinted.emit(str(error))

    def close(self) -> None:
        self.tasks.close()
        if self.session:
            self.session.close()
        if self.relay:
            self.relay.sender.close()
        self.save_settings()

    def _try(self, queue: Sequence[Source], index: int, step: int) -> None:
        """Opens this entry or, failing that, the first good one in steps of `step`."""
        if not 0 <= index < len(queue):
            return
        self._request = request = object()
        self._may_advance = False

        def ready(journal: Session | None) -> None:
            if request is self._request:
                self.queue, self.index = queue, index
                self._switch(queue[index], journal)

        def refused(reason: str) -> None:
            if request is self._request:
                self.failed.emit(reason)
                self._may_advance = queue is not self.queue or step < 1  # What is open may still lead on.
                self._try(queue, index + step if step else -1, step)

        self.tasks.run(partial(prepare, queue[index]), ready, refused)

    def _switch(self, source: Source, journal: Session | None) -> None:
        if self.session:
            self.session.close()
        self.keeper, self._may_advance, self._station_is_new = None, True, isinstance(source, Radio)
        if journal:
            self.session = journal
        elif isinstance(source, Path):
            from macroviz.session.file import FileSession

            self.session = FileSession(source, self.model, self.tempo_range, self.volume)
            if source != DEMO:
                self.settings.remember_file(source)
        else:
            from macroviz.session.live import LiveSession

            live = LiveSession(source, self.model, self.tempo_range, self.volume, journalling=self.settings.journalling)
            self.session, self.keeper = live, live.keeper
        self.changed.emit()
