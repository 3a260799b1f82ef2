"""A minute of each cluster's most typical excerpts, for naming the axes by ear."""

import re
import wave
from pathlib import Path

import numpy as np

from macroviz.audio.files.decode import AudioFile
from macroviz.features.grid import RATE, WINDOW_S
from macroviz.files import replacing
from macroviz.training.data.corpus import read_mono
from macroviz.training.outcome import Excerpt, Outcome

_FADE_S = 0.03
_LEVEL = 0.1


def reel_paths(model_path: Path, axes: tuple[str, ...]) -> list[Path]:
    names = (re.sub(r"\W+", "_", axis) for axis in axes)
    return [model_path.with_name(f"{model_path.stem}-{number}-{name}.wav") for number, name in enumerate(names, 1)]


def write_reels(outcome: Outcome, model_path: Path) -> None:
    for path, excerpts in zip(reel_paths(model_path, outcome.model.legend.axes), outcome.central, strict=True):
        with replacing(path) as file, wave.open(file, "wb") as reel:
            reel.setparams((1, 2, RATE, 0, "NONE", ""))
            for excerpt in excerpts:
                reel.writeframes((_levelled(excerpt).clip(-1, 1) * 32767).astype("<i2").tobytes())


def _levelled(excerpt: Excerpt) -> np.ndarray:
    track, start_s = excerpt
    with AudioFile(track.path) as file:
        samples = read_mono(file, start_s, WINDOW_S)
    from_edge = np.minimum(np.arange(len(samples)), np.arange(len(samples))[::-1])
    return samples * np.minimum(from_edge / (_FADE_S * RATE), 1) * _LEVEL / (samples.std() + 1e-9)
