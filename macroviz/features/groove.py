"""How fast the beat of one window is, and how its parts are filled. Club styles differ in little else."""

import numpy as np

from macroviz.features.grid import FRAME_RATE
from macroviz.features.memory import Named
from macroviz.features.rhythm import ALL_ONSETS, LAGS, TIMBRE

_CANDIDATES = 72
_PERIODS = 60 * FRAME_RATE / np.geomspace(92, 184, _CANDIDATES, endpoint=False)  # In frames, over one octave of tempo.
_TOLERANCE = 0.012  # Of a lag.
_SELECTIVITY = 3.0  # How strongly the best candidates outweigh the others.
_COMB = {1 / 4: 0.5, 1 / 2: 1.0, 1: 1.0, 2: 1.0, 3: 0.5}  # Lags in beats, and their weights in a candidate's salience.
_PATTERN_BEATS = (1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4, 1, 5 / 4, 3 / 2, 7 / 4, 2, 3)


def _sampler(beats: float) -> np.ndarray:
    """(candidates, LAGS) weights that read an autocorrelation at so many beats; zeros where that is out of reach."""
    lags = (beats * _PERIODS)[:, None]
    weights = np.maximum(0, 1 - np.abs(np.arange(LAGS) - lags) / np.maximum(1, _TOLERANCE * lags)) * (lags < LAGS - 2)
    return (weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)).astype(np.float32)


_SALIENCE = np.sum([weight * _sampler(beats) for beats, weight in _COMB.items()], axis=0).T
_PATTERN = np.stack([_sampler(beats) for beats in _PATTERN_BEATS], axis=2).reshape(_CANDIDATES, -1)
_IN_REACH = np.flatnonzero(_PATTERN.any(axis=0))  # A fifth of the lags. No candidate reads the others.
_PATTERN_IN_REACH = _PATTERN[:, _IN_REACH]
# 18 overlapping classes of tempo. The octave is a circle, as 92 and 184 bpm cannot be told apart here.
_STEPS_AWAY = (np.arange(_CANDIDATES)[:, None] - np.arange(0, _CANDIDATES, 4) + _CANDIDATES // 2) % _CANDIDATES
_CLASSES = np.maximum(0, 1 - np.abs(_STEPS_AWAY - _CANDIDATES // 2) / 6).astype(np.float32)


def groove(periodicity: np.ndarray) -> Named:
    """From `Rhythm.periodicity`, (windows, 6, LAGS). Candidates are blended, so nothing jumps when the best changes.

    `tempo_class` (18) is the share of each class, `beat_salience` (2) the height and spread of the candidates'
    saliences, and `beat_pattern` (66) each row's correlation at 11 fractions and multiples of the beat.
    """
    salience = (periodicity[:, ALL_ONSETS] + periodicity[:, TIMBRE]) @ _SALIENCE
    top = salience.max(axis=1, keepdims=True)
    shares = np.exp(_SELECTIVITY * (salience - top))
    shares /= shares.sum(axis=1, keepdims=True)
    samplers = np.zeros((len(shares), _PATTERN.shape[1]), np.float32)
    samplers[:, _IN_REACH] = shares @ _PATTERN_IN_REACH
    pattern = periodicity @ samplers.reshape(-1, LAGS, len(_PATTERN_BEATS))
    offsets = salience - salience.sum(axis=1, keepdims=True) / _CANDIDATES
    spread = np.sqrt(np.vecdot(offsets, offsets) / _CANDIDATES)[:, None]  # `std` is slow on a single window.
    return {
        "tempo_class": np.sqrt(shares @ _CLASSES),
        "beat_salience": np.concatenate((top, spread), axis=1),
        "beat_pattern": pattern.reshape(len(pattern), periodicity.shape[1] * len(_PATTERN_BEATS)),
    }
