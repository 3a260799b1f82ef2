"""Sounds that no folder holds but that a model must know: test signals, clatter and bare drum machines.

Each is mono (length,) at RATE.
"""

import numpy as np
from numpy.random import Generator

from macroviz.features.grid import RATE
from macroviz.training.augment.effects import coloured_noise, gain, mix

# Sixteenths of a bar.
_KICKS = [0, 4, 8, 12], [0, 8], [0, 10], [0, 6, 10], [0, 7, 8]
_HATS = range(0, 16, 2), range(2, 16, 4), range(16), range(0, 16, 4), range(0)


def line_signal(length: int, rng: Generator) -> np.ndarray:
    """Steady noise, mains hum, or a tone that may sweep, beep or have overtones; with some hiss."""
    kind = rng.choice(["noise", "hum", "tone", "sweep", "beeps"], p=[0.2, 0.25, 0.35, 0.1, 0.1])
    hiss = coloured_noise(length, rng)
    if kind == "noise":
        return hiss if rng.random() < 0.7 else rng.standard_normal(length, np.float32)
    seconds = np.arange(length) / RATE
    hz = rng.choice([50, 60, 100, 120]) if kind == "hum" else 40 * 2 ** rng.uniform(0, 7.3)
    glide = 2 ** (seconds * rng.uniform(-1, 1)) if kind == "sweep" else np.ones(length)
    cycles = np.cumsum(np.minimum(hz * glide, 7500)) / RATE
    count = int(rng.integers(1, 30)) if kind == "hum" or rng.random() < 0.3 else 1
    partials = np.arange(1, max(min(count, int(7500 / hz)), 1) + 1, int(rng.integers(1, 3)))
    levels = partials ** -rng.uniform(0.5, 2) * gain(rng.normal(0, 4, len(partials)))
    tone = levels.astype(np.float32) @ np.sin(np.outer(partials, 2 * np.pi * (cycles % 1)).astype(np.float32))
    if kind == "beeps":
        tone *= seconds * rng.uniform(0.5, 2) % 1 < rng.uniform(0.1, 0.6)
    return mix(tone, hiss, rng.uniform(15, 110))


def clatter(length: int, rng: Generator) -> np.ndarray:
    """Cups, doors and footsteps."""
    seconds = np.arange(RATE // 4, dtype=np.float32) / RATE
    sound = np.zeros(length + len(seconds), np.float32)
    for start in rng.integers(length, size=rng.integers(1, 12)):
        ring = np.sin(np.outer(2 * np.pi * 2 ** rng.uniform(7, 12.7, 3), seconds).astype(np.float32)).sum(axis=0)
        knock = ring * rng.random() + rng.standard_normal(len(seconds), np.float32) * rng.random()
        sound[start:][: len(knock)] += knock * np.exp(-seconds / rng.uniform(0.004, 0.06)) * gain(rng.normal(0, 6))
    return sound[:length]


def drum_machine(length: int, rng: Generator, bpm: float | None = None) -> np.ndarray:
    """A one-bar loop of kick, and mostly snare and hi-hat, at `bpm` or any from 60 to 190."""
    seconds = np.arange(RATE // 2) / RATE

    def struck(sound: np.ndarray, shortest_s: float, longest_s: float) -> np.ndarray:
        return sound / sound.std() * np.exp(-seconds / rng.uniform(shortest_s, longest_s))

    kick_hz = rng.uniform(40, 75) + rng.uniform(0, 150) * np.exp(-seconds / rng.uniform(0.01, 0.05))
    kick = struck(np.sin(2 * np.pi * np.cumsum(kick_hz) / RATE), 0.03, 0.18)
    body = rng.uniform(0, 2) * np.sin(2 * np.pi * rng.uniform(150, 260) * seconds)
    snare = struck(rng.standard_normal(len(seconds)) + body, 0.02, 0.1) * gain(rng.uniform(-14, 0))
    hat = struck(np.diff(rng.standard_normal(len(seconds) + 2), int(rng.integers(3)))[: len(seconds)], 0.005, 0.04)
    kicks = _KICKS[rng.choice(5, p=[0.4, 0.2, 0.2, 0.1, 0.1])]
    hats = _HATS[rng.choice(5, p=[0.4, 0.25, 0.2, 0.1, 0.05])]
    snares = [4, 12] if len(kicks) < 4 or rng.random() < 0.7 else []
    sixteenth = 15 * RATE / (bpm or rng.uniform(60, 190))
    loop = np.zeros(length + 10 * RATE, np.float32)
    for sound, steps in (kick, kicks), (snare, snares), (hat * gain(rng.uniform(-24, -6)), hats):
        for step in range(int((len(loop) - RATE) / sixteenth)):
            if step % 16 in steps:
                loop[round(step * sixteenth) :][: len(sound)] += sound
    return loop[rng.integers(4 * RATE) :][:length]
