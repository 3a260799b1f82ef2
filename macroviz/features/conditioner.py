"""Any rate and any channels in, mono at RATE out."""

import numpy as np
import soxr

from macroviz.errors import AudioError
from macroviz.features.grid import RATE

RATES_HZ = (4_000, 768_000)
MOST_CHANNELS = 64
_LARGEST_SAMPLE = 1e5  # Above 16-bit values that were cast to float without scaling; anything larger is damage.
_CELL_S = 0.5
_POLARITY_MEMORY = 0.95  # Per cell, which makes 10 s.
_POLARITY_RATE_HZ = 2000  # Correlation needs few samples, and does not mind aliasing.


class Conditioner:
    def __init__(self, sample_rate: float) -> None:
        if not RATES_HZ[0] <= sample_rate <= RATES_HZ[1]:
            raise AudioError(f"a sample rate of {sample_rate} Hz is outside {RATES_HZ[0]} to {RATES_HZ[1]} Hz")
        self._resampler = None if sample_rate == RATE else soxr.ResampleStream(sample_rate, RATE, 1, quality="HQ")
        self._sample_rate = sample_rate
        self._mixer: Mixer | None = None

    def push(self, block: np.ndarray) -> np.ndarray:
        """`block` is (frames, channels), from `as_frames`."""
        if block.dtype.kind == "f":
            if not -_LARGEST_SAMPLE <= block.min() <= block.max() <= _LARGEST_SAMPLE:
                block = np.where(np.abs(block) <= _LARGEST_SAMPLE, block, 0)
            block = block.astype(np.float32, copy=False)
        else:
            half_range = 2.0 ** (8 * block.dtype.itemsize - 1)
            block = (block / half_range - (block.dtype.kind == "u")).astype(np.float32)
        if self._mixer is None or self._mixer.channels != block.shape[1]:
            self._mixer = Mixer(block.shape[1], self._sample_rate)
        mono = block[:, 0] if block.shape[1] == 1 else self._mixer.push(block)
        return self._resampler.resample_chunk(mono) if self._resampler else mono

    def finish(self) -> np.ndarray:
        """What the resampler still holds."""
        nothing = np.empty(0, np.float32)
        return self._resampler.resample_chunk(nothing, last=True) if self._resampler else nothing


def as_frames(samples: object) -> np.ndarray:
    """Samples (frames,) or (frames, channels), checked, as (frames, channels)."""
    block = np.asarray(samples)
    if block.ndim not in (1, 2) or block.dtype.kind not in "fiu":
        raise AudioError(f"samples must be numbers, (frames,) or (frames, channels), not {block.dtype} {block.shape}")
    if block.ndim == 2 and not 1 <= block.shape[1] <= MOST_CHANNELS:
        raise AudioError(f"samples must be (frames, channels) with 1 to {MOST_CHANNELS} channels, not {block.shape}")
    return block[:, None] if block.ndim == 1 else block


class Mixer:
    """The mean of the channels, with those turned over that would cancel the strongest.

    Polarity is decided for each cell of a fixed grid from the cells before it, so it does not depend on the blocks.
    """

    def __init__(self, channels: int, sample_rate: float) -> None:
        self.channels = channels
        self._cell = round(sample_rate * _CELL_S)
        self._stride = int(sample_rate // _POLARITY_RATE_HZ)
        self._covariance = np.zeros((channels, channels))
        self._gains = np.full(channels, 1 / channels, np.float32)
        self._filled = 0
        self._probes: list[np.ndarray] = []
        self._opening: list[np.ndarray] | None = []  # The first cell has no past: it waits for its own decision.

    def push(self, block: np.ndarray) -> np.ndarray:
        mixed = [np.empty(0, np.float32)]
        while len(block):
            part, block = block[: self._cell - self._filled], block[self._cell - self._filled :]
            self._probes.append(part[-self._filled % self._stride :: self._stride].astype(float))
            self._filled += len(part)
            if self._opening is None:
                mixed.append(part @ self._gains)
            else:
                self._opening.append(part.copy())
            if self._filled == self._cell:
                self._decide()
                mixed += [waiting @ self._gains for waiting in self._opening or ()]
                self._opening = None
        return np.concatenate(mixed)

    def _decide(self) -> None:
        probes = np.concatenate(self._probes)
        probes = probes[1:] - probes[:-1]  # Differences have no DC, which would pass for agreement.
        self._covariance = _POLARITY_MEMORY * self._covariance + probes.T @ probes
        opposed = self._covariance[self._covariance.diagonal().argmax()] < 0
        self._gains = np.where(opposed == opposed[0], np.float32(1 / self.channels), np.float32(-1 / self.channels))
        self._filled, self._probes = 0, []
