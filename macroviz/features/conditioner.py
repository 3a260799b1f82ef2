"""Any rate and any channels in, mono at RATE out."""

import math
import sys

import numpy as np
import soxr

from macroviz.errors import AudioError
from macroviz.features.grid import RATE, WINDOW_S
from macroviz.features.samples import Depth, as_floats, is_wide_integer
from macroviz.limits import check_format

_CELL_S = 0.5
_POLARITY_MEMORY = 0.95  # Per cell, which makes 10 s.
_POLARITY_RATE_HZ = 2000  # Correlation needs few samples, and does not mind aliasing.
_CLEAR = 0.3  # A correlation that chance does not reach. Below it, the wrong polarity loses at most 1.5 dB.


class Conditioner:
    """Follows one unbroken stream at `sample_rate` Hz."""

    def __init__(self, sample_rate: float) -> None:
        check_format("the audio", sample_rate, channels=1)
        self._sample_rate = float(sample_rate)
        self._resampler = None
        if sample_rate != RATE:
            self._resampler = soxr.ResampleStream(self._sample_rate, RATE, 1, quality="HQ")
        self._mixer: Mixer | None = None
        self._depth = Depth()
        self._finished = False

    def push(self, block: np.ndarray) -> np.ndarray:
        """From samples (frames, channels), as `as_frames` gives them, to float32 (samples,) at RATE."""
        if self._finished:
            raise AudioError("this stream has been finished; make a new Analyzer for more sound")
        if is_wide_integer(block):
            self._depth.add(block)
            if self._depth.frames >= WINDOW_S * self._sample_rate:
                self._depth.check_audible()
        block = as_floats(block)
        if self._mixer is None or self._mixer.channels != block.shape[1]:
            self._mixer = Mixer(block.shape[1], self._sample_rate)
        mono = block[:, 0] if block.shape[1] == 1 else self._mixer.push(block)
        return self._resampler.resample_chunk(mono) if self._resampler else mono

    def finish(self) -> np.ndarray:
        """Ends the stream, and gives what the resampler still holds."""
        resampler, self._resampler = self._resampler, None
        self._finished = True
        nothing = np.empty(0, np.float32)
        return resampler.resample_chunk(nothing, last=True) if resampler else nothing


class Mixer:
    """The mean of the channels, with those turned over that would cancel the strongest.

    Polarity is decided for each cell of a fixed grid from the cells before it, so it does not depend on the blocks.
    The correlation of unrelated channels crosses zero all the time. So after the first cell a channel is turned over
    only if it is clearly opposed, or if it was clearly related before. It is turned back as soon as that helps.
    """

    def __init__(self, channels: int, sample_rate: float) -> None:
        self.channels = channels
        self._cell = round(sample_rate * _CELL_S)
        self._stride = int(sample_rate // _POLARITY_RATE_HZ)
        self._covariance = np.zeros((channels, channels))
        self._gains = np.full(channels, 1 / channels, np.float32)
        self._clear_pairs: set[frozenset[int]] = set()  # Channels that were clearly related since either was turned.
        self._has_sounded = False
        self._filled = 0
        self._probes: list[np.ndarray] = []
        self._opening: list[np.ndarray] | None = []  # The first cell has no past: it waits for its own decision.

    def push(self, block: np.ndarray) -> np.ndarray:
        mixed = [np.empty(0, np.float32)]
        while len(block):
            part, block = block[: self._cell - self._filled], block[self._cell - self._filled :]
            self._probes.append(part[-self._filled % self._stride :: self._stride].copy())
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
        """In plain numbers, which for so few channels are quicker than arrays."""
        probes = np.concatenate(self._probes, dtype=float)
        self._filled, self._probes = 0, []
        probes = probes[1:] - probes[:-1]  # Differences have no DC, which would pass for agreement.
        self._covariance = _POLARITY_MEMORY * self._covariance + probes.T @ probes
        powers = self._covariance.diagonal().tolist()
        strongest = powers.index(max(powers))
        is_first = not self._has_sounded
        self._has_sounded = powers[strongest] > 0

        gains = self._gains.tolist()
        to_turn, clear_pairs = set(), set()
        for channel, product in enumerate(self._covariance[strongest].tolist()):
            pair = frozenset((strongest, channel))
            correlation = product / (math.sqrt(powers[channel] * powers[strongest]) + sys.float_info.min)
            is_turned = gains[channel] * gains[strongest] < 0
            as_mixed = -correlation if is_turned else correlation
            if as_mixed < (0 if is_first or is_turned or pair in self._clear_pairs else -_CLEAR):
                to_turn.add(channel)
            if abs(correlation) > _CLEAR:
                clear_pairs.add(pair)
        if to_turn:
            self._clear_pairs = {pair for pair in self._clear_pairs if pair.isdisjoint(to_turn)}
            self._gains[list(to_turn)] *= -1
            self._gains *= np.sign(self._gains[0])
        self._clear_pairs |= clear_pairs
