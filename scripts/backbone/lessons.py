"""What the student learns from: altered excerpts, and what the teachers make of the same excerpts unaltered."""

from dataclasses import dataclass

import numpy as np
import torch

from backbone import student, tagger
from macroviz.features.frames import Frames
from macroviz.features.grid import HOP, RATE
from macroviz.features.mel import mel_spectrogram
from macroviz.features.memory import Memory
from macroviz.model.filter_banks import FilterBanks
from macroviz.training.augment.scenes import SCENES, Backdrop, draw_speed, repitch, stage

EXCERPT_HOPS = 40  # A window, and a second for the layers to settle before it.
_EXCERPT = EXCERPT_HOPS * HOP
_STEP = 3 * RATE
_STAGED_VERSIONS = 2


@dataclass(frozen=True)
class Lessons:
    inputs: np.ndarray  # (excerpts, versions, rows, channels) responses. The first version is only repitched.
    window_targets: np.ndarray  # (excerpts, outputs of both teachers)
    clip_targets: np.ndarray  # The same, as a mean over the excerpt's clip.


def _mel(samples: np.ndarray) -> np.ndarray:
    hops = np.resize(samples, (EXCERPT_HOPS, HOP)).astype(np.float32)
    return mel_spectrogram(Frames(hops, Memory(), first=0, step=1))


def clip_lessons(
    clip: np.ndarray, talk: bool, teachers: list[tagger.Weights], backdrop: Backdrop, rng: np.random.Generator
) -> Lessons | None:
    """None for a clip that has no excerpt with sound all through."""
    torch.set_num_threads(1)
    starts = range(0, max(len(clip) - _EXCERPT, 0) + 1, _STEP)
    starts = [start for start in starts if np.resize(clip[start:], (4, _EXCERPT // 4)).std(axis=1).min() > 1e-4]
    if not starts:
        return None
    musicnn, vgg = teachers
    clean = np.stack([_mel(clip[start:])[-tagger.ROWS :] for start in starts])
    targets = np.hstack([tagger.musicnn_outputs(clean, musicnn), tagger.vgg_outputs(clean, vgg)])
    banks, inputs = FilterBanks(student.filter_banks(musicnn)[0]), []
    for start in starts:
        for scene in None, *rng.choice(list(SCENES), _STAGED_VERSIONS, p=list(SCENES.values())):
            speed = draw_speed(rng)
            version = repitch(np.resize(clip[start:], int(_EXCERPT * speed) + 200), speed)
            version = stage(version, scene, backdrop, rng, talk=talk) if scene else version
            inputs.append(banks(_mel(version), Memory()))
    by_excerpt = np.array(inputs, np.float16).reshape(len(starts), -1, *inputs[0].shape)
    return Lessons(by_excerpt, targets, np.broadcast_to(targets.mean(axis=0), targets.shape))
