"""Versions of an excerpt as the app may meet it: which effects are chained, and how often."""

from dataclasses import dataclass

import numpy as np
import soxr
from numpy.random import Generator

from macroviz.features.grid import RATE
from macroviz.training import effects

# A scene and its share of the versions.
SCENES = {"studio": 0.2, "radio": 0.12, "room": 0.23, "crowd": 0.27, "booth": 0.1, "breakdown": 0.08}
_CODED = {"studio": 0.2, "radio": 0.2, "crowd": 0.3}


@dataclass(frozen=True)
class Backdrop:
    """Recordings to put behind an excerpt. Any of the lists may be empty."""

    speech: list[np.ndarray]
    noise: list[np.ndarray]
    music: list[np.ndarray]


def _pick(recordings: list[np.ndarray], length: int, rng: Generator) -> np.ndarray:
    recording = recordings[rng.integers(len(recordings))]
    return np.resize(np.roll(recording, rng.integers(len(recording))), length) / (recording.std() + 1e-12)


def _crowd(length: int, backdrop: Backdrop, rng: Generator) -> np.ndarray:
    sound = effects.coloured_noise(length, rng)
    if backdrop.speech and rng.random() < 0.75:
        voices = [
            _pick(backdrop.speech, length, rng) * effects.gain(rng.normal(0, 4)) for _ in range(rng.integers(5, 20))
        ]
        sound = effects.mix(sound, effects.room(np.sum(voices, axis=0), rng), rng.uniform(-20, 0))
    if backdrop.noise and rng.random() < 0.4:
        sound = effects.mix(sound, _pick(backdrop.noise, length, rng), rng.uniform(-5, 12))
    return effects.low_cut(sound, rng, 50, 700)


def _across_a_crowd(samples: np.ndarray, backdrop: Backdrop, rng: Generator, lowest_db: float) -> np.ndarray:
    """From a loudspeaker, through a room full of people, into a phone."""
    if rng.random() < 0.4:
        samples = effects.broadcast(samples, rng)
    if rng.random() < 0.75:
        samples = effects.loudspeaker(samples, rng)
    samples = effects.mix(effects.room(samples, rng), _crowd(len(samples), backdrop, rng), rng.uniform(lowest_db, 20))
    samples = effects.low_cut(samples, rng, 40, 200)
    return effects.mix(samples, effects.coloured_noise(len(samples), rng), rng.uniform(12, 40))


def repitch(samples: np.ndarray, speed: float) -> np.ndarray:
    """As a turntable's pitch fader: faster is higher."""
    return soxr.resample(samples, round(RATE * speed, -1), RATE, "MQ")


def stage(samples: np.ndarray, scene: str, backdrop: Backdrop, rng: Generator, *, talk: bool = False) -> np.ndarray:
    """`samples` as heard in one of SCENES. `talk` is often given a music bed, and never drowned by a crowd."""
    if talk and backdrop.music and rng.random() < 0.55:
        samples = effects.mix(samples, _pick(backdrop.music, len(samples), rng), rng.uniform(7, 22))
    if scene == "breakdown":
        samples = effects.without_drums(samples, rng)
    elif scene == "booth":
        samples = effects.dj_mixer(samples, rng)
    elif scene == "crowd":
        samples = _across_a_crowd(samples, backdrop, rng, lowest_db=8 if talk else -9)
    elif scene == "room":
        samples = effects.microphone(effects.room(samples, rng), rng)
        samples = effects.mix(samples, effects.coloured_noise(len(samples), rng), rng.uniform(15, 40))
    elif rng.random() < 0.6:
        samples = effects.equalise(samples, rng)
    if scene == "radio":
        samples = effects.broadcast(samples, rng)
    samples = samples.astype(np.float32)
    return effects.codec(samples, rng) if rng.random() < _CODED.get(scene, 0) else samples
