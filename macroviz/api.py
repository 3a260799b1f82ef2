"""Whole files and arrays in one call."""

import io
import os
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from macroviz.arguments import check_jobs, is_path
from macroviz.audio.files.decode import AudioFile
from macroviz.errors import AudioError
from macroviz.features.conditioner import Conditioner
from macroviz.features.extractor import HOPS_AT_ONCE
from macroviz.features.grid import HOP, RATE, WINDOW_S
from macroviz.features.samples import Depth, as_floats, as_frames, is_wide_integer
from macroviz.model.scorer import Model
from macroviz.tracking.analyzer import Analyzer
from macroviz.tracking.events import Event
from macroviz.tracking.readings import Readings

_BLOCK = HOPS_AT_ONCE * HOP


def analyze(
    source: str | os.PathLike[str] | ArrayLike,
    *,
    sample_rate: float | None = None,
    model: Model | str | Path | None = None,
    tempo_range: tuple[float, float] | None = None,
    features: bool = False,
    vectors: bool = False,
    jobs: int | None = None,
) -> Readings:
    """The readings of an audio file, or of samples (frames,) or (frames, channels) at `sample_rate` Hz.

    There is a row for each 0.1 s after the first 3 s. Full scale is 1 for floats, and the range of the type for
    integers. It works on two threads unless `jobs` is 1. The other options are those of `Analyzer`.
    """
    check_jobs(jobs)
    new_analyzer = partial(Analyzer, model=model, tempo_range=tempo_range, features=features, vectors=vectors)
    if is_path(source):
        name = os.fspath(source)
        with AudioFile(name) as file:
            analyzer = new_analyzer(RATE)
            with closing(mono_blocks(file)) as blocks:
                parts = _pushed(analyzer, blocks, jobs)
        notices = [Event("status", 0.0, status="notice", text=f"{name}: {notice}") for notice in file.notices]
    elif isinstance(source, bytes | bytearray | os.PathLike | io.IOBase | None):
        raise AudioError(f"the source must be a file's path or an array of samples, not {type(source).__name__}")
    else:
        frames = as_frames(source)
        if sample_rate is None:
            raise AudioError("samples need their rate, as in analyze(samples, sample_rate=44100)")
        name, notices = "the audio", []
        analyzer = new_analyzer(sample_rate)
        parts = _pushed(analyzer, _at_their_depth(frames), jobs)
    readings = Readings.concatenate([Readings.empty(analyzer.model.legend, notices), *parts, analyzer.finish()])
    if not len(readings):
        raise AudioError(f"{name}: is shorter than the {WINDOW_S:.0f} s that one reading needs")
    return readings


def _pushed(analyzer: Analyzer, blocks: Iterator[np.ndarray], jobs: int | None) -> list[Readings]:
    return list(map(analyzer.push, blocks) if jobs == 1 else analyzer.push_all(blocks))


def _at_their_depth(frames: np.ndarray) -> Iterator[np.ndarray]:
    """With the whole sound at hand, wide integers can be scaled by the bits that they use. A stream's cannot."""
    if frames.dtype.kind != "i" or not is_wide_integer(frames) or not len(frames):
        yield frames
        return
    depth = Depth()
    depth.add(frames)
    for start in range(0, len(frames), _BLOCK):
        yield as_floats(frames[start : start + _BLOCK], depth.bits)


def mono_blocks(file: AudioFile, start_s: float = 0.0) -> Generator[np.ndarray, None, None]:
    """(samples,) at RATE, by the engine's own mixing and resampling, in the blocks that it takes fastest."""
    conditioner, parts = Conditioner(file.sample_rate), []
    for block in file.blocks(start_s=start_s):
        parts.append(conditioner.push(block))
        if sum(map(len, parts)) >= _BLOCK:
            mono = np.concatenate(parts)
            parts = [mono[_BLOCK:]]
            yield mono[:_BLOCK]
    yield np.concatenate([*parts, conditioner.finish()])
