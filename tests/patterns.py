"""Dance patterns and chord progressions whose beats and keys are known, as mono samples at 16 kHz."""

import numpy as np
from sounds import drums, partials

import macroviz

RATE = 16_000


def hear(*parts, **options):
    return macroviz.analyze(np.concatenate(parts).astype(np.float32), sample_rate=RATE, **options)


def between(readings, column, start_s, end_s=np.inf):
    return readings[column][(readings["time"] >= start_s) & (readings["time"] < end_s)]


def four_to_the_floor(bpm, seconds):
    """Its first kick starts on the first sample."""
    return drums(bpm, seconds, kicks=(0, 1, 2, 3))


def dotted_eighths(bpm, seconds):
    """A chord struck on every third sixteenth."""
    since_s = np.arange(round(seconds * RATE)) / RATE % (45 / bpm)
    return 0.08 * partials(np.outer([196, 233, 294], [1, 2, 3, 4]).ravel(), seconds) * np.exp(-since_s / 0.08)


def cadences(tonic, mode, seconds, *, speed=1.0, bpm=120):
    """I, IV, V, I over a bass, two beats each. `tonic` is in semitones above C."""
    third = {"major": 4, "minor": 3}[mode]
    chords = []
    fade = np.exp(-np.arange(round(120 / bpm * RATE)) / RATE)
    for root, its_third in (0, third), (5, third), (7, third), (0, third):
        notes = 36 + tonic + root + np.array([0, 12, 24, 24 + its_third, 31])
        hz = speed * np.outer(440 * 2 ** ((notes - 69) / 12), [1, 2, 3]).ravel()
        chords.append(0.04 * partials(hz, 120 / bpm, np.tile([1, 0.5, 0.25], 5)) * fade)
    return np.resize(np.concatenate(chords), round(seconds * RATE))


def with_breakdown(bpm, start_s, end_s, seconds, melody):
    """The drums rest from `start_s` to `end_s`, and `melody` plays throughout."""
    beat = four_to_the_floor(bpm, seconds)
    beat[round(start_s * RATE) : round(end_s * RATE)] = 0
    return beat + melody
