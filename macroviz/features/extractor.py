"""Mono samples at RATE in, the named features of each window out."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cache
from typing import Protocol

import numpy as np

from macroviz.features.bands import band_levels
from macroviz.features.beat_curves import beat_curves
from macroviz.features.frames import Frames
from macroviz.features.grid import HOP, HOPS_PER_WINDOW
from macroviz.features.groove import groove
from macroviz.features.harmony import harmony
from macroviz.features.memory import Memory, Named
from macroviz.features.pitch import pitch_strengths
from macroviz.features.rhythm import Rhythm
from macroviz.features.timbre import dynamics, outline, timbre
from macroviz.features.tonal import tonal
from macroviz.threads import run_shared

# A group gives arrays (windows, columns). A key is one name per column, or a stem that is numbered from 1.
_SHORT_FRAME_GROUPS: dict[str, Callable[[Frames], Named]] = {"timbre": timbre, "outline": outline, "dynamics": dynamics}
_LONG_FRAME_GROUPS: dict[str, Callable[[Frames], Named]] = {"harmony": harmony, "tonal": tonal}
_RHYTHM_GROUPS: dict[str, Callable[[Rhythm], Named]] = {
    "pulse": Rhythm.pulse,
    "repetition": Rhythm.repetition,
    "groove": lambda rhythm: groove(rhythm.periodicity),
}
_GROUPS = ("timbre", "outline", "harmony", "pulse", "dynamics", "tonal", "repetition", "groove")  # In CSV order.
_PAPER_ONLY = ("outline", "harmony", "pulse")
_EMBEDDING = "embedding"  # The backbone's group.
HOPS_AT_ONCE = 96  # Enough to hide Python's overhead. More take more memory, and are no quicker.

# Once it has freed a block this large, glibc keeps smaller arrays' memory between uses: a tenth of the time.
np.empty(16 << 20, np.uint8)


@cache
def _names(group: str) -> tuple[str, ...]:
    frames = Frames(np.zeros((1, HOP), np.float32), Memory(), first=0, step=1)
    of_frames = (_SHORT_FRAME_GROUPS | _LONG_FRAME_GROUPS).get(group)
    names: list[str] = []
    for key, values in (of_frames(frames) if of_frames else _RHYTHM_GROUPS[group](Rhythm(frames))).items():
        columns = values.shape[1]
        names += key.split() if len(key.split()) == columns else [f"{key}_{i + 1}" for i in range(columns)]
    return tuple(names)


def all_features() -> list[str]:
    return [name for group in _GROUPS for name in _names(group)]


def group_features(*groups: str) -> list[str]:
    return [name for group in groups for name in _names(group)]


def unknown_features(names: Sequence[str]) -> list[str]:
    return sorted(set(names).difference(all_features()))


def paper_features() -> list[str]:
    """The 44 of the paper's method."""
    shared = ["rms", "centroid", "spread", "brightness", "entropy", "flatness", "flux"]
    return shared + [f"mfcc_{i}" for i in range(1, 14)] + [name for group in _PAPER_ONLY for name in _names(group)]


def default_features() -> list[str]:
    """Those that earn their time in the default recipe."""
    return [name for group in _GROUPS if group not in _PAPER_ONLY for name in _names(group)]


@dataclass(frozen=True, slots=True)
class Windows:
    """`features` is (windows, names) and `hop_powers` (windows, 30). The next two are Rhythm's.

    `beat_curves` is (windows, CURVE_FRAMES, 6): the last 8 s of what the tempo and the beats are read from.
    `pitches` is (windows, PITCH_BINS): the mean strength of each third of a semitone, at any gain.
    `bands` is (windows, 3): the levels of the bass, the middle and the treble.
    """

    features: np.ndarray
    hop_powers: np.ndarray
    periodicity: np.ndarray
    onsets: np.ndarray
    beat_curves: np.ndarray
    pitches: np.ndarray
    bands: np.ndarray


class Embedder(Protocol):
    """A model's backbone. Its outputs are asked for like any other features, by its `names`."""

    @property
    def names(self) -> tuple[str, ...]: ...

    def __call__(self, frames: Frames) -> np.ndarray: ...


class Extractor:
    """Causal, and independent of how the samples are cut. Only the groups that hold `names` are computed."""

    def __init__(self, names: Sequence[str], *, step_hops: int = 1, backbone: Embedder | None = None) -> None:
        self._groups = [group for group in _GROUPS if not set(_names(group)).isdisjoint(names)]
        computed = group_features(*self._groups) + list(backbone.names if backbone else ())
        position = {name: i for i, name in enumerate(computed)}
        self._columns = np.array([position[name] for name in names])
        self._backbone = backbone
        self._step = step_hops
        self._hops_to_next = HOPS_PER_WINDOW - 1
        self._memory = Memory()
        self._pending = np.empty(0, np.float32)

    def push(self, samples: np.ndarray, other_thread: Executor | None = None) -> Iterator[Windows]:
        """The windows that mono `samples` (samples,) at RATE complete. `other_thread` helps whenever it is free."""
        samples = np.concatenate((self._pending, samples), dtype=np.float32)
        whole = len(samples) // HOP * HOP
        self._pending = samples[whole:]
        hops = samples[:whole].reshape(-1, HOP)
        for start in range(0, len(hops), HOPS_AT_ONCE):
            block = hops[start : start + HOPS_AT_ONCE]
            frames = Frames(block, self._memory, first=self._hops_to_next, step=self._step)
            self._hops_to_next += len(frames.power) * self._step - len(block)
            windows = self._measure(frames, other_thread)
            if len(windows.features):
                yield windows

    def _measure(self, frames: Frames, other_thread: Executor | None) -> Windows:
        """No job needs another's results. The longest come first, so that two threads finish together."""
        groups: dict[str, Named] = {}
        fields: Named = {}

        def embed() -> None:
            groups[_EMBEDDING] = {_EMBEDDING: self._backbone(frames)} if self._backbone else {}

        def measure_long_frames() -> None:
            groups.update({name: group(frames) for name, group in _LONG_FRAME_GROUPS.items() if name in self._groups})
            fields["pitches"] = frames.window_mean("pitches", pitch_strengths(frames))

        def measure_rhythm() -> None:
            rhythm = Rhythm(frames)
            groups.update({name: group(rhythm) for name, group in _RHYTHM_GROUPS.items() if name in self._groups})
            fields.update(periodicity=rhythm.periodicity, onsets=rhythm.onsets)

        def measure_short_frames() -> None:
            groups.update({name: group(frames) for name, group in _SHORT_FRAME_GROUPS.items() if name in self._groups})

        def measure_beats() -> None:
            fields.update(beat_curves=beat_curves(frames), bands=band_levels(frames))

        run_shared([embed, measure_long_frames, measure_rhythm, measure_short_frames, measure_beats], other_thread)
        columns = [values for name in (*self._groups, _EMBEDDING) for values in groups[name].values()]
        features = np.concatenate(columns, axis=1, dtype=np.float32).take(self._columns, axis=1)
        return Windows(features, frames.hop_powers, **fields)
