"""The key: the pitches heard lately, tuned and compared with a learned profile of each mode in all twelve keys.

It is the method of Krumhansl (1990), but a profile covers six octaves, so that a note in the bass can say more about
the tonic than the same note in a melody.
"""

import math

import numpy as np

from macroviz.features.memory import Named
from macroviz.features.pitch import BINS_PER_OCTAVE, BINS_PER_SEMITONE, OCTAVES, PITCH_BINS
from macroviz.features.trained import trained_arrays
from macroviz.model.network import softmax
from macroviz.tracking.columns import NO_NAME
from macroviz.tracking.step import Step

DECIDE_EVERY_S = 2.0
_MEMORIES_S = np.array([[40.0], [6.0]], np.float32)  # The long one names the key; the short one notices a new key.
_LEAST_HEARD_S = 4.0  # New music starts afresh, and until so much of it is heard the old key stays on show.
_SHOW_ABOVE = 0.2  # The probability of the likeliest key.
_HIDE_BELOW = 0.12
_LOYALTY = 0.6  # Log-odds in favour of the key on show.
_REFUTED_BELOW = -2.0  # Log-odds of the key on show against the likeliest, in the short memory.
_REFUTED_FOR_S = 6.0  # Longer than a passing chord.
_LEAST_STRENGTH = 0.002  # Added to the mean pitch strength, so that the traces in drums and noise stay small.
_LEAST_SPREAD = 0.2

# Music up to 0.6 semitones (3.5%) sharp keeps its key's name, as DJs play fast more often than slow.
_SHARPEST = 0.6
_TUNING_HYSTERESIS = 0.08
# (PITCH_BINS,): one turn for each semitone, above the two lowest octaves, where peaks are placed less exactly.
_TUNING_WAVE = np.exp(2j * np.pi * np.arange(PITCH_BINS) / BINS_PER_SEMITONE).astype(np.complex64)
_TUNING_WAVE[: 2 * BINS_PER_OCTAVE] = 0
# (semitones, 9): the bins around each semitone, and how many semitones each lies from it.
_OFFSETS = np.arange(-4, 5)
_AROUND = (np.arange(0, PITCH_BINS, BINS_PER_SEMITONE)[:, None] + _OFFSETS).clip(0, PITCH_BINS - 1)
_OFFSET_SEMITONES = (_OFFSETS / BINS_PER_SEMITONE).astype(np.float32)
_NOTE_REACH = 2 / 3  # Semitones.
# (tonics, 12): the notes of an octave, counted from each tonic.
FROM_TONIC = (np.arange(12)[:, None] + np.arange(12)) % 12


def tuning_of(pitches: np.ndarray, near: float = math.nan) -> float:
    """Semitones above A = 440 Hz of (PITCH_BINS,) strengths: their circular mean (Dressler and Streich, 2007).

    Half a semitone sharp is also half a semitone flat. There the earlier tuning, `near`, decides.
    """
    tuning = _SHARPEST - (_SHARPEST - float(np.angle(pitches @ _TUNING_WAVE)) / (2 * math.pi)) % 1
    other = tuning - math.copysign(1, tuning)
    is_on_the_edge = _SHARPEST - 1 - _TUNING_HYSTERESIS < other < _SHARPEST + _TUNING_HYSTERESIS
    return other if is_on_the_edge and abs(other - near) < 0.5 else tuning


def note_profiles(pitches: np.ndarray, tuning: float) -> np.ndarray:
    """(rows, OCTAVES, 12) from (rows, PITCH_BINS): how far each note, from C up, stands out within its octave."""
    distances = np.minimum(np.abs(_OFFSET_SEMITONES - tuning) / _NOTE_REACH, 1)
    notes = pitches.take(_AROUND, axis=1) @ np.square(np.cos(np.pi / 2 * distances))
    levels = np.log1p(notes / (notes.mean(axis=1, keepdims=True) + _LEAST_STRENGTH)).reshape(-1, OCTAVES, 12)
    levels -= levels.mean(axis=2, keepdims=True)
    return levels / np.sqrt(np.square(levels).mean(axis=(1, 2), keepdims=True) + _LEAST_SPREAD**2)


def key_scores(profiles: np.ndarray, modes: Named) -> np.ndarray:
    """(rows, 24) log-probabilities of KEYS, but for a constant in each row, from `note_profiles`."""
    by_tonic = profiles.take(FROM_TONIC, axis=2).transpose(0, 1, 3, 2).reshape(len(profiles), OCTAVES * 12, 12)
    return (modes["profiles"] @ by_tonic + modes["biases"]).reshape(-1, 24)


class Key:
    """Fills `key`, with an index into KEYS, or NO_NAME while unsure."""

    def __init__(self, modes: Named | None = None) -> None:
        self._modes = modes or trained_arrays("key")
        self.key = NO_NAME
        self._means = np.zeros((len(_MEMORIES_S), PITCH_BINS), np.float32)
        self._heard_s = np.zeros_like(_MEMORIES_S)
        self._tuning = math.nan
        self._decided_s = -math.inf
        self._refuted_s = 0.0

    def step(self, step: Step) -> None:
        if step.genre_began_s is not None or step.track_began_s is not None:
            self._heard_s[:] = 0
        self.hear(step.time_s, step.details.pitches)
        step.reading["key"] = self.key

    def hear(self, time_s: float, pitches: np.ndarray) -> None:
        """`pitches` is (PITCH_BINS,), of the window that ends at `time_s`."""
        if time_s - self._decided_s < DECIDE_EVERY_S - 1e-6:
            return
        self._decided_s = time_s
        self._heard_s = np.minimum(self._heard_s + DECIDE_EVERY_S, _MEMORIES_S)
        self._means += (pitches - self._means) * (DECIDE_EVERY_S / self._heard_s)
        if self._heard_s[0, 0] < _LEAST_HEARD_S:
            return
        self._tuning = tuning_of(self._means[0], self._tuning)
        scores, recent = key_scores(note_profiles(self._means, self._tuning), self._modes)
        is_sure = softmax(scores).max() > (_SHOW_ABOVE if self.key == NO_NAME else _HIDE_BELOW)
        if self.key != NO_NAME:
            scores[self.key] += _LOYALTY
            is_refuted = recent[self.key] - recent.max() < _REFUTED_BELOW
            self._refuted_s = self._refuted_s + DECIDE_EVERY_S if is_refuted else 0
            if self._refuted_s >= _REFUTED_FOR_S:
                self._means[0] = self._means[1]
                self._heard_s[0] = self._heard_s[1]
                self._refuted_s = 0
        self.key = int(scores.argmax()) if is_sure else NO_NAME
