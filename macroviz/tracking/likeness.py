"""How like its own past the music sounds: the clues from which changes of track are noticed.

A chorus, a breakdown or a filter changes some of a track's traits, and another track changes them all at once. So the
present is compared, trait by trait, with each stretch of the last minutes. This is one column of a time-lag matrix
(Goto, 2003), in coarser and coarser steps.
"""

import math
from itertools import pairwise

import numpy as np

from macroviz.features.extractor import Windows
from macroviz.features.grid import FRAME_RATE, HOPS_PER_WINDOW
from macroviz.features.pitch import BINS_PER_SEMITONE, PITCH_BINS
from macroviz.features.rhythm import ALL_ONSETS, LAGS

_LAG_EDGES_S = np.array([2, 4, 7, 11, 16, 23, 32, 45, 64, 100, 160])
_REMEMBERED_S = int(_LAG_EDGES_S[-1])
_STRETCH_STARTS = _LAG_EDGES_S[:-1] - 1  # The newest row of the past is 1 s old.
_STRETCH_SHARES = (1 / np.diff(_LAG_EDGES_S)).astype(np.float32)
_SMOOTHING = 0.65  # Per second. A few bars say more about a track than one does.
_LEVEL_MEMORY_S = 20.0
_SHORTEST_PERIOD = 10  # Frames. Below it, an autocorrelation only shows the shape of one onset.
_NEIGHBOURS = 7  # Pitch bins to each side. What stands above them is a note; the rest is the equaliser's doing.
_TEMPO_STEPS = 48  # To the octave.
_TEMPO_OCTAVES = 4  # From 1 to 16 Hz.
_TRAITS = 6
_TINY = np.float32(1e-12)


def _rhythm_matrix() -> np.ndarray:
    """From an autocorrelation to itself less its mean, then to a cyclic tempogram (Grosche and others, 2010)."""
    lags = np.arange(_SHORTEST_PERIOD, LAGS)
    centred = np.eye(len(lags)) - 1 / len(lags)
    rates_hz = 2 ** (np.arange(_TEMPO_OCTAVES * _TEMPO_STEPS) / _TEMPO_STEPS)
    waves = np.cos(2 * np.pi * np.outer(lags / FRAME_RATE, rates_hz)) * np.cos(np.pi / 2 * lags / LAGS)[:, None]
    tempi = centred @ waves.reshape(len(lags), _TEMPO_OCTAVES, _TEMPO_STEPS).sum(axis=1)
    return np.hstack([centred, tempi - tempi.mean(axis=1, keepdims=True)]).astype(np.float32)


def _pitch_matrix() -> np.ndarray:
    """From pitches to how far each stands above its neighbours, then to the 12 notes, then to sharp, true or flat."""
    bins = np.arange(PITCH_BINS)
    near = np.abs(bins[:, None] - bins) <= _NEIGHBOURS
    proud = np.eye(PITCH_BINS) - near / near.sum(axis=0)
    notes = np.eye(12)[np.rint(bins / BINS_PER_SEMITONE).astype(int) % 12]
    tuning = np.eye(BINS_PER_SEMITONE)[bins % BINS_PER_SEMITONE]
    return np.hstack([proud, proud @ notes, proud @ tuning]).astype(np.float32)


_RHYTHM = _rhythm_matrix()
_PITCH = _pitch_matrix()


def clues_of_trait() -> np.ndarray:
    """(traits, clues of one): where each trait's cosines lie among the clues."""
    best = np.arange(_TRAITS * len(_STRETCH_STARTS)).reshape(_TRAITS, -1)
    return np.column_stack([best, best + best.size, np.arange(_TRAITS) + 2 * best.size])


class Likeness:
    """Takes a window every second. The traits are the model's signature, rhythm, tempo, pitches, notes and tuning."""

    def __init__(self, signature_size: int) -> None:
        self._sizes = np.array([signature_size, len(_RHYTHM), _TEMPO_STEPS, PITCH_BINS, 12, BINS_PER_SEMITONE])
        edges = [0, *self._sizes.cumsum().tolist()]
        self._starts = np.array(edges[:-1])
        self._traits = [slice(*pair) for pair in pairwise(edges)]
        # Filled from the end towards the start, so that the past is always one slice, newest first.
        self._past = np.zeros((2 * _REMEMBERED_S, edges[-1]), np.float32)
        self._newest = _REMEMBERED_S
        self._smooth = np.zeros(edges[-1], np.float32)
        self._cosines = np.zeros((_TRAITS, _REMEMBERED_S - 1), np.float32)
        self._usual_level = 0.0
        self._heard_s = 0

    def clues(self, windows: Windows, signatures: np.ndarray, row: int) -> np.ndarray:
        """(clues,): each trait's best and mean cosine with each stretch of the past, then the sound's condition."""
        details = windows.details[row]
        rhythm = details.periodicity[ALL_ONSETS, _SHORTEST_PERIOD:] @ _RHYTHM
        now = np.concatenate((signatures[row], rhythm, np.sqrt(details.pitches) @ _PITCH))
        strengths = self._normalise(now)
        smooth = self._smooth
        smooth *= _SMOOTHING / (1 - _SMOOTHING)
        smooth += now
        self._normalise(smooth)

        past = self._past[self._newest : self._newest + _REMEMBERED_S - 1]
        for trait, cosines in zip(self._traits, self._cosines, strict=True):
            np.matmul(past[:, trait], smooth[trait], out=cosines)
        best = np.maximum.reduceat(self._cosines, _STRETCH_STARTS, axis=1)
        mean = np.add.reduceat(self._cosines, _STRETCH_STARTS, axis=1) * _STRETCH_SHARES
        # Smoothing blurs a cut, so this window alone is also compared with the moment before it began.
        sudden = np.add.reduceat(past[2] * now, self._starts)
        self._remember(smooth)

        onsets = details.onsets[:ALL_ONSETS]
        clarity = np.log(np.concatenate((strengths[1:], np.vecdot(onsets, onsets) / onsets.shape[1])) + 1e-4)
        return np.concatenate((best.ravel(), mean.ravel(), sudden, clarity, self._levels(windows.hop_powers[row])))

    def _normalise(self, traits: np.ndarray) -> np.ndarray:
        """Gives each trait a length of 1, in place, and returns the lengths that they had."""
        lengths = np.sqrt(np.add.reduceat(traits * traits, self._starts) + _TINY)
        traits /= lengths.repeat(self._sizes)
        return lengths

    def _remember(self, traits: np.ndarray) -> None:
        if not self._newest:
            self._past[_REMEMBERED_S:] = self._past[:_REMEMBERED_S]
            self._newest = _REMEMBERED_S
        self._newest -= 1
        self._past[self._newest] = traits
        self._heard_s += 1

    def _levels(self, hop_powers: np.ndarray) -> np.ndarray:
        """Fades and gaps in the last second, in bels against the usual level, and how little has been heard yet."""
        last_second = hop_powers[-HOPS_PER_WINDOW // 3 :].tolist()
        level, lowest = math.log10(sum(last_second) / len(last_second)), math.log10(min(last_second))
        self._usual_level += (level - self._usual_level) / min(self._heard_s, _LEVEL_MEMORY_S)
        drops = (max(value - self._usual_level, -4) for value in (level, lowest))
        return np.array([*drops, math.exp(-self._heard_s / 8), math.exp(-self._heard_s / 60)], np.float32)
