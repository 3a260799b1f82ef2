"""`macroviz monitor`."""

import math
import signal
import sys
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from queue import Empty, Queue

import click

from macroviz.audio.playback.speaker import Volume
from macroviz.audio.sources import Source
from macroviz.cli import complain
from macroviz.cli.options import model_option, tempo_range_option
from macroviz.cli.sources import source_options
from macroviz.errors import OutputError
from macroviz.features.grid import HOP_S
from macroviz.model.file import load_model
from macroviz.model.scorer import Model
from macroviz.outputs import jsonl
from macroviz.outputs.journal import JournalWriter
from macroviz.outputs.osc import OscSender
from macroviz.session.listener import Listener
from macroviz.tracking.readings import Readings

_BACKLOG = 600  # Tables waiting for a slow reader of standard output. Past it, the listener marks a gap.
_LAST_READING_S = 0.5  # How long after --duration the reading for that very moment may still come.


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
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    failed = False
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        outputs: list[Callable[[Readings], None]] = []
        if osc:
            outputs.append(stack.enter_context(OscSender(osc, model.legend)).send)
        queue = _follow(sources, model, tempo_range, Volume() if play else None, duration_s or math.inf)
        for listener, readings in stack.enter_context(closing(queue)):
            for event in readings.events:
                if event.status in ("failed", "lost", "notice"):
                    complain(f"{event.text}{'; trying again' * (event.status == 'lost')}")
                    failed |= event.status == "failed"
            if _print not in outputs:
                if any(event.status == "failed" for event in readings.events):
                    continue
                name, started_at = listener.name, listener.started_at
                if journal:
                    writer = JournalWriter(
                        journal, model.legend, source=name, started_at=started_at, on_trouble=complain
                    )
                    outputs.append(stack.enter_context(writer).write)
                _echo(jsonl.line(jsonl.header(model.legend, source=name, started_at=started_at)))
                outputs.append(_print)
            for output in outputs:
                output(readings)
    sys.exit(int(failed))


def _print(readings: Readings) -> None:
    _echo(*jsonl.lines(readings))


def _echo(*lines: str) -> None:
    try:
        sys.stdout.writelines(f"{line}\n" for line in lines)
        sys.stdout.flush()
    except BrokenPipeError:
        raise  # The reader has had enough, and click leaves quietly.
    except OSError as error:
        sys.stdout = None  # Or Python tries again at exit, and complains at length.
        raise OutputError(f"standard output cannot be written: {error.strerror}") from error


def _follow(
    sources: list[Source], model: Model, tempo_range: tuple[float, float] | None, volume: Volume | None, end_s: float
) -> Generator[tuple[Listener, Readings], None, None]:
    """The sources in turn on one clock, up to `end_s`."""
    arrivals: Queue[Readings] = Queue(_BACKLOG)
    start_s = 0.0
    for source in sources:
        listener = Listener(
            source, model=model, on_readings=arrivals.put, tempo_range=tempo_range, volume=volume, start_s=start_s
        )
        listener.start()
        try:
            while listener.running or not arrivals.empty():
                try:
                    readings = arrivals.get(timeout=0.2)
                except Empty:
                    if listener.position_s > end_s + _LAST_READING_S:
                        return
                    continue
                times = readings["time"]
                if len(times) and times[-1] > end_s - HOP_S / 2:
                    yield listener, replace(readings, records=readings.records[times < end_s + HOP_S / 2])
                    return
                yield listener, readings
        finally:
            listener.stop()
        start_s = math.ceil(listener.position_s / HOP_S) * HOP_S
