"""The level of the bass, the middle and the treble, for lights."""

import numpy as np

from macroviz.features.frames import MEDIUM_HZ, Frames

_EDGES_HZ = (250, 2000)
_FAINTEST_PEAK = 1e-3  # Of the strongest band's power. A fainter band stays low, or hiss would fill it.
_LEAST_POWER = 1e-20
_BANDS = np.eye(3, dtype=np.float32)[np.searchsorted(_EDGES_HZ, MEDIUM_HZ)]


def band_levels(frames: Frames) -> np.ndarray:
    """(windows, 3) from 0 to 1: each band's amplitude in the last 0.1 s, against its own peak of the last 3 s."""
    hop_powers = (frames.medium_power @ _BANDS).reshape(frames.hops, -1, 3).sum(axis=1) + _LEAST_POWER
    powers = frames.windows("band levels", hop_powers)
    peaks = powers.max(axis=1)
    return np.sqrt(powers[:, -1] / np.maximum(peaks, _FAINTEST_PEAK * peaks.max(axis=1, keepdims=True)))
