"""`macroviz monitor`."""

import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import click

from macroviz.audio.playback.speaker import Volume
from macroviz.audio.sources import Radio, Source, is_url
from macroviz.cli.console import complain, print_lines
from macroviz.cli.options import model_option, osc_offset_option, tempo_range_option
from macroviz.cli.side_by_side import Options, SideBySide
from macroviz.cli.sources import source_options
from macroviz.errors import AudioError, OutputError
from macroviz.model.file import load_model
from macroviz.outputs import jsonl
from macroviz.outputs.journal import SUFFIX
from macroviz.outputs.osc import OscSender
from macroviz.outputs.recording import Recording
from macroviz.session.alerts import ALERT_AFTER_S, Watch
from macroviz.session.following import MOST_FOLLOWED
from macroviz.session.journals import FolderJournalSink, JournalSink
from macroviz.session.live import LiveSession
from macroviz.session.sinks import JsonLinesSink, OscSink, Sink
from macroviz.session.station_journals import StationJournalSink, station_extras

_POLL_S = 0.25
_QUEUE_POLL_S = 0.1  # The longest gap between two files.
_LAST_LINES_S = 3.0  # How long a monitor that is told to stop waits for a reader that has stalled.
_SECONDS = click.FloatRange(min=0, min_open=True)


class _StatusSink(Sink):
    """Tells of the source's troubles on standard error."""

    def write(self, part: Recording) -> None:
        for event in part.readings.events:
            if event.status in ("failed", "lost", "notice"):
                complain(f"{event.text}{'; trying again' * (event.status == 'lost')}")


@click.command("monitor")
@source_options
@click.option("--favourites", is_flag=True, help="Also follow all your favourite stations.")
@click.option("--duration", "duration_s", type=_SECONDS, metavar="S", help="Stop after this many seconds.")
@click.option("--osc", metavar="HOST:PORT", help="Also send the readings as OSC messages.")
@osc_offset_option
@click.option("--journal", metavar="FILE|FOLDER", help="Also save them: in a new journal, or by station and day.")
@click.option("--keep-days", type=click.IntRange(min=1), metavar="N", help="Delete these stations' older journals.")
@click.option(
    "--alert-after",
    "alert_after_s",
    type=_SECONDS,
    default=ALERT_AFTER_S,
    show_default=True,
    metavar="S",
    help="Tell of a station's dead air or outage once it has lasted this long.",
)
@click.option("--quiet", is_flag=True, help="Print no JSON lines.")
@click.option("--play", is_flag=True, help="Play files and radio aloud. Of several stations, the first.")
@model_option
@tempo_range_option
def command(
    sources: list[Source],
    favourites: bool,
    duration_s: float | None,
    osc: str | None,
    osc_offset_ms: int | None,
    journal: str | None,
    keep_days: int | None,
    alert_after_s: float,
    quiet: bool,
    play: bool,
    model_path: Path | None,
    tempo_range: tuple[float, float] | None,
) -> None:
    """Follow sources with no window, printing JSON lines.

    SOURCE is the URLs of stations, which are followed side by side, or files, folders and playlists, which go by in
    real time as a queue. A source that is lost is tried again until it is back. Ctrl-C stops.
    """
    if not sources and not favourites:
        raise click.UsageError("Name a source: a file, a URL, --demo, --input NAME or --system-audio.")
    stations = _side_by_side(sources, favourites)
    if stations and osc:
        raise click.UsageError("--osc takes one source, as its messages do not say where they come from.")
    if osc_offset_ms is not None and not osc:
        raise click.UsageError("--osc-offset goes with --osc HOST:PORT.")
    if keep_days and not (journal and (stations or isinstance(sources[0], Radio))):
        raise click.UsageError("--keep-days goes with stations and --journal FOLDER.")
    folder = _journal_folder(journal, is_needed=bool(stations or keep_days))
    reader_left = threading.Event()

    def show(lines: Iterable[str]) -> None:
        try:
            if not print_lines(lines):
                reader_left.set()
        except OutputError:
            reader_left.set()
            raise

    options = Options(
        model=load_model(model_path),
        tempo_range=tempo_range,
        volume=Volume() if play else None,
        duration_s=duration_s or math.inf,
        folder=folder,
        keep_days=keep_days or 0,
        alert_after_s=alert_after_s,
        show=None if quiet else show,
    )
    if stations:
        several = SideBySide(stations, options)
        _run(lambda: several.follow(reader_left), lambda: [one.session for one in several.followers.values()])
        sys.exit(int(several.failed))
    with ExitStack() as stack:
        sinks = [_StatusSink(), *_journal_sinks(sources[0], journal, options)]
        if osc:
            sender = stack.enter_context(OscSender(osc, options.model.legend))
            sinks.append(OscSink(sender, (osc_offset_ms or 0) / 1000))
        sys.exit(int(_follow_queue(sources, sinks, options, reader_left)))


def _side_by_side(sources: list[Source], with_favourites: bool) -> dict[Radio, str]:
    """The stations and their names, or nothing if the sources are a queue, as the mirrors in a saved playlist are."""
    radios = [source for source in sources if isinstance(source, Radio)]
    given = click.get_current_context().params["given"]
    if not with_favourites and (len(radios) < 2 or len(given) < 2):
        if len(radios) > 1:
            complain("a playlist's streams are tried in turn; name their URLs, or use --favourites, to follow them all")
        return {}
    if len(radios) < len(sources):
        raise click.UsageError("Several stations are followed side by side, and files as a queue: give one kind.")
    if not all(map(is_url, given)):
        complain("every stream in these playlists is followed as a station of its own")
    stations = dict.fromkeys(radios, "")
    if with_favourites:
        from macroviz.session.favourites import favourites

        if not (kept := {Radio(station.url): station.name for station in favourites()}):
            raise AudioError("there are no favourites yet; add some in the window, or with `macroviz stations`")
        stations |= kept
    if len(stations) > MOST_FOLLOWED:
        raise AudioError(f"{len(stations)} stations are too many for one monitor; the limit is {MOST_FOLLOWED}")
    return stations


def _journal_folder(journal: str | None, *, is_needed: bool) -> Path | None:
    """None if `journal` names a file. The folder is made now, so that a wrong name is known at once."""
    if not journal or not (is_needed or journal.endswith(("/", os.sep)) or os.path.isdir(journal)):  # noqa: PTH112
        return None
    if journal.lower().endswith(SUFFIX) and is_needed:
        raise click.UsageError("Here --journal names a folder, in which each station gets a journal for each day.")
    try:
        Path(journal).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"{journal}: cannot be used as a folder: {error.strerror}") from error
    return Path(journal)


def _journal_sinks(source: Source, journal: str | None, options: Options) -> list[Sink]:
    if options.folder and isinstance(source, Radio):
        return [StationJournalSink(options.folder, source, keep_days=options.keep_days)]
    if options.folder:
        return [FolderJournalSink(options.folder)]
    extras = station_extras(source) if isinstance(source, Radio) else None
    return [JournalSink(Path(journal), extras)] if journal else []


def _follow_queue(queue: list[Source], sinks: list[Sink], options: Options, reader_left: threading.Event) -> bool:
    """Until it ends, the time is up, or an output is gone. Returns whether anything failed."""
    watch, coming = Watch(options.alert_after_s), iter(queue)
    sinks = [*sinks, watch, *([JsonLinesSink(options.show)] if options.show else [])]
    session = LiveSession(
        next(coming),
        options.model,
        options.tempo_range,
        options.volume,
        sinks=sinks,
        keep_history=False,
        until_s=options.duration_s,
    )

    def follow() -> None:
        poll_s = _QUEUE_POLL_S if len(queue) > 1 else _POLL_S
        while not (reader_left.wait(poll_s) or session.time_is_up or session.has_lost_sink):
            _tell_errors(session)
            for alert in watch.alerts(session.now_s) if isinstance(session.source, Radio) else ():
                complain(f"{session.name}: {alert.text}")
                if options.show and session.started_at is not None:
                    options.show([jsonl.line(alert.to_json())])
            if session.finished:
                if (source := next(coming, None)) is None:
                    return
                session.go_on_with(source)

    _run(follow, lambda: [session])
    return session.failed


def _run(follow: Callable[[], None], sessions: Callable[[], Sequence[LiveSession]]) -> None:
    """Follows to the end or to Ctrl-C, and then lets the sessions' outputs finish."""
    try:
        with suppress(KeyboardInterrupt):
            follow()
            _close(sessions(), math.inf)
    finally:
        has_closed = _close(sessions(), _LAST_LINES_S)
    if not has_closed:
        complain("stopped before an output had taken the last readings")
        os._exit(1)  # Python would wait for the stalled output.


def _close(sessions: Sequence[LiveSession], patience_s: float) -> bool:
    deadline = time.monotonic() + patience_s
    for session in sessions:
        session.close()
    closed = [s.wait_closed(None if patience_s == math.inf else max(deadline - time.monotonic(), 0)) for s in sessions]
    for session in sessions:
        _tell_errors(session)
    return all(closed)


def _tell_errors(session: LiveSession) -> None:
    while session.errors:
        complain(session.errors.popleft())
