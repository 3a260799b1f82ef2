"""`macroviz evaluate`: a model's accuracy on labelled folders."""

from pathlib import Path

import click

from macroviz.cli import complain
from macroviz.cli.options import jobs_option, model_option


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@model_option
@jobs_option
def command(folder: Path, model_path: Path | None, jobs: int | None) -> None:
    """Score a model on labelled audio.

    FOLDER holds one folder of audio for each genre. Prints the accuracy per 3 s and per file, each a mean over genres
    with a 95% interval from resampling the artists, and the confusion matrix.
    """
    from macroviz.cli.progress import open_workers
    from macroviz.model.file import load_model
    from macroviz.outputs.summary import aligned
    from macroviz.text import one_line
    from macroviz.training.evaluation import evaluate

    model = load_model(model_path)
    with open_workers(jobs) as workers:
        found = evaluate(folder, model, workers)
    if found.seen_artists:
        complain(
            f"warning: {found.seen_artists} of the {found.artists} artists were in training, which flatters the model"
        )
    if found.unknown_labels:
        complain(one_line(f"left out of the accuracy, as unknown to the model: {', '.join(found.unknown_labels)}"))
    click.echo(f"{found.files} files of music by {found.artists} artists (a file with no artist tag counts as one)")
    for name, accuracy in ("Per 3 s segment:", found.per_segment), ("Per clip:", found.per_clip):
        click.echo(f"{name:17}{accuracy.value:6.1%}  (95% interval {accuracy.low:.1%} to {accuracy.high:.1%})")
    rows = [["% of segments", *found.answers]]
    for label, shares in zip(found.labels, found.matrix, strict=True):
        rows.append([label, *(f"{100 * share:.1f}" for share in shares)])
    click.echo(f"\n{aligned(rows, words=(0,))}")
