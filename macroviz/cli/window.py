"""`macroviz [SOURCE]`: the window."""

import sys
from pathlib import Path

import click

from macroviz.audio.sources import Source
from macroviz.cli.options import model_option, osc_offset_option, tempo_range_option
from macroviz.cli.sources import LEFT_OUT, source_options


@click.command()
@source_options
@model_option
@tempo_range_option
@click.option("--osc", metavar="HOST:PORT", help="Send OSC from the start.")
@osc_offset_option
def command(
    sources: list[Source],
    model_path: Path | None,
    tempo_range: tuple[float, float] | None,
    osc: str | None,
    osc_offset_ms: int | None,
) -> None:
    """Open the window. This is what `macroviz` does without a command.

    SOURCE is a file, a folder, a playlist, a journal or a stream's address; several play as a queue. With none, the
    window offers them and opens no microphone.
    """
    from macroviz.gui import require_qt
    from macroviz.gui.opening import open_model, require_something_to_show

    if osc_offset_ms is not None and osc is None:
        raise click.UsageError("--osc-offset goes with --osc HOST:PORT.")
    model = open_model(model_path) if model_path else None
    if Path(sys.argv[0]).stem != "macroviz-window":  # From a desktop, only the window can name a bad file.
        require_something_to_show(sources)
    require_qt()
    from macroviz.gui.launch import open_window, run

    window = open_window(sources, model, tempo_range)
    window.controller.model_path = model_path or window.controller.model_path
    window.controller.tell_left_out(click.get_current_context().meta[LEFT_OUT])
    if osc is not None:
        window.controller.send_osc(osc, osc_offset_ms)
    run(window)
