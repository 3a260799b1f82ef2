"""Synthesised patterns whose beats are known to the sample, with the riffs and bass lines that mislead a tracker."""

from collections.abc import Iterable

import numpy as np
from numpy.random import Generator

from macroviz.features.grid import RATE
from macroviz.training.augment.effects import gain

_SECONDS = np.arange(RATE // 2) / RATE
# Each groove's share of the patterns, its tempi, and the sixteenths of a bar that its kick may fall on.
_GROOVES = {
    "four to the floor": (0.5, (95, 195), [[0, 4, 8, 12]]),
    "backbeat": (0.25, (64, 145), [[0, 8], [0, 8], [0, 10], [0, 6, 10], [0, 7, 8], [0, 3, 8, 10]]),
    "drum and bass": (0.15, (158, 184), [[0, 10], [0, 6, 10], [0, 2, 10]]),
    "metronome": (0.1, (60, 180), [[0, 4, 8, 12]]),
}
_HATS = range(0, 16, 2), range(0, 16, 2), range(2, 16, 4), range(2, 16, 4), range(16), range(0)
_BASS_LINES = [2, 6, 10, 14], [2, 3, 6, 7, 10, 11, 14, 15], [0, 3, 6, 8, 11, 14], [0, 6, 10]


def _struck(sound: np.ndarray, rng: Generator, shortest_s: float, longest_s: float) -> np.ndarray:
    return sound / sound.std() * np.exp(-_SECONDS / rng.uniform(shortest_s, longest_s))


def _chord(rng: Generator, lowest_hz: float, highest_hz: float, notes: int) -> np.ndarray:
    """Sawtooth or sine waves."""
    semitones = np.array([0, rng.integers(3, 5), 7])[:notes]
    cycles = np.outer(rng.uniform(lowest_hz, highest_hz) * 2 ** (semitones / 12), _SECONDS)
    return (cycles % 1 - 0.5 if rng.random() < 0.7 else np.sin(2 * np.pi * cycles)).sum(axis=0)


def _played(sound: np.ndarray, steps: Iterable[int], cycle: int, bpm: float, length: int) -> np.ndarray:
    """`sound` on these `steps` of every `cycle` sixteenths."""
    sixteenth = 15 * RATE / bpm
    part = np.zeros(length + len(sound), np.float32)
    for step in range(int(length / sixteenth)):
        if step % cycle in steps:
            part[round(step * sixteenth) :][: len(sound)] += sound
    return part[:length]


def dotted_riff(length: int, bpm: float, rng: Generator) -> np.ndarray:
    """A stab on every third or sixth sixteenth, which suggests 4/3 or 2/3 of the tempo."""
    stab = _struck(_chord(rng, 130, 700, rng.integers(1, 4)), rng, 0.03, 0.15)
    return _played(stab, [rng.integers(3)], rng.choice([3, 3, 3, 6]), bpm, length)


def drum_pattern(length: int, rng: Generator) -> tuple[np.ndarray, float]:
    """`length` samples that start on a beat, and their tempo in bpm."""
    groove = rng.choice(list(_GROOVES), p=[share for share, _, _ in _GROOVES.values()])
    _, tempi, kick_patterns = _GROOVES[groove]
    bpm = rng.uniform(*tempi)
    kicks = kick_patterns[rng.integers(len(kick_patterns))]
    noise = rng.standard_normal(len(_SECONDS) + 2)
    kick_hz = rng.uniform(40, 75) + rng.uniform(0, 200) * np.exp(-_SECONDS / rng.uniform(0.01, 0.05))
    kick = _struck(np.tanh(rng.uniform(0.1, 2) ** 3 * np.sin(2 * np.pi * np.cumsum(kick_hz) / RATE)), rng, 0.03, 0.16)
    snare = _struck(noise[2:] + rng.uniform(0, 2) * _chord(rng, 150, 260, 1), rng, 0.02, 0.1)
    hat = _struck(np.diff(noise, int(rng.integers(3)))[: len(_SECONDS)], rng, 0.005, 0.04)
    if groove == "metronome":
        beep = _struck(_chord(rng, 500, 2000, 1), rng, 0.005, 0.04)
        return _played([kick, kick, hat, beep][rng.integers(4)], kicks, 16, bpm, length), bpm

    mix = _played(kick, kicks, 16, bpm, length)
    mix += _played(hat, _HATS[rng.integers(len(_HATS))], 16, bpm, length) * gain(rng.uniform(-24, -6))
    if groove != "four to the floor" or rng.random() < 0.7:
        mix += _played(snare, [4, 12], 16, bpm, length) * gain(rng.uniform(-14, 0))
    if rng.random() < 0.4:
        bass = _struck(_chord(rng, 40, 110, 1), rng, 0.04, 0.15)
        mix += _played(bass, _BASS_LINES[rng.integers(len(_BASS_LINES))], 16, bpm, length) * gain(rng.uniform(-14, -2))
    if rng.random() < 0.5:
        mix += dotted_riff(length, bpm, rng) * gain(rng.uniform(-18, -3))
    if rng.random() < 0.5:
        pad = np.sin(2 * np.pi * np.outer(rng.uniform(150, 500, 3), np.arange(length) / RATE)).sum(axis=0)
        mix += pad * gain(rng.uniform(-32, -14))
    return mix, bpm
