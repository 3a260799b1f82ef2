"""What a level meter shows."""

import math
from dataclasses import dataclass

import numpy as np

from macroviz.audio.ring import Ring

FLOOR_DB = -120.0
_LEVEL_S, _PEAK_S = 0.1, 1.0
_FULL_SCALE = 0.999


@dataclass(frozen=True, slots=True)
class Meter:
    """In dBFS, before the volume: the RMS of the last 0.1 s and the peak of the last second."""

    level_db: float = FLOOR_DB
    peak_db: float = FLOOR_DB
    clipping: bool = False


def measure(ring: Ring, sample_rate: int, *, at: int) -> Meter:
    """The meter just before frame `at`. It is worked out when asked for, so it costs nothing while nobody looks."""
    _, samples = ring.read(at - round(_PEAK_S * sample_rate), at)
    if not len(samples):
        return Meter()
    recent = samples[-round(_LEVEL_S * sample_rate) :].ravel()
    peak = float(max(samples.max(), -samples.min()))
    return Meter(_decibels(math.sqrt(np.dot(recent, recent) / recent.size)), _decibels(peak), peak >= _FULL_SCALE)


def _decibels(amplitude: float) -> float:
    return 20 * math.log10(max(amplitude, 10 ** (FLOOR_DB / 20)))
