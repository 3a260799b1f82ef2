"""Showing the progress of long work, and stopping it."""

import json
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from macroviz.cli.console import complain, print_error, print_lines, stop_when_input_ends
from macroviz.text import one_line
from macroviz.training.workers import Workers

_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"


@contextmanager
def open_workers(jobs: int | None, *, lines: bool = False) -> Iterator[Workers]:
    """With a bar on a terminal, and else a line for each stage. `lines` is for a program that runs this one."""
    warnings.filterwarnings("ignore", ".* tasks ", module="joblib")  # Its advice on work that was stopped early.
    if lines:
        stop_when_input_ends()
    with tqdm(total=1.0, bar_format=_BAR, leave=False, disable=lines or None, smoothing=0, miniters=0) as bar:
        shown = ""

        def progress(stage: str, done: float) -> None:
            nonlocal shown
            if lines:
                print_lines([json.dumps({"stage": stage, "done": round(done, 4)})])
            elif not bar.disable:
                bar.set_description_str(stage, refresh=False)
                bar.update(min(done, 1) - bar.n)
            elif stage != shown:
                print_error(stage)
            shown = stage

        def skip(message: str) -> None:
            with tqdm.external_write_mode(sys.stderr):
                complain(f"skipped {one_line(message)}")

        yield Workers(jobs, progress, skip)
