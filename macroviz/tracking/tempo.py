"""The steady tempo, from the windows' onset autocorrelations over the last 15 s or so."""

import numpy as np

from macroviz.errors import MacrovizError
from macroviz.features.grid import FRAME_RATE, STEP_S
from macroviz.features.rhythm import ALL_ONSETS, LAGS, ROWS, TIMBRE

RANGE_BPM, USUAL_BPM = (40.0, 260.0), (50.0, 210.0)
CANDIDATES_BPM = np.geomspace(*RANGE_BPM, 131)
_PERIODS = 60 * FRAME_RATE / CANDIDATES_BPM
_OCTAVES = np.log2(CANDIDATES_BPM / 120)
_MEMORY_S, _DECIDE_EVERY_S = 15.0, 1.5
_LOYALTY = 0.4  # Log-odds in favour of the tempo on show, which keep it from flipping between half and double.
_SHOW_ABOVE, _HIDE_BELOW = 0.075, 0.055  # Autocorrelation at the beat or one of its multiples.

# What each of `clues` counts for. `scripts/fit_tempo.py` fits and prints these.
WEIGHTS = np.concatenate(
    [
        [0.18, 0.11, 0.01, 0.94, 0.58, 1.18, 0.08, 0.38],
        [0.49, 0.79, -0.16, 0.07, -0.27, -0.09, 0.35, -0.02],
        [0.72, 0.27, 0.48, 0.74, -0.03, -0.56, 0.01, 0.15],
        [-0.46, -1.96, 1.15],
    ]
)

_LAG = np.arange(LAGS)[:, None]
_TEETH = np.outer([1 / 4, 1 / 3, 1 / 2, 1, 1.5, 2, 3, 4], _PERIODS).ravel()
_COMBS = np.maximum(0, 1 - np.abs(_LAG - _TEETH) / np.maximum(1, 0.012 * _TEETH)) * (_TEETH < LAGS - 2)
_COMBS = (_COMBS / np.maximum(_COMBS.sum(axis=0), 1)).astype(np.float32)
_TAPER = np.cos(np.pi / 2 * _LAG / LAGS) ** 2 * (_LAG > 5) / 15
_WAVES = (np.cos(2 * np.pi * _LAG / np.outer([2, 1, 1 / 2, 1 / 4], _PERIODS).ravel()) * _TAPER).astype(np.float32)
# Rows of the periodicity pooled into bass, middle, treble, timbre and all onsets.
_PARTS = np.zeros((5, ROWS), np.float32)
_PARTS[0, 0], _PARTS[1, 1:3], _PARTS[2, 3], _PARTS[3, TIMBRE], _PARTS[4, ALL_ONSETS] = 1, 0.5, 1, 1, 1


def clues(periodicity: np.ndarray, pace: float) -> np.ndarray:
    """(clues, candidates): the autocorrelation at fractions and multiples of the beat, each part's spectrum at
    the beat's octaves, and a preference for middling tempi that shifts with the pace of the bass."""
    parts = _PARTS @ periodicity
    parts /= np.sqrt(np.vecdot(parts[:, 10:], parts[:, 10:], keepdims=True) / LAGS) + 0.02
    found = (
        parts[4] @ _COMBS,
        np.sqrt(np.maximum(parts[:4] @ _WAVES, 0)).ravel(),
        _OCTAVES,
        _OCTAVES**2,
        _OCTAVES * pace,
    )
    return np.concatenate(found).reshape(-1, len(CANDIDATES_BPM))


def _refine(correlation: list[float], period: float) -> tuple[float, float]:
    """The period that best fits the interpolated peaks near its multiples, and the highest of them."""
    moment = inertia = highest = 0.0
    for multiple in range(1, int((LAGS - 4) / period) + 1):
        centre = round(multiple * (moment / inertia if inertia else period))
        lag = max(range(min(centre, LAGS - 4) - 2, min(centre, LAGS - 4) + 3), key=correlation.__getitem__)
        before, top, after = correlation[lag - 1 : lag + 2]
        if top > max(before, after, 0):
            moment += top * multiple * (lag + (before - after) / (before - 2 * top + after) / 2)
            inertia += top * multiple * multiple
            highest = max(highest, top)
    return moment / inertia if inertia else period, highest


class Tempo:
    """`bpm` is NaN while there is no clear pulse."""

    def __init__(self, tempo_range: tuple[float, float] | None) -> None:
        self._low, self._high = tempo_range or USUAL_BPM
        if not RANGE_BPM[0] <= self._low < self._high <= RANGE_BPM[1]:
            raise MacrovizError("the tempo range must rise, within {:.0f} to {:.0f} bpm".format(*RANGE_BPM))
        self._bias = np.where(np.abs(CANDIDATES_BPM.clip(self._low, self._high) / CANDIDATES_BPM - 1) < 0.008, 0, -1e3)
        self.periodicity, self.pace = np.zeros((ROWS, LAGS), np.float32), 0.0
        self._heard_s, self._choice = 0.0, 0
        self.bpm = np.nan

    def step(self, periodicity: np.ndarray, pace: float) -> None:
        self._heard_s += STEP_S
        rate = STEP_S / min(self._heard_s, _MEMORY_S)
        self.periodicity += (periodicity - self.periodicity) * rate
        self.pace += (pace - self.pace) * rate
        if self._heard_s % _DECIDE_EVERY_S:
            return
        scores = WEIGHTS @ clues(self.periodicity, self.pace) + self._bias
        shown = self.bpm == self.bpm
        if shown:
            scores[max(self._choice - 2, 0) : self._choice + 3] += _LOYALTY
        self._choice = int(scores.argmax())
        period, clarity = _refine(self.periodicity[ALL_ONSETS].tolist(), float(_PERIODS[self._choice]))
        # Chance peaks stand higher in a short average.
        clear = clarity > (_HIDE_BELOW if shown else _SHOW_ABOVE) * max(6 / self._heard_s, 1) ** 0.5
        self.bpm = min(max(60 * FRAME_RATE / period, self._low), self._high) if clear else np.nan
