"""The user's stations: which are followed, which is heard, and what each has to say. It draws nothing."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, cast

from PySide6.QtCore import QObject, QTimer, Signal

from macroviz.audio.radio.directory import Directory, Station
from macroviz.audio.sources import Radio
from macroviz.errors import OutputError
from macroviz.files import data_folder
from macroviz.gui.controller import Controller
from macroviz.model.legend import genre_title
from macroviz.outputs.reports.logs import Log
from macroviz.outputs.reports.plays import Play
from macroviz.outputs.reports.totals import KIND_NAMES
from macroviz.outputs.text import time_of_day
from macroviz.session import favourites
from macroviz.session.alerts import Watch
from macroviz.session.following import MOST_FOLLOWED, Follower
from macroviz.session.live import LiveSession
from macroviz.session.sinks import Sink
from macroviz.session.station_journals import StationJournalSink

_POLL_MS = 250
_BACK_SHOWN_S = 60.0
_CURRENT_S = 20.0  # A log that ends longer ago than this does not say what is on the air.

Tone = Literal["plain", "good", "warning", "alarm"]


@dataclass(eq=False)
class Row:
    """`recent` is the log of the last hour, which the view keeps fresh."""

    station: Station
    follower: Follower | None = None
    journal: StationJournalSink | None = None
    recent: Log | None = None
    alert: str = ""  # As it was told, for as long as it stands.

    @property
    def name(self) -> str:
        return self.station.name or self.station.shown_url

    @property
    def on_air(self) -> Play | None:
        log = self.recent
        if not (log and self.follower) or time.time() - (log.started_at or 0.0) - log.plays[-1].end_s > _CURRENT_S:
            return None
        return log.plays[-1]

    @property
    def genre(self) -> str:
        play = self.on_air
        return genre_title(play.style or play.genre) if play and self.follower and not self.follower.cause else ""

    @property
    def state(self) -> tuple[str, Tone]:
        """The line under its name."""
        if not self.follower:
            return "Not followed", "plain"
        watch, cause = self.follower.watch, self.follower.cause
        if watch.alert:
            return ": ".join(filter(None, [watch.alert.text.capitalize(), cause])), "alarm"
        if cause:
            return f"Trying again: {cause}", "warning"
        if watch.back and time.time() - watch.back[0] < _BACK_SHOWN_S:
            return f"Back at {time_of_day(watch.back[0])}, after {watch.back[1]}", "good"
        if (play := self.on_air) and play.kind != "lost":
            return play.name or KIND_NAMES[play.kind], "plain"
        return {"connecting": "Connecting…", "ended": "Ended"}.get(
            self.follower.session.listener.status, "Listening…"
        ), "plain"


class Roster(QObject):
    """Goes on in the background whichever view is shown. Those that were followed last time are followed again."""

    changed = Signal()  # The rows, or which are followed or heard.
    alerted = Signal(str)
    alert_ended = Signal(str)

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.directory = Directory()
        self.rows: list[Row] = []
        self.heard: Row | None = None
        self._controller = controller
        self._silenced: LiveSession | None = None  # The Listen view's, while a station is heard here.
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._poll)

    @property
    def followed(self) -> list[Row]:
        return [row for row in self.rows if row.follower]

    def load(self) -> None:
        def read() -> None:
            for station, is_followed in favourites.favourites().items():
                self.rows.append(row := Row(station))
                if is_followed:
                    self._start(row)

        self._with_store(read)
        self.changed.emit()

    def row_of(self, station: Station) -> Row | None:
        return next((row for row in self.rows if row.station.url == station.url), None)

    def add(self, stations: Sequence[Station]) -> None:
        """Keeps them without following them."""
        known = {row.station.url for row in self.rows}
        self.rows += [Row(station) for station in stations if station.url not in known]
        self._with_store(partial(favourites.save_favourites, stations))
        self.changed.emit()

    def follow(self, station: Station) -> Row:
        if not (row := self.row_of(station)):
            self.rows.append(row := Row(station))
        if not row.follower and self._start(row):
            count = partial(self.directory.count_start, row.station)
            self._controller.tasks.run(count, lambda _: None, self._controller.failed.emit)
            if not favourites.can_be_saved(station):
                self._controller.hinted.emit(f"It is followed only until you quit: {favourites.NOT_SAVED}")
        self._save(row)
        self.changed.emit()
        return row

    def stop(self, row: Row) -> None:
        self._stop(row)
        self._save(row)
        self.changed.emit()

    def remove(self, row: Row) -> None:
        """Its journals stay."""
        self._stop(row)
        self.rows.remove(row)
        self._with_store(partial(favourites.remove_favourite, row.station.url))
        self.changed.emit()

    def hear(self, row: Row | None) -> None:
        """One thing sounds at a time: a file in the Listen view is paused, and a station there goes on unheard."""
        if self.heard and self.heard.follower:
            self.heard.follower.set_volume(None)
        self.heard = row if row and self.follow(row.station).follower else None
        sounding = self._controller.sounding
        if self.heard and self.heard.follower:
            if sounding and self._is_listen_audible and sounding.is_live:
                self._silenced = cast(LiveSession, sounding)
                self._silenced.set_volume(None)
            elif sounding and self._is_listen_audible:
                sounding.toggle()
            self.heard.follower.set_volume(self._controller.volume)
        elif self._silenced:
            self._silenced.set_volume(self._controller.volume)
            self._silenced = None
        self.changed.emit()

    def apply_settings(self) -> None:
        settings = self._controller.settings
        for row in self.rows:
            if row.follower and row.journal:
                row.follower.watch.alert_after_s, row.journal.keep_days = settings.alert_after_s, settings.keep_days

    def close(self) -> None:
        self._timer.stop()
        for row in self.rows:
            if row.follower:
                row.follower.close()

    @property
    def _is_listen_audible(self) -> bool:
        sounding = self._controller.sounding
        return bool(sounding and sounding.playing and sounding.is_audible)

    def _start(self, row: Row) -> bool:
        controller, radio = self._controller, Radio(row.station.url)
        if len(self.followed) >= MOST_FOLLOWED:
            controller.failed.emit(f"{row.name} is not followed: the limit is {MOST_FOLLOWED} stations at once")
            return False

        def new_sinks() -> list[Sink]:
            folder, keep_days = data_folder("journals"), controller.settings.keep_days
            row.journal = StationJournalSink(folder, radio, name=row.station.name, keep_days=keep_days)
            return [row.journal]

        row.follower = Follower(radio, controller.model, new_sinks, watch=Watch(controller.settings.alert_after_s))
        self._timer.start()
        return True

    def _stop(self, row: Row) -> None:
        if row is self.heard:
            self.hear(None)
        self._end_alert(row)
        if follower := row.follower:
            row.follower = None
            follower.close()
            session, failed = follower.session, self._controller.failed.emit
            self._controller.tasks.run(session.wait_closed, lambda _: list(map(failed, session.errors)), failed)

    def _poll(self) -> None:
        if self.heard and self._is_listen_audible:
            self.hear(None)
        for row in self.rows:
            if row.follower:
                self._take_news(row, row.follower)

    def _take_news(self, row: Row, follower: Follower) -> None:
        for alert in follower.poll():
            self._end_alert(row)
            if alert.status == "back":
                self._controller.succeeded.emit(f"{row.name} is {alert.text}")
            elif trouble := follower.watch.alert:
                row.alert = f"{row.name}: {trouble.words} since {time_of_day(trouble.began_at)}"
                self.alerted.emit(row.alert)
        while follower.watch.notices:
            self._controller.hinted.emit(follower.watch.notices.popleft())
        while follower.errors:
            self._controller.failed.emit(follower.errors.popleft())
        if not row.station.name and follower.session.name != follower.radio.name:
            row.station = replace(row.station, name=follower.session.name)
            self._save(row)

    def _end_alert(self, row: Row) -> None:
        if row.alert:
            self.alert_ended.emit(row.alert)
            row.alert = ""

    def _save(self, row: Row) -> None:
        self._with_store(partial(favourites.save_favourites, [row.station], followed=bool(row.follower)))

    def _with_store(self, use: Callable[[], object]) -> None:
        """Stations can be followed without it."""
        try:
            use()
        except OutputError as error:
            self._controller.failed.emit(str(error))
