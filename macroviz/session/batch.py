"""The work of `macroviz analyze`: which files, what is done with each, and in which process."""

import multiprocessing
import os
import signal
import sys
import threading
import unicodedata
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from macroviz.api import analyze
from macroviz.audio.files.decode import find_audio
from macroviz.audio.files.playlist import expand
from macroviz.errors import AudioError, MacrovizError, OutputError
from macroviz.log import explain
from macroviz.model.file import load_model
from macroviz.model.scorer import Model
from macroviz.outputs.exports import export
from macroviz.outputs.journal import SUFFIX, is_journal, read_journal
from macroviz.outputs.recording import Recording
from macroviz.outputs.summary import Track, sections_table, summarize_track
from macroviz.tracking.analyzer import Analyzer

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
class Task:
    """`name` is the file's path under --out, before the format's suffix."""

    path: Path
    name: Path


@dataclass(frozen=True)
class Result:
    messages: list[str]
    failed: bool
    track: Track | None = None
    sections: str = ""


def plan(paths: Sequence[Path], out: Path | None) -> tuple[list[Task], list[str]]:
    """The files to do, each once, and a line for each input that cannot be done."""
    tasks: dict[str, Task] = {}
    problems = []
    for path in paths:
        try:
            found = _tasks(path)
        except MacrovizError as error:
            problems.append(str(error))
            continue
        for task in found:
            # Many disks take names that differ in case or Unicode form for the same file.
            key = unicodedata.normalize("NFC", str(task.name)).casefold() if out else os.path.realpath(task.path)
            first = tasks.setdefault(key, task)
            if first is not task and os.path.realpath(first.path) != os.path.realpath(task.path):
                problems.append(
                    f"{task.path}: skipped, since its results would overwrite those of {first.path}; "
                    "give a folder that holds both, or another --out"
                )
    return list(tasks.values()), problems


def _tasks(path: Path) -> list[Task]:
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        files = [*find_audio(path), *sorted(path.rglob(f"[!.]*{SUFFIX}"))]
        if not files:
            raise AudioError(f"{path}: no audio files in this folder")
        return [Task(file, file.relative_to(path)) for file in files]
    entries = expand([path])
    if any(isinstance(entry, str) for entry in entries):
        raise AudioError(f"{path}: lists a stream, which has no end; follow it with `macroviz monitor`")
    return [Task(Path(entry), Path(Path(entry).name)) for entry in entries]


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
    for form in recipe.formats:
        try:
            _write(recording, Path(recipe.out or "", f"{task.name}.{form}"), form, recipe)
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
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _process_in_worker(task: Task, recipe: Recipe, threads: int) -> Result:
    # Terminating unwinds the task first, which removes a half-written export.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return process(task, recipe, threads)
    except KeyboardInterrupt:
        os._exit(1)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
