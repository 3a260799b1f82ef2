"""The work of `macroviz analyze`: what is done with each file, and in which process."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from macroviz.api import analyze
from macroviz.errors import MacrovizError, OutputError
from macroviz.log import explain
from macroviz.model.file import load_model
from macroviz.model.scorer import Model
from macroviz.outputs.exports import export
from macroviz.outputs.journal import is_journal, read_journal
from macroviz.outputs.recording import Recording
from macroviz.outputs.summary import Track, sections_table, summarize_track
from macroviz.session import markers
from macroviz.session.batch_plan import Task
from macroviz.session.store import store_path
from macroviz.tracking.analyzer import Analyzer

_FORMATS_WITH_MARKERS = frozenset({"json", "labels", "png"})
_load_model = cache(load_model)


@dataclass(frozen=True)
class Recipe:
    """What is done with every file."""

    model_path: Path | None
    tempo_range: tuple[float, float] | None
    features: bool
    out: Path | None
    formats: tuple[str, ...]
    save_picture: Callable[[Recording, Path], None] | None = None  # For PNG, which only the window's code can draw.

    @property
    def model(self) -> Model:
        return _load_model(self.model_path)

    def check(self) -> None:
        """Raises now, once, what would otherwise be wrong for each file."""
        Analyzer(16_000, model=self.model, tempo_range=self.tempo_range)
        if self.out:
            try:
                self.out.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise OutputError(f"{self.out}: cannot be used as a folder: {error.strerror}") from error


@dataclass(frozen=True)
class Result:
    messages: list[str]
    failed: bool
    track: Track | None = None
    sections: str = ""


def process(task: Task, recipe: Recipe, threads: int) -> Result:
    """Whatever goes wrong with one file is its result, so the others are still done."""
    try:
        return _process(task, recipe, threads)
    except Exception as error:
        return Result([explain(error, task.path)], failed=True)


def _process(task: Task, recipe: Recipe, threads: int) -> Result:
    recording = _read(task.path, recipe, threads)
    readings, failed = recording.readings, False
    messages = [event.text for event in readings.events if event.status == "notice" and event.text]
    if _FORMATS_WITH_MARKERS.intersection(recipe.formats) and os.path.exists(store_path()):  # noqa: PTH110
        stored = markers.of_journal(task.path, recording) if is_journal(task.path) else markers.of_file(task.path)
        messages += filter(None, [stored.trouble])
        if stored.edits:
            events = tuple(markers.edited(readings.events, stored.edits))
            recording = replace(recording, readings=replace(readings, events=events))
    for form in recipe.formats:
        try:
            _write(recording, task.export_path(recipe.out or Path(), form), form, recipe)
        except MacrovizError as error:
            messages.append(str(error))
            failed = True
    sections = readings.sections()
    track = summarize_track(str(task.path), readings, sections)
    return Result(messages, failed, track, sections_table(sections, readings.legend.axes))


def _read(path: Path, recipe: Recipe, threads: int) -> Recording:
    if is_journal(path):
        if recipe.features:
            raise OutputError(f"{path}: a journal holds no features; leave out --features")
        return read_journal(path)
    model = _load_model(recipe.model_path)
    readings = analyze(path, model=model, tempo_range=recipe.tempo_range, features=recipe.features, jobs=threads)
    return Recording(readings, path.name)


def _write(recording: Recording, path: Path, form: str, recipe: Recipe) -> None:
    if form == "png" and recipe.save_picture:
        recipe.save_picture(recording, path)
    else:
        export(recording, path, form)


@contextmanager
def results(tasks: Sequence[Task], recipe: Recipe, jobs: int | None) -> Iterator[Iterator[Result]]:
    """The results in the tasks' order. Leaving early stops the workers."""
    jobs = jobs or (len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1)
    workers = min(jobs, len(tasks), 61)  # Windows allows no more.
    if workers <= 1:
        yield (process(task, recipe, jobs) for task in tasks)
        return
    # A forked worker starts with the engine imported and the model loaded. Only Linux forks safely.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    with ProcessPoolExecutor(workers, context, _start_worker) as pool:
        try:
            # Not `pool.map`: it cancels on the way out, and a pool that then loses its workers prints a traceback.
            coming = deque(pool.submit(_process_in_worker, task, recipe, jobs // workers) for task in tasks)
            yield (coming.popleft().result() for _ in tasks)
        except BrokenExecutor as error:
            raise MacrovizError("a worker was killed, perhaps for want of memory; try fewer --jobs") from error
        except BaseException:
            for worker in multiprocessing.active_children():
                worker.terminate()
            raise


def _start_worker() -> None:
    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

    # The terminal's signals reach every process. The parent alone answers them, by terminating its workers.
    for name in "SIGINT", "SIGHUP", "SIGBREAK":
        if number := getattr(signal, name, None):
            signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _process_in_worker(task: Task, recipe: Recipe, threads: int) -> Result:
    def unwind(*_: object) -> None:
        """Removes a half-written export on the way out, which a second signal must not interrupt."""
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, unwind)
    try:
        return process(task, recipe, threads)
    except KeyboardInterrupt:
        os._exit(1)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
