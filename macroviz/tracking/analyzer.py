"""The engine as one object: samples in, readings out."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from macroviz.arguments import check_engine_options, check_tempo_range
from macroviz.errors import AudioError
from macroviz.features.conditioner import Conditioner
from macroviz.features.extractor import Extractor, Windows
from macroviz.features.groups import all_features
from macroviz.features.samples import as_frames
from macroviz.model.file import load_model
from macroviz.model.scorer import Model, Scores
from macroviz.threads import one_blas_thread
from macroviz.tracking.energy import energy_features
from macroviz.tracking.readings import Readings
from macroviz.tracking.tracker import Tracker

_SAMPLES_AT_ONCE = 1 << 19  # A huge block is taken in parts, so that no copy of it is made.
_BLOCKS_AHEAD = 2


class Analyzer:
    """Follows one unbroken stream at `sample_rate` Hz. Its readings do not depend on how that is cut into blocks.

    `model` is a model or its file. `start_s` is the time of the first sample in seconds, and `first_track` the number
    of the first track. `tempo_range` is the lowest and highest bpm to report. With `features`, the readings also hold
    the named features of each window, and with `vectors`, its place in the space for "sounds like".
    """

    def __init__(
        self,
        sample_rate: float,
        *,
        model: Model | str | Path | None = None,
        start_s: float = 0.0,
        first_track: int = 1,
        tempo_range: tuple[float, float] | None = None,
        features: bool = False,
        vectors: bool = False,
    ) -> None:
        check_engine_options(sample_rate, start_s, tempo_range, first_track, features=features, vectors=vectors)
        self.model = model if isinstance(model, Model) else load_model(model)
        self._conditioner = Conditioner(sample_rate)
        self._small_block = sample_rate / 4  # Too little work for BLAS to wake its threads.
        needed = self.model.front_end.features
        self._names = list(dict.fromkeys([*needed, *energy_features()]))
        self._tempo_range = tempo_range
        self._tracker = Tracker(self.model, self._names, start_s, tempo_range, first_track)
        backbone = self.model.front_end.backbone
        self._extractor = Extractor(self._names, backbone=backbone, named_every=self.model.named_every)
        # The model may not need its features in every window, but a user who asks for them gets them so.
        self._shown_names = all_features() if features else []
        self._shown_extractor = Extractor(self._shown_names) if features else None
        self._vectors = vectors
        self._finished = False
        no_scores = self.model.score(np.zeros((0, len(needed)), np.float32))
        no_records = Readings.empty(self.model.legend).records
        self._nothing = self._table(no_records, (), np.empty((0, len(self._shown_names))), no_scores)

    @property
    def tempo_range(self) -> tuple[float, float] | None:
        """(low, high) in bpm, or None for all. It may be set between blocks, and is followed within half a second."""
        return self._tempo_range

    @tempo_range.setter
    def tempo_range(self, tempo_range: tuple[float, float] | None) -> None:
        check_tempo_range(tempo_range)
        self._tracker.set_tempo_range(tempo_range)
        self._tempo_range = tempo_range

    def push(self, block: np.ndarray) -> Readings:
        """The readings that `block` completes: one for each 0.1 s after the first 3 s.

        `block` is (frames,) or (frames, channels). Full scale is 1 for floats, and the range of the type for integers.
        """
        frames = as_frames(block)
        with one_blas_thread() if len(frames) > self._small_block else nullcontext():
            return self._track(measured for mono in self._mono(frames) for measured in self._measure(mono))

    def push_all(self, blocks: Iterable[np.ndarray]) -> Generator[Readings, None, None]:
        """`push` for each block, with the same readings, on two threads. The other one reads `blocks`.

        Python code on one thread stalls short array operations on another. So both compute a block's features, and
        then this one tracks them while the other is in the decoder's long calls.
        """
        monos = (mono for block in blocks for mono in self._mono(as_frames(block)))
        with one_blas_thread(), ThreadPoolExecutor(1, "analysis") as other_thread:
            coming = deque(other_thread.submit(next, monos, None) for _ in range(_BLOCKS_AHEAD))
            while (mono := coming.popleft().result()) is not None:
                measured = list(self._measure(mono, other_thread))
                coming.append(other_thread.submit(next, monos, None))
                yield self._track(measured)

    def finish(self) -> Readings:
        """Ends the stream, and gives the reading, if any, that was waiting for the resampler's last samples."""
        if self._finished:
            return self._nothing
        self._finished = True
        return self._track(self._measure(self._conditioner.finish()))

    def _mono(self, frames: np.ndarray) -> Iterator[np.ndarray]:
        if self._finished:
            raise AudioError("this stream has been finished; make a new Analyzer for more sound")
        step = _SAMPLES_AT_ONCE // frames.shape[1]
        return (self._conditioner.push(frames[start : start + step]) for start in range(0, len(frames), step))

    def _measure(self, mono: np.ndarray, other_thread: Executor | None = None) -> Iterator[tuple[Windows, Windows]]:
        """Each block of windows as the model needs it, and with the features to show."""
        blocks = self._extractor.push(mono, other_thread)
        if self._shown_extractor:
            return zip(blocks, self._shown_extractor.push(mono, other_thread), strict=True)
        return ((windows, windows) for windows in blocks)

    def _track(self, measured: Iterable[tuple[Windows, Windows]]) -> Readings:
        parts = []
        for windows, shown in measured:
            scores = self.model.score(windows.features[:, : len(self.model.front_end.features)])
            records, events = self._tracker.track(windows, scores)
            parts.append(self._table(records, tuple(events), shown.features, scores))
        return Readings.concatenate(parts) if len(parts) > 1 else parts[0] if parts else self._nothing

    def _table(self, records: np.ndarray, events: tuple, features: np.ndarray, scores: Scores) -> Readings:
        shown = {name: features[:, i] for i, name in enumerate(self._shown_names)}
        return Readings(
            self.model.legend, records, events, shown, self.model.vectors(scores) if self._vectors else None
        )
