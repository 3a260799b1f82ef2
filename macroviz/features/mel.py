"""The spectrogram that the backbone reads: that of the musicnn tagger, made causal and independent of the gain."""

import numpy as np

from macroviz.features import banks
from macroviz.features.frames import MEDIUM, MEDIUM_HZ, MEDIUM_PER_HOP, Frames
from macroviz.features.grid import HOPS_PER_WINDOW, RATE
from macroviz.features.memory import window_averager

BANDS = 93  # Those of the tagger's 96 that lie below TOP_HZ.
ROWS_PER_HOP = MEDIUM_PER_HOP
_TAGGER_BANDS = 96
_LEVEL_RMS = 0.12  # The sound of the last 3 s is brought to this level.
_COMPRESSION = 1e4
_LEAST_POWER = 1e-14


def _slaney_bank() -> np.ndarray:
    """(bins, BANDS) triangles of equal area, linear below 1 kHz and logarithmic above, after Slaney (1998)."""
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / log_step, _TAGGER_BANDS + 2)[: BANDS + 2]
    corners_hz = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * log_step))
    return banks.triangles(corners_hz, MEDIUM_HZ) * 2 / (corners_hz[2:] - corners_hz[:-2])


# The factor undoes our window's and transform's scaling, so that powers are those of a plain Hann window.
_BANK = (_slaney_bank() * MEDIUM**2 * 3 / 16 * _LEVEL_RMS**2 * _COMPRESSION).astype(np.float32)


def mel_spectrogram(frames: Frames) -> np.ndarray:
    """(ROWS_PER_HOP × hops, BANDS): log10(1 + 10,000 × power), with the level of the last 3 s divided out."""
    power = frames.medium_power.reshape(frames.hops, -1)
    hop_powers = power.sum(axis=1) / ROWS_PER_HOP
    recent = frames.memory.with_past("mel level", hop_powers, HOPS_PER_WINDOW - 1, steady=True)
    power = power / (window_averager(frames.hops) @ recent + _LEAST_POWER)[:, None]
    return np.log10(1 + power.reshape(-1, len(_BANK)) @ _BANK)
