"""The window's two sinks, OSC and the journal, which follow whichever session is sounding."""

from pathlib import Path
from typing import TYPE_CHECKING, cast

from macroviz.audio.sources import Radio, Source
from macroviz.files import data_folder
from macroviz.session.base import Session
from macroviz.session.journals import FolderJournalSink
from macroviz.session.sinks import OscSink
from macroviz.session.station_journals import StationJournalSink

if TYPE_CHECKING:
    from macroviz.outputs.osc import OscSender
    from macroviz.session.live import LiveSession


class SessionOutputs:
    def __init__(self, *, journalling: bool) -> None:
        self.osc: OscSender | None = None
        self.osc_offset_ms = 0
        self._journalling = journalling
        self._session: Session | None = None
        self._osc_sink: OscSink | None = None
        self._journal_sink: FolderJournalSink | None = None

    @property
    def journal_path(self) -> Path | None:
        """The journal that is being written."""
        sink = self._journal_sink
        return sink.path if sink and sink.is_open else None

    @property
    def osc_status(self) -> str:
        offset = f", beat {abs(self.osc_offset_ms)} ms {'early' if self.osc_offset_ms > 0 else 'late'}"
        return f"● OSC to {self.osc.target}{offset if self.osc_offset_ms else ''}" if self.osc else ""

    def new_journal_sink(self, source: Source) -> FolderJournalSink | None:
        """For a live session that is about to be made, so that it misses nothing."""
        if not self._journalling:
            return None
        folder = data_folder("journals")
        return StationJournalSink(folder, source) if isinstance(source, Radio) else FolderJournalSink(folder)

    def follow(self, session: Session, journal_sink: FolderJournalSink | None) -> None:
        """The session before it is closing, and closes its own sinks."""
        self._session, self._journal_sink, self._osc_sink = session, journal_sink, None
        self._attach_osc()

    def set_journalling(self, enabled: bool) -> None:
        self._journalling = enabled
        if not (self._session and self._session.is_live):
            return
        session = cast("LiveSession", self._session)
        if self._journal_sink:
            session.remove_sink(self._journal_sink)
        self._journal_sink = self.new_journal_sink(session.source)
        if self._journal_sink:
            session.add_sink(self._journal_sink)

    def set_osc(self, sender: "OscSender | None", offset_ms: int = 0) -> None:
        """Takes `sender` over, and closes the one before it. Beats are sent `offset_ms` early."""
        if self._session and self._osc_sink:
            self._session.remove_sink(self._osc_sink)
        if self.osc:
            self.osc.close()
        self.osc, self.osc_offset_ms, self._osc_sink = sender, offset_ms, None
        self._attach_osc()

    def _attach_osc(self) -> None:
        if self.osc and self._session and self._session.can_play:
            self._osc_sink = OscSink(self.osc, self.osc_offset_ms / 1000)
            self._session.add_sink(self._osc_sink)
