"""Mono samples at RATE in, the features of each window out."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from macroviz.features.bands import band_levels
from macroviz.features.beat_curves import beat_curves
from macroviz.features.frames import Framer, Frames
from macroviz.features.grid import HOP
from macroviz.features.groups import (
    LONG_FRAME_GROUPS,
    RHYTHM_GROUPS,
    SHORT_FRAME_GROUPS,
    group_features,
    groups_holding,
)
from macroviz.features.memory import Named
from macroviz.features.pitch import pitch_strengths
from macroviz.features.rhythm import Rhythm
from macroviz.threads import run_shared

HOPS_AT_ONCE = 95  # Enough to hide Python's overhead. More take more memory, and are no quicker.

# Once it has freed a block this large, glibc keeps smaller arrays' memory between uses: a tenth of the time.
np.empty(16 << 20, np.uint8)


@dataclass(frozen=True, slots=True)
class Details:
    """What the trackers read of one window, beside its features."""

    periodicity: np.ndarray  # (ROWS, LAGS), as Rhythm has it.
    onsets: np.ndarray  # (10, frames), likewise.
    beat_curves: np.ndarray  # (CURVE_FRAMES, 6): the last 8 s of what the tempo and the beats are read from.
    pitches: np.ndarray  # (PITCH_BINS,): the mean strength of each third of a semitone, at any gain.


@dataclass(frozen=True, slots=True)
class Windows:
    """Everything has a row for each window."""

    features: np.ndarray  # (windows, names)
    hop_powers: np.ndarray  # (windows, 30)
    bands: np.ndarray  # (windows, 3): the levels of the bass, the middle and the treble.
    details: list[Details]
    ages: list[int]  # How many windows earlier its details and its named features were measured.


class Embedder(Protocol):
    """A model's backbone. Its outputs are asked for like any other features, by its `names`."""

    @property
    def names(self) -> tuple[str, ...]: ...

    def __call__(self, frames: Frames) -> np.ndarray: ...


class Extractor:
    """Causal, and independent of how the samples are cut. Only the groups that hold `names` are computed.

    A window ends every `step_hops`. The named features and the details are measured in every `named_every`-th window,
    from the first on, and the windows between repeat them. The backbone and the levels are measured in all.
    """

    def __init__(
        self, names: Sequence[str], *, step_hops: int = 1, backbone: Embedder | None = None, named_every: int = 1
    ) -> None:
        self._groups = groups_holding(names)
        named = group_features(*self._groups)
        position = {name: i for i, name in enumerate([*named, *(backbone.names if backbone else ())])}
        self._columns = np.array([position[name] for name in names])
        self._backbone = backbone
        self._named_every = named_every
        self._framer = Framer(step_hops)
        self._named_framer = Framer(step_hops * named_every) if named_every > 1 else None
        self._pending = np.empty(0, np.float32)
        self._windows = 0  # So far.
        # Of the last windows in which they were measured.
        self._named = np.empty((0, len(named)), np.float32)
        self._details: list[Details] = []

    def push(self, samples: np.ndarray, other_thread: Executor | None = None) -> Iterator[Windows]:
        """The windows that mono `samples` (samples,) at RATE complete. `other_thread` helps whenever it is free."""
        samples = np.concatenate((self._pending, samples), dtype=np.float32)
        whole = len(samples) // HOP * HOP
        self._pending = samples[whole:]
        hops = samples[:whole].reshape(-1, HOP)
        for start in range(0, len(hops), HOPS_AT_ONCE):
            block = hops[start : start + HOPS_AT_ONCE]
            frames = self._framer.push(block)
            named_frames = self._named_framer.push(block) if self._named_framer else frames
            if frames:
                yield self._measure(frames, named_frames, other_thread)

    def _measure(self, frames: Frames, named_frames: Frames | None, other_thread: Executor | None) -> Windows:
        found: Named = {}
        # Each reads a spectrum of its own. The longest comes first, so that two threads finish together.
        jobs: list[Callable[[], None]] = [lambda: found.update(self._of_medium_frames(frames))]
        if named_frames:
            jobs.append(lambda: found.update(self._of_long_frames(named_frames)))
            jobs.append(lambda: found.update(self._of_short_frames(named_frames)))
        run_shared(jobs, other_thread)
        if named_frames:
            self._keep_named(found)

        numbers = range(self._windows, self._windows + len(frames.power))
        self._windows = numbers.stop
        # Counted from the end of what is kept, as the last window takes the last that was measured.
        rows = [number // self._named_every - numbers[-1] // self._named_every - 1 for number in numbers]
        features = np.concatenate((self._named[rows], found["embedding"]), axis=1)
        return Windows(
            features=features.take(self._columns, axis=1),
            hop_powers=frames.hop_powers,
            bands=found["bands"],
            details=[self._details[row] for row in rows],
            ages=[number % self._named_every for number in numbers],
        )

    def _keep_named(self, found: Named) -> None:
        """With the last of those before, which the first windows of this block may still repeat."""
        no_columns = np.empty((len(found["pitches"]), 0), np.float32)  # A backbone alone needs no group.
        named = np.concatenate([no_columns, *(found[group] for group in self._groups)], axis=1)
        self._named = np.concatenate((self._named[-1:], named), dtype=np.float32)
        details = map(Details, found["periodicity"], found["onsets"], found["beat_curves"], found["pitches"])
        self._details = [*self._details[-1:], *details]

    def _of_medium_frames(self, frames: Frames) -> Named:
        embedding = self._backbone(frames) if self._backbone else np.empty((len(frames.power), 0), np.float32)
        return {"embedding": embedding, "bands": band_levels(frames)}

    def _of_long_frames(self, frames: Frames) -> Named:
        found = {name: _joined(group(frames)) for name, group in LONG_FRAME_GROUPS.items() if name in self._groups}
        return found | {"pitches": frames.window_mean("pitches", pitch_strengths(frames))}

    def _of_short_frames(self, frames: Frames) -> Named:
        rhythm = Rhythm(frames)
        found = {name: _joined(group(frames)) for name, group in SHORT_FRAME_GROUPS.items() if name in self._groups}
        found |= {name: _joined(group(rhythm)) for name, group in RHYTHM_GROUPS.items() if name in self._groups}
        return found | {"periodicity": rhythm.periodicity, "onsets": rhythm.onsets, "beat_curves": beat_curves(frames)}


def _joined(group: Named) -> np.ndarray:
    return np.concatenate(list(group.values()), axis=1)
