"""Whether the sound of the last seconds belongs with what came before it."""

import numpy as np

from macroviz.features.rhythm import ALL_ONSETS, TIMBRE

_REMEMBERED_STEPS = 240
_NOW_STEPS, _RHYTHM_STEPS = 4, 60
_RHYTHM_WEIGHT = 1.4
_BLUR_STEPS = 2  # The windows just before a change already hold some of it.


def _direction(vectors: list[np.ndarray]) -> np.ndarray:
    total = np.add.reduce(vectors)
    return total / (np.sqrt(total @ total) + 1e-9)


class Familiarity:
    """Remembers the signatures of the last two minutes, and the rhythm of the last steps."""

    def __init__(self) -> None:
        self._signatures: list[np.ndarray] = []
        self._rhythms: list[np.ndarray] = []

    def add(self, signature: np.ndarray, periodicity: np.ndarray) -> None:
        self._signatures.append(_direction([signature]))
        self._rhythms.append(periodicity[[ALL_ONSETS, TIMBRE], 10:].ravel())
        if len(self._signatures) > _REMEMBERED_STEPS:
            self.keep_last(_REMEMBERED_STEPS)

    def keep_last(self, steps: int) -> None:
        del self._signatures[:-steps], self._rhythms[:-steps]

    def of_last(self, steps: int) -> float:
        """Near 0 for another recording, and over 1 for the same one: the likeness of the present to the most
        similar moment before the last `steps`, plus the likeness of their rhythms."""
        now, end = min(steps, _NOW_STEPS), max(len(self._signatures) - steps - _BLUR_STEPS, 1)
        sound = (np.array(self._signatures[:end]) @ _direction(self._signatures[-now:])).max()
        rhythm = _direction(self._rhythms[-now:]) @ _direction(self._rhythms[max(end - _RHYTHM_STEPS, 0) : end])
        return float(sound + _RHYTHM_WEIGHT * rhythm)
