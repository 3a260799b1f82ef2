"""Versions of an excerpt as the app may meet it: which effects are chained, and how often.

Sound is mono (samples,) at RATE, and a `length` is in samples.
"""

from dataclasses import dataclass

import numpy as np
import soxr
from numpy.random import Generator

from macroviz.features.grid import RATE
from macroviz.training.augment import effects, synthetic

# A scene and its share of the versions.
SCENES = {"studio": 0.17, "radio": 0.11, "room": 0.28, "crowd": 0.26, "booth": 0.1, "breakdown": 0.08}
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


def _babble(length: int, backdrop: Backdrop, rng: Generator) -> np.ndarray:
    levels = effects.gain(rng.normal(0, 4, rng.integers(3, 25)))
    return effects.room(np.sum([level * _pick(backdrop.speech, length, rng) for level in levels], axis=0), rng)


def _crowd(length: int, backdrop: Backdrop, rng: Generator) -> np.ndarray:
    """A café or a street: rumble, babble, someone nearby, things happening, and machines."""
    sound = effects.swell(effects.coloured_noise(length, rng), rng, rng.uniform(0, 3))
    if backdrop.speech and rng.random() < 0.75:
        sound = effects.mix(sound, _babble(length, backdrop, rng), rng.uniform(-20, 5))
    if backdrop.speech and rng.random() < 0.3:
        voice = repitch(_pick(backdrop.speech, 2 * length, rng), rng.uniform(0.9, 1.5))[:length]
        sound = effects.mix(sound, effects.room(effects.swell(voice, rng, 8), rng), rng.uniform(-6, 8))
    if backdrop.noise and rng.random() < 0.4:
        sound = effects.mix(sound, _pick(backdrop.noise, length, rng), rng.uniform(-5, 12))
    if rng.random() < 0.4:
        sound = effects.mix(sound, synthetic.line_signal(length, rng), rng.uniform(5, 25))
    if rng.random() < 0.5:
        sound = effects.mix(sound, effects.room(synthetic.clatter(length, rng), rng), rng.uniform(3, 20))
    return effects.low_cut(sound, rng, 50, 700)


def people(length: int, rng: Generator, backdrop: Backdrop) -> np.ndarray:
    """A crowd with no music. A gate that never heard one would take every crowd for drowned music."""
    return (_babble if backdrop.speech and rng.random() < 0.4 else _crowd)(length, backdrop, rng)


def _across_a_crowd(samples: np.ndarray, backdrop: Backdrop, rng: Generator, lowest_db: float) -> np.ndarray:
    """From a loudspeaker, through a room full of people, into a phone."""
    if rng.random() < 0.4:
        samples = effects.broadcast(samples, rng)
    if rng.random() < 0.75:
        samples = effects.loudspeaker(samples, rng)
    samples = effects.mix(effects.room(samples, rng), _crowd(len(samples), backdrop, rng), rng.uniform(lowest_db, 20))
    samples = effects.low_cut(samples, rng, 40, 200)
    if rng.random() < 0.6:
        samples = effects.microphone(samples, rng)
    if rng.random() < 0.3:
        samples = effects.broadcast(samples, rng)  # The phone's own gain control.
    return effects.mix(samples, effects.coloured_noise(len(samples), rng), rng.uniform(12, 40))


def draw_speed(rng: Generator) -> float:
    """Mostly within a DJ's usual few percent, since the tempo is much of what tells club styles apart."""
    return 2 ** float(np.clip(rng.normal(0, 0.07), -0.2, 0.2))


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
