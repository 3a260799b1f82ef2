"""How the onsets of the last 15 s or so repeat, and what that says for each possible tempo."""

import numpy as np

from macroviz.features.grid import FRAME_RATE
from macroviz.features.rhythm import ALL_ONSETS, POOL, TIMBRE

RANGE_BPM = (40.0, 260.0)
CANDIDATES_BPM = np.geomspace(*RANGE_BPM, 131)
PERIODS = 60 * FRAME_RATE / CANDIDATES_BPM
LAGS = 700  # Frames. Two bars tell a tempo from its half and its double better than two beats do.
_SIZE, _NEAR_LAGS = 1024, 210
_MEMORY_FRAMES = 15 * FRAME_RATE

# The curves' spectra are pooled into bass, middle, treble, timbre and all onsets.
_PARTS = np.array([POOL[0], POOL[1] + POOL[2], POOL[3], POOL[TIMBRE], POOL[ALL_ONSETS]])
_LAG = np.arange(_NEAR_LAGS)[:, None]
_TEETH = np.outer([1 / 4, 1 / 3, 1 / 2, 2 / 3, 1, 1.5, 2], PERIODS).ravel()
_COMBS = np.maximum(0, 1 - np.abs(_LAG - _TEETH) / np.maximum(1, 0.012 * _TEETH)) * (_TEETH < _NEAR_LAGS - 2)
_COMBS = (_COMBS / np.maximum(_COMBS.sum(axis=0), 1)).astype(np.float32)
_TAPER = np.cos(np.pi / 2 * _LAG / _NEAR_LAGS) ** 2 * (_LAG > 5) / 15
_WAVES = (np.cos(2 * np.pi * _LAG / np.outer([2, 1, 1 / 2, 1 / 4], PERIODS).ravel()) * _TAPER).astype(np.float32)
_BARS = np.outer([2, 3, 4, 5, 6, 8], PERIODS).ravel()
_BAR_LAGS = np.rint(_BARS * np.linspace(0.992, 1.008, 7)[:, None]).astype(int).clip(max=LAGS - 1)
_OCTAVES = np.log2(CANDIDATES_BPM / 120).astype(np.float32)


class Pulse:
    """`correlations` is (5, LAGS), with 1 at lag 0. Its last row is that of all onsets."""

    def __init__(self) -> None:
        self.correlations = np.zeros((len(_PARTS), LAGS), np.float32)
        self.heard = 0  # Frames.
        self._counts = np.zeros(LAGS, np.float32)
        self._sums = self.correlations.copy()
        self._pace = 0.0
        self._curves = np.zeros((2, POOL.shape[1], _SIZE), np.float32)  # The newest frames alone, and with their past.

    def add(self, onsets: np.ndarray, pace: float) -> None:
        """`onsets` is (curves, frames): at most 3 s, following on from the last."""
        count = onsets.shape[1]
        self._curves[0] = 0
        self._curves[1, :, :-count] = self._curves[1, :, count:]
        self._curves[:, :, -count:] = onsets
        newest, past = np.fft.rfft(self._curves, norm="forward")
        products = np.fft.irfft((_PARTS @ (newest * past.conj()).view(np.float32)).view(np.complex64))[:, :LAGS]
        self.heard += count
        kept = 1 - count / _MEMORY_FRAMES
        # Each stretch counts by its length, not by its loudness.
        self._sums = kept * self._sums + (products * (count / (products[:, :1] + 1e-12))).clip(-count, count)
        self._counts = kept * self._counts + (self.heard - np.arange(LAGS, dtype=np.float32)).clip(0, count)
        self.correlations = self._sums / np.maximum(self._counts, FRAME_RATE)
        self.correlations[:, -1] = 0  # Stands for every lag that is out of reach.
        self._pace += (pace - self._pace) * count / float(self._counts[0])

    def clues(self) -> np.ndarray:
        """(candidates, clues): the correlations at parts of the beat and at whole bars, their spectra at the beat's
        octaves, and the tempo itself, alone and with the pace of the bass."""
        near = self.correlations[:, 10:_NEAR_LAGS]
        parts = self.correlations / (np.sqrt(np.vecdot(near, near) / _NEAR_LAGS)[:, None] + 0.02)
        found = (
            parts[:, :_NEAR_LAGS] @ _COMBS,
            np.sqrt(np.maximum(parts[:4, :_NEAR_LAGS] @ _WAVES, 0)),
            parts[3:].take(_BAR_LAGS, axis=1).max(axis=1),
            _OCTAVES,
            _OCTAVES**2,
            _OCTAVES * self._pace,
        )
        return np.concatenate(found, axis=None).reshape(-1, len(CANDIDATES_BPM)).T

    def refine(self, period: float) -> tuple[float, float]:
        """The period that best fits the interpolated peaks near its multiples, and their mean height."""
        correlation = self.correlations[-1].tolist()
        reach = min(LAGS, self.heard - FRAME_RATE) - 4
        multiples = range(1, min(int(reach / period), 8) + 1)
        moment = inertia = heights = 0.0
        for multiple in multiples:
            centre = min(round(multiple * (moment / inertia if inertia else period)), reach)
            lag = max(range(centre - 2, centre + 3), key=correlation.__getitem__)
            before, top, after = correlation[lag - 1 : lag + 2]
            if top > max(before, after, 0):
                moment += top * multiple * (lag + (before - after) / (before - 2 * top + after) / 2)
                inertia += top * multiple * multiple
                heights += top
        return moment / inertia if inertia else period, heights / max(len(multiples), 1)
