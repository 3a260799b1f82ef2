"""What the library keeps of one file. This is the part that runs in the workers."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from macroviz.api import analyze
from macroviz.errors import AudioError
from macroviz.library.catalogue import MOST_AXES, STRIP_PARTS
from macroviz.library.file_tags import file_tags
from macroviz.library.tags import Tags
from macroviz.log import explain
from macroviz.model.legend import MUSIC, rgb
from macroviz.model.scorer import Model
from macroviz.outputs.summary import summarize_file
from macroviz.session.store import fingerprint
from macroviz.tracking.hindsight import hindsight
from macroviz.tracking.readings import Readings


@dataclass(frozen=True)
class Job:
    track_id: int
    path: Path


@dataclass(frozen=True)
class Analysis:
    """`values` are by the store's columns. If the file could not be analysed they are empty and `problem` says why.

    `notices` say what is odd about a file that could be, such as that it is cut short.
    """

    job: Job
    values: dict[str, Any] = field(default_factory=dict)
    tags: Tags = field(default_factory=dict)
    problem: str = ""
    notices: tuple[str, ...] = ()


def analyse_file(job: Job, *, model: Model, tempo_range: tuple[float, float] | None, threads: int | None) -> Analysis:
    """Whatever goes wrong with one file is its result, so the others are still done."""
    try:
        state = file_state(job.path)  # First, so that a file which is still being written is seen to change.
        readings = analyze(job.path, model=model, tempo_range=tempo_range, vectors=True, jobs=threads)
        values = state | {"fingerprint": fingerprint(job.path)} | summarise(readings)
        notices = tuple(event.text for event in readings.events if event.status == "notice" and event.text)
        return Analysis(job, values, file_tags(job.path), notices=notices)
    except Exception as error:
        return Analysis(job, problem=explain(error, job.path))


def file_state(path: Path) -> dict[str, Any]:
    """What tells, without opening a file, whether it has changed."""
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError, ValueError) as error:
        raise AudioError(f"{path}: no such file") from error
    except OSError as error:
        raise AudioError(f"{path}: cannot be read: {error.strerror}") from error
    return {"size": status.st_size, "modified_ns": status.st_mtime_ns}


def summarise(readings: Readings) -> dict[str, Any]:
    """A whole file as one track, with the values that `analyze` gives it. The readings must have their vectors."""
    assert readings.vectors is not None
    duration_s = round(float(readings.records["time"][-1]), 1)
    track = summarize_file("", readings.legend, hindsight(readings))
    is_music = readings.records["state"] == MUSIC
    vector = readings.vectors[is_music].sum(axis=0, dtype=float)
    has_sound = bool(track.weights) and vector.any()
    weights = [*track.weights.values(), *[0.0] * MOST_AXES][:MOST_AXES] if has_sound else [np.nan] * MOST_AXES
    return {
        "model": readings.legend.model_hash,
        "duration_s": duration_s,
        "genre": track.genre,
        "style": track.style,
        "bpm": track.bpm and round(track.bpm, 1),
        "key": track.key or None,
        "energy": None if track.energy is None else round(track.energy, 1),
        "weights": np.asarray(weights, "<f4").tobytes(),
        "strip": _strip(np.where(is_music[:, None], readings.records["weights"], 0)).tobytes(),
        "vector": (vector / np.linalg.norm(vector)).astype("<f2").tobytes() if has_sound else b"",
    }


def _strip(weights: np.ndarray) -> np.ndarray:
    """Colours (STRIP_PARTS, 3) for weights (readings, axes). A part without music is black."""
    starts = np.arange(STRIP_PARTS) * len(weights) // STRIP_PARTS
    return rgb(np.add.reduceat(weights, starts))
