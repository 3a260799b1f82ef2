"""One block of whole hops, with the spectra that features share. Each is computed once, when it is first needed."""

from functools import cache, cached_property

import numpy as np

from macroviz.features import banks
from macroviz.features.grid import FRAMES_PER_HOP, HOP, HOPS_PER_WINDOW, RATE, TOP_HZ
from macroviz.features.memory import Memory, Named, sliding, window_averager

SHORT, SHORT_STEP = 320, 160  # 20 ms, for timbre and onsets.
LONG, LONG_STEP = 2048, 800  # 128 ms, to resolve semitones and partials.
MEDIUM = 512  # 32 ms, for the backbone and the lights.
MEDIUM_PER_HOP = 6
_MEDIUM_SPACING = 267  # Three to each LONG_STEP, which is within 4% of the 256 samples of the backbone's teachers.
_MEDIUM_STARTS = range(LONG - MEDIUM - 2 * _MEDIUM_SPACING, LONG - MEDIUM + 1, _MEDIUM_SPACING)  # In a long frame.
SHORT_HZ = np.arange(1, TOP_HZ * SHORT / RATE + 1, dtype=np.float32) * (RATE / SHORT)
MEDIUM_HZ = np.arange(TOP_HZ * MEDIUM / RATE, dtype=np.float32) * (RATE / MEDIUM)
LONG_HZ = np.arange(TOP_HZ * LONG / RATE, dtype=np.float32) * (RATE / LONG)
MEL = banks.mel_triangles(40, SHORT_HZ)
MEL_TO_BANDS = banks.averages([0, 2, 5, 9, 14, 20, 27, 34, 40], 40)
_SHORT_WINDOW = banks.hann(SHORT)
_MEDIUM_WINDOW = banks.hann(MEDIUM)
_LONG_WINDOW = banks.hann(LONG)
_COSINES = banks.cosines(40, 13)

# Floors follow the loudest hop of the last 3 s, so that no logarithm depends on the volume.
_BIN_FLOOR, _BAND_FLOOR = 1e-9, 3e-7
_LEAST_POWER = 1e-14
_PAST_HOPS = HOPS_PER_WINDOW - 1


class Frames:
    """`samples` is (hops, HOP). Features are wanted for the windows that end at hop `first`, `first + step`..."""

    def __init__(self, samples: np.ndarray, memory: Memory, *, first: int, step: int) -> None:
        self.hops, self.memory = len(samples), memory
        self.wanted = slice(first, None, step)
        self._averager = window_averager(self.hops, first, step)
        means = samples.sum(axis=1) / HOP
        offsets = window_averager(self.hops) @ memory.with_past("offset", means, _PAST_HOPS, steady=True)
        centred = samples - offsets[:, None]
        # Each hop's own variance, or the offset that a loud ending leaves behind would keep silence from being silent.
        variances = np.maximum(np.vecdot(centred, centred) / HOP - np.square(means - offsets), _LEAST_POWER)
        powers = memory.with_past("power", variances, _PAST_HOPS)
        self.samples = memory.with_past("samples", centred.ravel(), LONG - LONG_STEP)
        by_window = sliding(powers, HOPS_PER_WINDOW)
        self.hop_powers = by_window[self.wanted]
        self.power = (self._averager @ powers)[:, None]
        self._loudest = by_window.max(axis=1, keepdims=True)

    @property
    def short_frames(self) -> np.ndarray:
        """A view (10 × hops, SHORT) of the samples."""
        return sliding(self.samples[LONG - LONG_STEP - SHORT_STEP :], SHORT, SHORT_STEP)

    @cached_property
    def spectrum(self) -> np.ndarray:
        """Magnitudes (10 × hops, SHORT_HZ)."""
        loudest = self._loudest.repeat(FRAMES_PER_HOP, axis=0)
        return _magnitudes(self.short_frames * _SHORT_WINDOW, slice(1, len(SHORT_HZ) + 1), loudest)

    @cached_property
    def mel(self) -> np.ndarray:
        """Powers (10 × hops, 40)."""
        return np.square(self.spectrum) @ MEL + self._loudest.repeat(FRAMES_PER_HOP, axis=0) * _BAND_FLOOR

    @cached_property
    def log_mel(self) -> np.ndarray:
        """(10 × hops, 40), in nepers of power."""
        return np.log(self.mel)

    @cached_property
    def band_power(self) -> np.ndarray:
        """(10 × hops, 8): `mel` in eight bands."""
        return self.mel @ MEL_TO_BANDS

    @cached_property
    def log_bands(self) -> np.ndarray:
        """(10 × hops, 8), in nepers of power."""
        return np.log(self.band_power)

    @cached_property
    def mfcc(self) -> np.ndarray:
        """(10 × hops, 13), without the term for the level."""
        return self.log_mel @ _COSINES

    @property
    def relative_mel(self) -> np.ndarray:
        """`log_mel` (10 × hops, 40) against the loudest hop of the last 3 s, and so the same at any gain."""
        return self.log_mel - np.log(self._loudest).repeat(FRAMES_PER_HOP, axis=0)

    @cached_property
    def medium_power(self) -> np.ndarray:
        """Powers (6 × hops, MEDIUM_HZ). Every third frame ends where a long one does."""
        long_frames = sliding(self.samples, LONG, LONG_STEP)
        windowed = np.empty((len(long_frames), len(_MEDIUM_STARTS), MEDIUM), np.float32)
        for number, start in enumerate(_MEDIUM_STARTS):
            np.multiply(long_frames[:, start : start + MEDIUM], _MEDIUM_WINDOW, out=windowed[:, number])
        return np.square(np.abs(np.fft.rfft(windowed.reshape(-1, MEDIUM), norm="forward")[:, : len(MEDIUM_HZ)]))

    @cached_property
    def long_spectrum(self) -> np.ndarray:
        """Magnitudes (2 × hops, LONG_HZ)."""
        windowed = sliding(self.samples, LONG, LONG_STEP) * _LONG_WINDOW
        return _magnitudes(windowed, slice(len(LONG_HZ)), self._loudest.repeat(HOP // LONG_STEP, axis=0))

    def earlier(self, name: str, rows: np.ndarray, *lags: int) -> list[np.ndarray]:
        """`rows` (frames, ...) as they were each of `lags` frames before. The longest lag comes last."""
        joined = self.memory.with_past(name, rows, lags[-1], steady=True)
        return [joined[lags[-1] - lag : len(joined) - lag] for lag in lags]

    def window_mean(self, name: str, rows: np.ndarray) -> np.ndarray:
        """(windows, columns) means of (frames, columns), from running means per hop."""
        per_hop = len(rows) // self.hops
        means = _even(per_hop) @ rows.reshape(self.hops, per_hop, -1)
        return self._averager @ self.memory.with_past(name, means, _PAST_HOPS)

    def window_means(self, name: str, **columns: np.ndarray) -> Named:
        """`window_mean` of several arrays (frames, columns) at the price of one."""
        means = self.window_mean(name, np.concatenate(list(columns.values()), axis=1))
        found, start = {}, 0
        for key, rows in columns.items():
            found[key] = means[:, start : (start := start + rows.shape[1])]
        return found

    def window_max(self, name: str, rows: np.ndarray) -> np.ndarray:
        """(windows, columns) maxima of (hops, columns). Each pass joins two stretches of hops, until they span 30."""
        peaks = self.memory.with_past(name, rows, _PAST_HOPS)
        for reach in 1, 2, 4, 8, HOPS_PER_WINDOW - 16:
            peaks = np.maximum(peaks[:-reach], peaks[reach:])
        return peaks[self.wanted]

    def windows(self, name: str, rows: np.ndarray) -> np.ndarray:
        """A view (windows, frames of a window, ...) of a stream with any whole number of rows per hop."""
        per_hop = len(rows) // self.hops
        joined = self.memory.with_past(name, rows, _PAST_HOPS * per_hop)
        return sliding(joined, HOPS_PER_WINDOW * per_hop, per_hop)[self.wanted]

    def curves(self, name: str, rows: np.ndarray) -> np.ndarray:
        """A view (windows, columns, frames of a window) of short frames, contiguous in time."""
        joined = np.ascontiguousarray(self.memory.with_past(name, rows, _PAST_HOPS * FRAMES_PER_HOP).T)
        shape = self.hops, len(joined), HOPS_PER_WINDOW * FRAMES_PER_HOP
        strides = FRAMES_PER_HOP * joined.itemsize, *joined.strides
        return np.ndarray(shape, joined.dtype, joined, strides=strides)[self.wanted]


class Framer:
    """Cuts one stream into Frames, for a window every `step_hops`. Hops that complete none wait for those that do."""

    def __init__(self, step_hops: int) -> None:
        self._step_hops = step_hops
        self._memory = Memory()
        self._waiting: list[np.ndarray] = []
        self._next_end = HOPS_PER_WINDOW - 1  # The hop with which the next window ends, from the first that waits.

    def push(self, hops: np.ndarray) -> Frames | None:
        """`hops` is (hops, HOP)."""
        self._waiting.append(hops)
        if sum(map(len, self._waiting)) <= self._next_end:
            return None
        if len(self._waiting) > 1:
            hops = np.concatenate(self._waiting)
        frames = Frames(hops, self._memory, first=self._next_end, step=self._step_hops)
        self._waiting = []
        self._next_end += len(frames.power) * self._step_hops - len(hops)
        return frames


@cache
def _even(count: int) -> np.ndarray:
    return np.full(count, 1 / count, np.float32)


def _magnitudes(windowed: np.ndarray, bins: slice, loudest: np.ndarray) -> np.ndarray:
    # With any other norm NumPy works in double precision, at a tenth of the speed.
    magnitudes = np.abs(np.fft.rfft(windowed, norm="forward")[:, bins])
    magnitudes += np.sqrt(loudest * _BIN_FLOOR)
    return magnitudes


def log_of(values: np.ndarray) -> np.ndarray:
    """A logarithm that is safe at zero, for spreads and rates of change, which are log-normal."""
    return np.log(values + 1e-3)


def log_deviation(mean: np.ndarray, mean_square: np.ndarray) -> np.ndarray:
    """The log of a variance from two moments. Its floor lies above their rounding error."""
    return np.log(np.abs(mean_square - mean * mean) + 1e-4)
