"""Which pitches sound: the long spectrum's peaks, placed on a scale of thirds of a semitone."""

import numpy as np

from macroviz.features.frames import LONG_HZ, Frames

OCTAVES = 6
BINS_PER_SEMITONE = 3  # The fewest that tell sharp from flat.
BINS_PER_OCTAVE = 12 * BINS_PER_SEMITONE
PITCH_BINS = OCTAVES * BINS_PER_OCTAVE
LOWEST_HZ = 440 * 2 ** (-45 / 12)  # C1. The scale ends at C7, 2093 Hz.
_BASS_OCTAVES = 2

_BIN_HZ = float(LONG_HZ[1])
_FIRST_BIN = int(LOWEST_HZ / _BIN_HZ) + 1
_END_BIN = int(LOWEST_HZ * 2 ** ((PITCH_BINS - 1) / BINS_PER_OCTAVE) / _BIN_HZ)
_LOBE_BINS = 2  # A steady partial's peak reaches this far to each side, under a Hann window.
_SIDE_WEIGHT = 0.65  # More than half, so that the broad peaks of drums and noise count for nothing.

# (PITCH_BINS, 24): each bin goes to its nearest note, in the bass or above it.
_NEAREST_SEMITONE = np.rint(np.arange(PITCH_BINS) / BINS_PER_SEMITONE).astype(int)
_TO_CHROMA = np.eye(24, dtype=np.float32)[_NEAREST_SEMITONE % 12 + 12 * (_NEAREST_SEMITONE >= 12 * _BASS_OCTAVES)]


def pitch_strengths(frames: Frames) -> np.ndarray:
    """(hops, PITCH_BINS): the partials of each hop, at any gain. Bin 0 is LOWEST_HZ.

    A peak's frequency comes from the parabola through its three log magnitudes (Smith and Serra, 1987), which tells
    semitones apart in the bass, where a bin is wider than they are. It counts by how far it stands above its sides.
    """
    spectrum = frames.long_spectrum[:, _FIRST_BIN - _LOBE_BINS : _END_BIN + _LOBE_BINS]
    magnitudes = spectrum[::2] + spectrum[1::2]
    magnitudes /= magnitudes.sum(axis=1, keepdims=True)
    width = magnitudes.shape[1]
    inner = magnitudes[:, 2:-2]
    hops, bins = np.nonzero((inner > magnitudes[:, 1:-3]) & (inner >= magnitudes[:, 3:-1]))
    around = magnitudes.take(hops * width + bins + np.arange(2 * _LOBE_BINS + 1)[:, None])  # (5, peaks)

    before, top, after = np.log(around[1:4])
    shift = (before - after) / (2 * (before - 2 * top + after) - 1e-6)
    position = BINS_PER_OCTAVE * np.log2((bins + _FIRST_BIN + shift) * (_BIN_HZ / LOWEST_HZ))
    roots = np.sqrt(around[::2])
    strength = np.maximum(roots[1] - _SIDE_WEIGHT * (roots[0] + roots[2]), 0)

    lower = position.astype(int)
    upper_part = strength * (position - lower)
    lower += hops * PITCH_BINS
    size = frames.hops * PITCH_BINS
    strengths = np.bincount(lower, strength - upper_part, size) + np.bincount(lower + 1, upper_part, size)
    return strengths.reshape(-1, PITCH_BINS).astype(np.float32)


def chroma(strengths: np.ndarray) -> np.ndarray:
    """(windows, 2, 12) from (windows, PITCH_BINS): the notes from C up, below 131 Hz and above it."""
    return (strengths @ _TO_CHROMA).reshape(-1, 2, 12)
