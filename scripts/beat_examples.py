"""The examples that the beat network and the tempo network learn from: clips, loops and patterns, in many versions."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from drum_patterns import dotted_riff, drum_pattern
from music_corpus import CLIP_S, Clip, decode, training_clips
from numpy.random import Generator

from macroviz.features.frames import Frames
from macroviz.features.grid import HOP, RATE
from macroviz.features.memory import Memory
from macroviz.training.augment import effects
from macroviz.training.augment.scenes import repitch

CLIP_VERSIONS = 7
LOOP_VERSIONS = 3
PATTERNS = 400
LOOP_S = 20
ANNOTATION_LAG_S = 0.015  # The corpus' beats are marked this long after its files' onsets.
TEMPO_TOLERANCE = 0.04
# All that is known of the tempo of club clips that have none annotated.
STYLE_BPM = {"hard_dance": (135, 215), "downtempo": (60, 130), "drum_and_bass": (150, 190)}
CLUB_BPM = (110, 160)


def _through_a_microphone(samples: np.ndarray, rng: Generator) -> np.ndarray:
    heard = effects.microphone(effects.room(samples, rng), rng)
    return effects.mix(heard, effects.coloured_noise(len(heard), rng), rng.uniform(15, 40))


_EFFECTS = {effects.equalise: 0.65, effects.broadcast: 0.1, effects.dj_mixer: 0.1, _through_a_microphone: 0.15}


@dataclass(frozen=True)
class Example:
    """`levels` is (frames, 40), as Frames.relative_mel. `beats_s` is empty where they are unknown."""

    kind: str  # "clip", "loop" or "pattern".
    artist: str
    is_altered: bool
    levels: np.ndarray
    beats_s: np.ndarray
    bpm_range: tuple[float, float]


def _levels(samples: np.ndarray) -> np.ndarray:
    hops, memory = samples[: len(samples) // HOP * HOP].astype(np.float32).reshape(-1, HOP), Memory()
    parts = [Frames(hops[i : i + 64], memory, first=0, step=1).relative_mel for i in range(0, len(hops), 64)]
    return np.concatenate(parts).astype(np.float16)


def _staged(samples: np.ndarray, rng: Generator) -> np.ndarray:
    """With an effect that keeps the timing, which a codec would not."""
    effect = rng.choice(list(_EFFECTS), p=list(_EFFECTS.values()))
    return effect(samples, rng)


def _around(bpm: float) -> tuple[float, float]:
    return bpm * (1 - TEMPO_TOLERANCE), bpm * (1 + TEMPO_TOLERANCE)


def _first_beat_s(loop: np.ndarray, bpm: float) -> float | None:
    """Most loops are cut on a beat. That is trusted only where the level, folded over the beat, rises most there."""
    envelope = np.sqrt(np.convolve(np.square(loop), np.ones(RATE // 100), "same"))
    rises = np.maximum(np.roll(envelope, -RATE // 200) - np.roll(envelope, RATE // 200), 0)
    period_ms = 60_000 / bpm
    strongest_ms = np.bincount((np.arange(len(loop)) * 1000 / RATE % period_ms).astype(int), rises).argmax()
    offset_ms = (strongest_ms + period_ms / 2) % period_ms - period_ms / 2
    return offset_ms / 1000 if -15 <= offset_ms <= 30 else None


def _versions(corpus: Path, clip: Clip, rng: Generator) -> list[Example]:
    """The clip as it is, and then at other speeds and in other places."""
    samples, bpm = decode(corpus, clip), float(clip["bpm"] or "nan")
    is_loop, beats_s = not clip["beats"], np.empty(0)
    if is_loop:
        if clip["bpm"] and (first_s := _first_beat_s(samples, bpm)) is not None:
            beats_s = np.arange(first_s, CLIP_S, 60 / bpm)
        samples = np.resize(samples, LOOP_S * RATE)
    else:
        beats_s = np.loadtxt(corpus / clip["beats"], usecols=0) - ANNOTATION_LAG_S
        bpm = bpm if clip["bpm"] else 60 / np.median(np.diff(beats_s))
    low, high = _around(bpm) if bpm > 0 else STYLE_BPM.get(clip["style"], CLUB_BPM)

    kind = "loop" if is_loop else "clip"
    examples = [Example(kind, clip["artist"], False, _levels(samples), beats_s, (low, high))]
    octaves = 0.12 if is_loop else 0.3
    for speed in 2 ** rng.uniform(-octaves, octaves, (LOOP_VERSIONS if is_loop else CLIP_VERSIONS) - 1):
        speed = round(RATE * speed, -1) / RATE  # As `repitch` rounds it.
        version = samples
        if is_loop and clip["bpm"] and rng.random() < 0.3:
            version = effects.mix(samples, dotted_riff(len(samples), bpm, rng), rng.uniform(0, 10))
        levels = _levels(_staged(repitch(version, speed), rng))
        examples.append(Example(kind, clip["artist"], True, levels, beats_s / speed, (low * speed, high * speed)))
    return examples


def _pattern(number: int, rng: Generator) -> Example:
    samples, bpm = drum_pattern(LOOP_S * RATE, rng)
    is_altered = rng.random() < 0.4
    levels = _levels(_staged(samples, rng) if is_altered else samples)
    return Example("pattern", f"pattern {number}", is_altered, levels, np.arange(0, LOOP_S, 60 / bpm), _around(bpm))


def beat_examples(corpus: Path) -> list[Example]:
    rng = np.random.default_rng(0)
    clips = [clip for clip in training_clips(corpus) if clip["beats"] or (clip["style"] and clip["loop"])]
    examples = [example for clip in clips for example in _versions(corpus, clip, rng)]
    return examples + [_pattern(number, rng) for number in range(PATTERNS)]
