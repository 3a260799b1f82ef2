"""Showing the progress of long work, and stopping it."""

import json
import os
import signal
import stat
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from macroviz.cli import complain
from macroviz.text import one_line
from macroviz.training.workers import Workers

_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"


@contextmanager
def open_workers(jobs: int | None, *, lines: bool = False) -> Iterator[Workers]:
    """With a bar on a terminal, and else a line for each stage. `lines` is for a program that runs this one."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    warnings.filterwarnings("ignore", ".* tasks ", module="joblib")  # Its advice on work that was stopped early.
    if lines and stat.S_ISFIFO(os.fstat(sys.stdin.fileno()).st_mode):
        threading.Thread(target=_stop_when_input_ends, daemon=True).start()
    with tqdm(total=1.0, bar_format=_BAR, leave=False, disable=lines or None, smoothing=0, miniters=0) as bar:
        shown = ""

        def progress(stage: str, done: float) -> None:
            nonlocal shown
            if lines:
                print(json.dumps({"stage": stage, "done": round(done, 4)}), flush=True)
            elif not bar.disable:
                bar.set_description_str(stage, refresh=False)
                bar.update(min(done, 1) - bar.n)
            elif stage != shown:
                print(stage, file=sys.stderr)
            shown = stage

        def skip(message: str) -> None:
            with tqdm.external_write_mode(sys.stderr):
                complain(f"skipped {one_line(message)}")

        yield Workers(jobs, progress, skip)


def _stop_when_input_ends() -> None:
    while os.read(sys.stdin.fileno(), 4096):
        pass
    signal.raise_signal(signal.SIGTERM)
