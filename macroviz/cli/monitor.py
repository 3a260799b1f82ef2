"""`macroviz monitor`."""

import math
import os
import sys
import threading
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

import click

from macroviz.audio.playback.speaker import Volume
from macroviz.audio.sources import Source
from macroviz.cli.console import complain, print_lines
from macroviz.cli.options import model_option, tempo_range_option
from macroviz.cli.sources import source_options
from macroviz.model.file import load_model
from macroviz.outputs.osc import OscSender
from macroviz.outputs.recording import Recording
from macroviz.session.journals import JournalSink
from macroviz.session.live import LiveSession
from macroviz.session.sinks import JsonLinesSink, OscSink, Sink

_POLL_S = 0.1
_LAST_LINES_S = 3.0  # How long a monitor that is told to stop waits for a reader that has stalled.


class _StatusSink(Sink):
    """Tells of the source's troubles on standard error."""

    def write(self, part: Recording) -> None:
        for event in part.readings.events:
            if event.status in ("failed", "lost", "notice"):
                complain(f"{event.text}{'; trying again' * (event.status == 'lost')}")


@click.command("monitor")
@source_options
@click.option(
    "--duration",
    "duration_s",
    type=click.FloatRange(min=0, min_open=True),
    metavar="S",
    help="Stop after this many seconds.",
)
@click.option("--osc", metavar="HOST:PORT", help="Also send the readings as OSC messages.")
@click.option("--journal", type=click.Path(path_type=Path), metavar="FILE", help="Also save them in a new journal.")
@click.option("--play", is_flag=True, help="Play files and radio aloud.")
@model_option
@tempo_range_option
def command(
    sources: list[Source],
    duration_s: float | None,
    osc: str | None,
    journal: Path | None,
    play: bool,
    model_path: Path | None,
    tempo_range: tuple[float, float] | None,
) -> None:
    """Follow a source with no window, printing JSON lines.

    SOURCE is a station's URL, or files, folders and playlists, which go by in real time as a queue. A source that is
    lost is tried again until it is back. Ctrl-C stops.
    """
    if not sources:
        raise click.UsageError("Name a source: a file, a URL, --demo, --input NAME or --system-audio.")
    model = load_model(model_path)
    reader_left = threading.Event()

    def show(lines: Iterable[str]) -> None:
        if not print_lines(lines):
            reader_left.set()

    with ExitStack() as stack:
        sinks = [_StatusSink(), JsonLinesSink(show)]
        if osc:
            sinks.append(OscSink(stack.enter_context(OscSender(osc, model.legend))))
        if journal:
            sinks.append(JournalSink(journal))
        volume, until_s = Volume() if play else None, duration_s or math.inf
        session = LiveSession(sources[0], model, tempo_range, volume, sinks=sinks, keep_history=False, until_s=until_s)
        try:
            with suppress(KeyboardInterrupt):
                _follow(session, sources[1:], reader_left)
                session.close()
                session.wait_closed()
        finally:
            session.close()
            has_closed = session.wait_closed(_LAST_LINES_S)
            _tell_errors(session)
    if not has_closed:
        complain("stopped before an output had taken the last readings")
        os._exit(1)  # Python would wait for the stalled output.
    sys.exit(int(session.failed))


def _follow(session: LiveSession, queue: list[Source], reader_left: threading.Event) -> None:
    """Until the queue ends, the time is up, or an output is gone."""
    coming = iter(queue)
    while not (reader_left.wait(_POLL_S) or session.time_is_up or session.has_lost_sink):
        _tell_errors(session)
        if session.finished:
            if (source := next(coming, None)) is None:
                return
            session.go_on_with(source)


def _tell_errors(session: LiveSession) -> None:
    while session.errors:
        complain(session.errors.popleft())
