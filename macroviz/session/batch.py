"""The work of `macroviz analyze`: what is done with each file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from macroviz.api import analyze
from macroviz.errors import MacrovizError, OutputError
from macroviz.log import explain
from macroviz.model.file import load_model
from macroviz.model.scorer import Model
from macroviz.outputs.exports import export
from macroviz.outputs.journal import is_journal, read_journal
from macroviz.outputs.recording import Recording
from macroviz.outputs.summary import FileSummary, contents_table, summarize_file
from macroviz.session import markers
from macroviz.session.batch_plan import Task
from macroviz.session.pool import in_workers
from macroviz.session.store import has_rows
from macroviz.session.track_edits import load_corrections
from macroviz.tracking.analyzer import Analyzer

DRAWN_FORMATS = frozenset({"png", "svg", "pdf", "timeline.png"})
_FORMATS_WITH_MARKERS = DRAWN_FORMATS | {"json", "labels"}
_load_model = cache(load_model)


@dataclass(frozen=True)
class Recipe:
    """What is done with every file."""

    model_path: Path | None
    tempo_range: tuple[float, float] | None
    features: bool
    out: Path | None
    formats: tuple[str, ...]
    draw: Callable[[Recording, Path, str], None] | None = None  # For DRAWN_FORMATS, which need the window's code.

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
    track: FileSummary | None = None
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
    recording = _with_edits(recording, task.path, recipe, messages)
    for form in recipe.formats:
        try:
            _write(recording, task.export_path(recipe.out or Path(), form), form, recipe)
        except MacrovizError as error:
            messages.append(str(error))
            failed = True
    settled = recording.settled()
    summary = summarize_file(str(task.path), readings.legend, settled)
    return Result(messages, failed, summary, contents_table(settled, readings.legend))


def _with_edits(recording: Recording, path: Path, recipe: Recipe, messages: list[str]) -> Recording:
    """With a CUE sheet's tracks, and the markers and tracks that the user set in the window."""
    audio, key = None if is_journal(path) else path, ""
    try:
        # Looking a file up costs time, which most runs need not spend.
        if has_rows("track_edits") or (_FORMATS_WITH_MARKERS.intersection(recipe.formats) and has_rows("markers")):
            stored = markers.of_file(audio) if audio else markers.of_journal(path, recording)
            messages += filter(None, [stored.trouble])
            events = tuple(markers.edited(recording.readings.events, stored.edits))
            key, recording = stored.key, replace(recording, readings=replace(recording.readings, events=events))
    except OutputError as error:
        messages.append(f"Markers and edited tracks are left out. {error}")
    return replace(recording, corrections=load_corrections(key, audio))


def _read(path: Path, recipe: Recipe, threads: int) -> Recording:
    if is_journal(path):
        if recipe.features:
            raise OutputError(f"{path}: a journal holds no features; leave out --features")
        return read_journal(path)
    model = _load_model(recipe.model_path)
    readings = analyze(path, model=model, tempo_range=recipe.tempo_range, features=recipe.features, jobs=threads)
    return Recording(readings, path.name)


def _write(recording: Recording, path: Path, form: str, recipe: Recipe) -> None:
    if form in DRAWN_FORMATS and recipe.draw:
        recipe.draw(recording, path, form)
    else:
        export(recording, path, form)


def results(tasks: Sequence[Task], recipe: Recipe, jobs: int | None) -> AbstractContextManager[Iterator[Result]]:
    """The results in the tasks' order. Leaving early stops the workers."""
    return in_workers(partial(process, recipe=recipe), tasks, jobs)
