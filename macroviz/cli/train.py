"""`macroviz train`: a model from folders of labelled audio."""

from pathlib import Path

import click

from macroviz.cli.options import jobs_option


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--out", required=True, type=click.Path(path_type=Path), metavar="FILE", help="The model, as NAME.npz.")
@click.option(
    "--method",
    type=click.Choice(["default", "classification", "clustering"]),
    default="default",
    help="The default recipe, which is the most accurate, or one of the paper's two genetic searches.",
)
@click.option(
    "--axis",
    "axes",
    multiple=True,
    metavar="NAME=GENRE",
    help="Name the axis where GENRE (or GENRE+GENRE) is at home. Repeat it: top corner, right, left.",
)
@click.option("--genre", "genres", multiple=True, metavar="NAME", help="Use only this genre folder; repeat it.")
@click.option("--styles", is_flag=True, help="Also learn a style from each folder inside a genre's folder.")
@click.option(
    "--usual",
    multiple=True,
    metavar="GENRE",
    help="When a crowd drowns the music, take this genre to be twice as likely as the others; repeat it.",
)
@click.option(
    "--backbone",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Build on this result of scripts/fit_backbone.py, and not on the shipped backbone.",
)
@click.option("--reels", is_flag=True, help="Also write a minute of each axis' most typical excerpts, as WAV.")
@click.option("--seed", type=click.IntRange(0, 2**31), default=0, metavar="N", help="One seed gives one model.")
@click.option(
    "--clusters",
    type=click.IntRange(2, 4),
    metavar="N",
    help="Searches: 2 to 4 axes; the window needs 3.  [default: 3; clustering tries 2 and 3]",
)
@click.option("--generations", type=click.IntRange(min=1), metavar="N", help="Searches: how long.  [default: 20]")
@click.option(
    "--held-out",
    type=click.Path(path_type=Path),
    metavar="FOLDER",
    help="Searches: report on this folder.  [default: a quarter of the artists]",
)
@jobs_option
@click.option("--progress-lines", is_flag=True, hidden=True)  # How the window follows, and cancels, its training.
def command(
    folder: Path,
    out: Path,
    method: str,
    axes: tuple[str, ...],
    genres: tuple[str, ...],
    styles: bool,
    usual: tuple[str, ...],
    backbone: Path | None,
    reels: bool,
    seed: int,
    clusters: int | None,
    generations: int | None,
    held_out: Path | None,
    jobs: int | None,
    progress_lines: bool,
) -> None:
    """Train a model on your own genres.

    FOLDER holds one folder of audio for each genre, or is a CSV file with the columns path, genre and perhaps style.
    An HTML report is written beside the model. Unreadable files are listed and skipped.
    """
    if method == "default" and (clusters not in (None, 3) or generations or held_out):
        raise click.UsageError("--clusters, --generations and --held-out need --method classification or clustering.")
    if method != "default" and (styles or usual or backbone):
        raise click.UsageError("--styles, --usual and --backbone need the default method.")
    named = [axis.partition("=") for axis in axes]
    if not all(name.strip() and name.isprintable() and homes for name, _, homes in named):
        raise click.UsageError("--axis takes NAME=GENRE, such as --axis warm=house.")

    from macroviz.cli.progress import open_workers
    from macroviz.text import one_line
    from macroviz.training.fitting.descriptors import AxisName
    from macroviz.training.outcome import Request
    from macroviz.training.report.reels import reel_paths
    from macroviz.training.trainer import train

    # A genre such as drum+bass has a plus of its own.
    names = [AxisName(name, (to,) if (folder / to).is_dir() else tuple(to.split("+"))) for name, _, to in named]
    request = Request(
        method,
        seed,
        clusters,
        generations or Request.generations,
        tuple(names),
        genres,
        held_out,
        reels,
        styles,
        usual,
        backbone,
    )
    with open_workers(jobs, lines=progress_lines) as workers:
        outcome = train(folder, out, request, workers)
    legend = outcome.model.legend
    lines = [
        f"Model:    {out}" + ("" if len(legend.axes) == 3 else " (the window needs one with --clusters 3)"),
        f"Report:   {out.with_suffix('.html')}",
        *(f"Reel:     {path}" for path in reel_paths(out, legend.axes) if reels),
        f"Axes:     {', '.join(legend.axes)}",
        f"Genres:   {', '.join(legend.genres)}",
        *([f"Styles:   {', '.join(legend.styles)}"] if legend.styles else []),
        f"Held out: {outcome.held_out.matrix().diagonal().mean():.1%} of 3 s excerpts get the right genre",
    ]
    if not progress_lines:
        click.echo("\n".join(map(one_line, lines)))
