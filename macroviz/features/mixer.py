"""Several channels to one, whatever their polarity."""

import math
import sys

import numpy as np

_CELL_S = 0.5
_POLARITY_MEMORY = 0.95  # Per cell, which makes 10 s.
_PROBE_RATE_HZ = 2000  # Correlation needs few samples, and does not mind aliasing.
_CLEAR = 0.3  # A correlation that chance does not reach. Below it, the wrong polarity loses at most 1.5 dB.


class Mixer:
    """The mean of the channels, with those turned over that would cancel the strongest.

    Polarity is decided for each cell of a fixed grid from the cells before it, so it does not depend on the blocks.
    The first cell has no past, and waits for its own decision.
    """

    def __init__(self, channels: int, sample_rate: float) -> None:
        self.channels = channels
        self._stride = int(sample_rate // _PROBE_RATE_HZ)  # Frames from one probe to the next.
        self._cell_probes = round(sample_rate * _CELL_S / self._stride)
        self._polarity = _Polarity(channels)
        self._frames = 0
        self._probes: list[np.ndarray] = []  # Of the cells that are not decided yet.
        self._opening: list[np.ndarray] = []

    def push(self, block: np.ndarray) -> np.ndarray:
        """float32 (samples,) from float32 (frames, channels)."""
        cell, before = self._cell_probes * self._stride, self._frames
        self._frames += len(block)
        self._probes.append(block[-before % self._stride :: self._stride].astype(float))
        cell_ends = list(range(cell - before % cell, len(block) + 1, cell))  # Within the block.
        if before < cell:
            self._opening.append(block.copy())
            if not cell_ends:
                return np.empty(0, np.float32)
            block, self._opening = np.concatenate(self._opening), []
            cell_ends = [0, *(before + end for end in cell_ends[1:])]

        mixed, start, gains = [], 0, self._polarity.gains
        for end, products in zip(cell_ends, self._products(len(cell_ends)), strict=True):
            if self._polarity.decide(products):
                mixed.append(block[start:end] @ gains)
                start, gains = end, self._polarity.gains
        rest = block[start:] @ gains
        return np.concatenate([*mixed, rest]) if mixed else rest

    def _products(self, cells: int) -> list[np.ndarray]:
        """For each of the next `cells`, the sums of the products of its channels' probes, (channels, channels)."""
        if not cells:
            return []
        probes, used = np.concatenate(self._probes), cells * self._cell_probes
        self._probes = [probes[used:]]
        by_cell = probes[:used].reshape(cells, -1, self.channels)
        steps = by_cell[:, 1:] - by_cell[:, :-1]  # They have no DC, which would pass for agreement.
        return list(steps.transpose(0, 2, 1) @ steps)


class _Polarity:
    """`gains` (channels,) average the channels, and are negative for those that are turned over.

    The correlation of unrelated channels crosses zero all the time. So after the first cell with sound, a channel is
    turned over only if it is clearly opposed, or if it was clearly related before. It is turned back once that helps.
    """

    def __init__(self, channels: int) -> None:
        self.gains = np.full(channels, 1 / channels, np.float32)
        self._covariance = np.zeros((channels, channels))
        self._clear_pairs: set[frozenset[int]] = set()  # Channels that were clearly related since either was turned.

    def decide(self, products: np.ndarray) -> bool:
        """Takes one cell's products. Returns whether `gains` are now another array."""
        is_first = not self._covariance.any()  # No cell before this one had sound in it.
        self._covariance = _POLARITY_MEMORY * self._covariance + products
        powers = self._covariance.diagonal().tolist()
        strongest = powers.index(max(powers))

        gains = self.gains.tolist()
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
            turned = np.array([-gain if i in to_turn else gain for i, gain in enumerate(gains)], np.float32)
            self.gains = turned * np.sign(turned[0])
        self._clear_pairs |= clear_pairs
        return bool(to_turn)
