"""A ring buffer of samples."""

import threading

import numpy as np
from numpy.typing import NDArray

Block = NDArray[np.float32]  # (frames, channels), full scale at 1


class Ring:
    """The newest `capacity` frames of a stream, addressed by their number in it. Any thread may write or read.

    Writing never waits for readers. One that has fallen behind is told where what it gets begins.
    """

    def __init__(self, capacity: int, channels: int) -> None:
        self.capacity = capacity
        self.written = 0
        self._samples = np.zeros((capacity, channels), np.float32)
        self._lock = threading.Lock()

    def write(self, block: Block) -> None:
        """`block` is (frames, channels). Of one longer than the ring, the end is kept."""
        kept = block[-self.capacity :]
        with self._lock:
            at = (self.written + len(block) - len(kept)) % self.capacity
            before_wrap = min(len(kept), self.capacity - at)
            self._samples[at : at + before_wrap] = kept[:before_wrap]
            self._samples[: len(kept) - before_wrap] = kept[before_wrap:]
            self.written += len(block)

    def read(self, start: int, stop: int) -> tuple[int, Block]:
        """A copy of those frames from `start` to `stop` that are held, and the number of the first."""
        with self._lock:
            start = max(start, self.written - self.capacity, 0)
            frames = max(min(stop, self.written) - start, 0)
            at = start % self.capacity
            wrapped = max(at + frames - self.capacity, 0)
            return start, np.concatenate([self._samples[at : at + frames], self._samples[:wrapped]])
