"""Constant matrices: analysis windows and filter banks."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np


def hann(length: int) -> np.ndarray:
    """(length,): periodic Hann, scaled so that a forward-normalised half spectrum's squares sum to the mean square."""
    return (np.sqrt(16 / 3) * np.sin(np.pi * np.arange(length) / length) ** 2).astype(np.float32)


def triangles(corners: np.ndarray | Sequence[float], frequencies: np.ndarray) -> np.ndarray:
    """(frequencies, bands) overlapping triangles of height 1; each has three consecutive corners."""
    bands = [np.interp(frequencies, corners[i : i + 3], [0, 1, 0]) for i in range(len(corners) - 2)]
    return np.stack(bands, axis=1).astype(np.float32)


def mel_triangles(bands: int, frequencies: np.ndarray) -> np.ndarray:
    """(frequencies, bands) triangles evenly spaced on the HTK mel scale, from 0 Hz to the last of `frequencies`."""
    return triangles(700 * np.expm1(np.linspace(0, np.log1p(frequencies[-1] / 700), bands + 2)), frequencies)


def averages(edges: np.ndarray | Sequence[int], size: int) -> np.ndarray:
    """(size, bands) weights that average the entries between consecutive edges."""
    index = np.arange(size)
    bands = [((index >= low) & (index < high)) / (high - low) for low, high in pairwise(edges)]
    return np.stack(bands, axis=1).astype(np.float32)


def cosines(size: int, count: int) -> np.ndarray:
    """(size, count) terms 1 to `count` of the orthonormal DCT-II."""
    angles = np.pi / size * np.outer(np.arange(size) + 0.5, np.arange(1, count + 1))
    return (np.sqrt(2 / size) * np.cos(angles)).astype(np.float32)
