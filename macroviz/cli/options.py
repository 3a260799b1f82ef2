"""Options that several commands share."""

from pathlib import Path

import click

from macroviz.limits import MOST_OSC_OFFSET_MS

model_option = click.option(
    "--model", "model_path", type=click.Path(path_type=Path), metavar="FILE", help="A model from `macroviz train`."
)
tempo_range_option = click.option(
    "--tempo-range",
    type=(float, float),
    metavar="LOW HIGH",
    help="Keep the tempo within these bpm, to settle half and double: 120 180 for drum and bass.",
)
osc_offset_option = click.option(
    "--osc-offset",
    "osc_offset_ms",
    type=click.IntRange(-MOST_OSC_OFFSET_MS, MOST_OSC_OFFSET_MS),
    metavar="MS",
    help="Send each beat this many milliseconds early, to make up for the lights' delay. Negative is late.",
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(min=1), metavar="N", help="Busy threads or processes in all.  [default: every core]"
)
