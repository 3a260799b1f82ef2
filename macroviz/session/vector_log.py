"""What a session has sounded like, kept coarsely, for asking the library what fits next."""

from bisect import bisect_right

import numpy as np

from macroviz.model.legend import MUSIC
from macroviz.tracking.readings import Readings

_PART_S = 5.0


class VectorLog:
    """The sum of the music's vectors over each few seconds. Readings must be added in order of time."""

    def __init__(self) -> None:
        self._parts: list[int] = []
        self._sums: list[np.ndarray] = []

    def add(self, readings: Readings) -> None:
        if readings.vectors is None:
            return
        is_music = readings.records["state"] == MUSIC
        parts = (readings.records["time"][is_music] // _PART_S).astype(int).tolist()
        for part, vector in zip(parts, readings.vectors[: len(is_music)][is_music], strict=True):
            if self._parts and self._parts[-1] == part:
                self._sums[-1] += vector
            else:
                self._parts.append(part)
                self._sums.append(vector.astype(np.float32))

    def between(self, start_s: float, end_s: float) -> np.ndarray | None:
        """A vector (dimensions,) that points the way of the mean. None if no music was heard then."""
        first, stop = (bisect_right(self._parts, time_s // _PART_S) for time_s in (start_s, end_s))
        return np.sum(self._sums[first:stop], axis=0) if first < stop else None
