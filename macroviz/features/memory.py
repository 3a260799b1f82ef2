"""The little that a stream must remember between blocks, and means over sliding windows."""

from functools import lru_cache

import numpy as np

from macroviz.features.grid import HOPS_PER_WINDOW

Named = dict[str, np.ndarray]


class Memory:
    """The last rows of several named streams."""

    def __init__(self) -> None:
        self._tails: Named = {}

    def with_past(self, name: str, rows: np.ndarray, count: int, *, steady: bool = False) -> np.ndarray:
        """`rows` behind the `count` rows that came before. Before the start are zeros, or the first row if `steady`.

        The result is (count + rows, ...).
        """
        tail = self._tails.get(name)
        if tail is None:
            tail = rows[:1].repeat(count, axis=0) if steady else np.zeros((count, *rows.shape[1:]), rows.dtype)
        joined = np.concatenate((tail, rows))
        # A view would keep a long block in memory.
        self._tails[name] = joined[len(rows) :].copy() if len(rows) > count else joined[len(rows) :]
        return joined


def sliding(rows: np.ndarray, length: int, step: int = 1) -> np.ndarray:
    """A view (windows, length, ...) of contiguous rows; sliding_window_view without its 10 µs of checks."""
    shape = (max((len(rows) - length) // step + 1, 0), length, *rows.shape[1:])
    return np.ndarray(shape, rows.dtype, rows, strides=(rows.strides[0] * step, *rows.strides))


@lru_cache(maxsize=256)
def window_averager(hops: int, first: int = 0, step: int = 1) -> np.ndarray:
    """(windows, 29 + hops) weights that average each window which ends at hop `first`, `first + step`..."""
    offsets = np.arange(hops + HOPS_PER_WINDOW - 1) - np.arange(first, hops, step)[:, None]
    return ((offsets >= 0) & (offsets < HOPS_PER_WINDOW)).astype(np.float32) / np.float32(HOPS_PER_WINDOW)
