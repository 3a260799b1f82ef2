"""Options that several commands share."""

from pathlib import Path

import click

model_option = click.option(
    "--model", "model_path", type=click.Path(path_type=Path), metavar="FILE", help="A model from `macroviz train`."
)
tempo_range_option = click.option(
    "--tempo-range",
    type=(float, float),
    metavar="LOW HIGH",
    help="Keep the tempo within these bpm, to settle half and double: 120 180 for drum and bass.",
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(min=1), metavar="N", help="Busy threads or processes in all.  [default: every core]"
)
