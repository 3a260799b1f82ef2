"""`macroviz evaluate`: a model's accuracy on labelled folders."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from macroviz.cli.console import complain, print_lines
from macroviz.cli.options import jobs_option, model_option

if TYPE_CHECKING:
    from macroviz.training.evaluation import Evaluation

_WIDEST_LINE = 110
_SHORTEST_HEADING = 5  # As wide as "100.0".


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@model_option
@jobs_option
def command(folder: Path, model_path: Path | None, jobs: int | None) -> None:
    """Score a model on labelled audio.

    FOLDER holds one folder of audio for each genre, or is a CSV list as for `train`. Prints the accuracy per 3 s and
    per file, each a mean over genres with a 95% interval from resampling the artists, and the confusion matrix. Inner
    folders named after the model's styles get the same.
    """
    from macroviz.cli.progress import open_workers
    from macroviz.model.file import load_model
    from macroviz.training.evaluation import evaluate

    model = load_model(model_path)
    with open_workers(jobs) as workers:
        genres, styles = evaluate(folder, model, workers)
    if seen := genres.seen_artists:
        complain(f"warning: {seen} of the {genres.artists} artists were in training, which flatters the model")
    if genres.unknown_labels:
        complain(f"left out of the accuracy, as unknown to the model: {', '.join(genres.unknown_labels)}")
    print_lines(
        [f"{genres.files} files of music by {genres.artists} artists (a file with no artist tag counts as one)"]
    )
    print_lines(_figures(genres))
    if styles:
        print_lines(["", f"Styles: {styles.files} files by {styles.artists} artists", *_figures(styles)])


def _figures(found: "Evaluation") -> list[str]:
    lines = [
        f"{name:17}{accuracy.value:6.1%}  (95% interval {accuracy.low:.1%} to {accuracy.high:.1%})"
        for name, accuracy in (("Per 3 s segment:", found.per_segment), ("Per clip:", found.per_clip))
    ]
    return [*lines, "", *_matrix(found)]


def _matrix(found: "Evaluation") -> list[str]:
    """The headings are cut short until the table fits a terminal, for as long as they stay distinct."""
    from macroviz.outputs.summary import aligned

    cells = [[f"{100 * share:.1f}" for share in shares] for shares in found.matrix]
    rows = [[label, *row] for label, row in zip(found.labels, cells, strict=True)]
    letters = max(map(len, found.answers))
    while True:
        headings = [answer[:letters] for answer in found.answers]
        lines = aligned([["% of segments", *headings], *rows], words=(0,)).splitlines()
        letters -= 1
        stay_distinct = len({answer[:letters] for answer in found.answers}) == len(set(found.answers))
        if len(lines[0]) <= _WIDEST_LINE or letters < _SHORTEST_HEADING or not stay_distinct:
            return lines
