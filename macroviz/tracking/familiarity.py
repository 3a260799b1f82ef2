"""Whether the sound of the last seconds belongs with what came before it."""

import numpy as np

from macroviz.features.rhythm import ALL_ONSETS, TIMBRE

_REMEMBERED_STEPS = 240
_NOW_STEPS = 4
_RHYTHM_STEPS = 60
_RHYTHM_WEIGHT = 1.4
_SHORTEST_LAG = 10  # Frames. Below it, every onset correlates with itself.
_BLUR_STEPS = 2  # The windows just before a change already hold some of it.


def _direction(vector: np.ndarray) -> np.ndarray:
    return vector / (np.sqrt(vector @ vector) + 1e-9)


class Familiarity:
    """Remembers the signatures and rhythms of the last two minutes, a row for each step."""

    def __init__(self) -> None:
        self._signatures = self._rhythms = np.empty((0, 0), np.float32)
        self._first = self._stop = 0  # The rows in use. There is room for as many again, so they seldom have to move.

    def add(self, signature: np.ndarray, periodicity: np.ndarray) -> None:
        """One window's signature (dimensions,) and periodicity (ROWS, LAGS)."""
        rhythm = periodicity[ALL_ONSETS : TIMBRE + 1, _SHORTEST_LAG:].ravel()
        if self._stop == len(self._signatures):
            self._signatures = self._moved_to_start(self._signatures, len(signature))
            self._rhythms = self._moved_to_start(self._rhythms, len(rhythm))
            self._first, self._stop = 0, self._stop - self._first
        self._signatures[self._stop] = _direction(signature)
        self._rhythms[self._stop] = rhythm
        self._stop += 1
        self.keep_last(_REMEMBERED_STEPS)

    def _moved_to_start(self, rows: np.ndarray, width: int) -> np.ndarray:
        moved = np.empty((2 * _REMEMBERED_STEPS, width), np.float32)
        moved[: self._stop - self._first] = rows[self._first :].reshape(-1, width)
        return moved

    def keep_last(self, steps: int) -> None:
        self._first = max(self._first, self._stop - steps)

    def of_last(self, steps: int) -> float:
        """Near 0 for another recording, and over 1 for the same one: the likeness of the present to the most
        similar moment before the last `steps`, plus the likeness of their rhythms."""
        signatures, rhythms = self._signatures[self._first : self._stop], self._rhythms[self._first : self._stop]
        now = min(steps, _NOW_STEPS)
        end = max(len(signatures) - steps - _BLUR_STEPS, 1)
        sound = (signatures[:end] @ _direction(signatures[-now:].sum(axis=0))).max()
        earlier_rhythm = rhythms[max(end - _RHYTHM_STEPS, 0) : end].sum(axis=0)
        return float(sound + _RHYTHM_WEIGHT * _direction(rhythms[-now:].sum(axis=0)) @ _direction(earlier_rhythm))
