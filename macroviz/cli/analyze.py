"""`macroviz analyze`: the sections of files, folders and journals, and their exports."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from macroviz.cli.console import complain, print_lines
from macroviz.cli.options import jobs_option, model_option, tempo_range_option

if TYPE_CHECKING:
    from macroviz.outputs.recording import Recording


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(readable=False))
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="Write DIR/<name>.<format> for each file.")
@click.option(
    "--format",
    "formats",
    multiple=True,
    type=click.Choice(["csv", "json", "cue", "labels", "png", "svg", "pdf", "timeline.png"], case_sensitive=False),
    metavar="FORMAT",
    help="What --out writes; repeat it for several: csv, json, cue, labels, png (a picture as in the window), or the "
    "timeline as a figure for print: svg, pdf, timeline.png.  [default: csv]",
)
@click.option("--dark", is_flag=True, help="Draw the figures for print on a dark ground.")
@click.option("--tracks", type=click.Path(path_type=Path), metavar="FILE", help="Save one row per track as CSV.")
@click.option("--features", is_flag=True, help="Add each window's named features to CSV and JSON.")
@jobs_option
@model_option
@tempo_range_option
def command(
    paths: tuple[str, ...],
    out: Path | None,
    formats: tuple[str, ...],
    dark: bool,
    tracks: Path | None,
    features: bool,
    jobs: int | None,
    model_path: Path | None,
    tempo_range: tuple[float, float] | None,
) -> None:
    """Print the sections of files, and export them.

    PATH is audio, a folder, a playlist or a journal. A folder gets one table, with a row for each file. A bad file
    gets one line on standard error and exit status 1, and the others are still done.
    """
    from macroviz.outputs.summary import save_tracks, tracks_table
    from macroviz.session import batch, batch_plan
    from macroviz.text import one_line

    if (formats or features) and out is None:
        raise click.UsageError("--format and --features need --out DIR to write to.")
    forms = tuple(dict.fromkeys(formats or ["csv"])) if out else ()
    if tracks and tracks.suffix.lower() != ".csv":
        # Also what saves a track from `--tracks *.mp3`.
        raise click.UsageError(f"--tracks writes CSV, so its file must end in .csv: {one_line(str(tracks))}")
    recipe = batch.Recipe(model_path, tempo_range, features, out, forms, partial(_draw, dark=dark))
    if batch.DRAWN_FORMATS.intersection(forms):
        from macroviz.gui import require_qt, require_three_axes

        if "png" in forms:
            require_three_axes(recipe.model.legend, model_path)
        require_qt()
    recipe.check()
    plan = batch_plan.plan(paths, exporting=out is not None)
    tasks = plan.tasks
    if tracks:
        batch_plan.require_unused(tracks, tasks, out or Path(), forms)
    for line in *plan.problems, *plan.left_out:
        complain(line)
    failed, rows, saving = bool(plan.problems), [], bool(out or tracks)
    is_folder = any(map(os.path.isdir, paths))
    with batch.results(tasks, recipe, jobs) as results, _progress(len(tasks)) as advancing:
        for result in results:
            with advancing():
                for message in result.messages:
                    complain(message)
                if result.track:
                    rows.append(result.track)
                if result.track and not is_folder:
                    _show(f"{one_line(result.track.name)}\n{result.sections}\n", saving=saving)
            failed |= result.failed
    if rows and (len(tasks) > 1 or is_folder):
        _show(tracks_table(rows), saving=saving)
    if rows and tracks:
        save_tracks(rows, tracks)
    sys.exit(int(failed))


def _draw(recording: "Recording", path: Path, form: str, *, dark: bool) -> None:
    if form == "png":
        from macroviz.gui.listen.panels.picture import save_picture

        save_picture(recording, path)
    else:
        from macroviz.gui.figures.timeline import save_timeline

        save_timeline(recording, path, dark=dark)


@contextmanager
def _progress(files: int) -> Iterator[Callable[[], AbstractContextManager]]:
    """Gives a context in which to print one file's results, clear of the progress bar."""
    if files < 2 or not sys.stderr.isatty():
        yield nullcontext
        return
    from tqdm import tqdm

    def advancing() -> AbstractContextManager:
        bar.update()
        return bar.external_write_mode()

    with tqdm(total=files, unit="file", leave=False) as bar:
        yield advancing


def _show(text: str, *, saving: bool) -> None:
    """When the reader of a pipe has left, files that were asked for are still written."""
    if not print_lines([text]) and not saving:
        sys.exit(0)
