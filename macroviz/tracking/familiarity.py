"""Whether the sound of the last seconds belongs with what came before it."""

import numpy as np

from macroviz.features.rhythm import ALL_ONSETS, TIMBRE

_REMEMBERED_STEPS = 240
_NOW_STEPS, _RHYTHM_STEPS = 4, 60
_BLUR_STEPS = 2  # The windows just before a change already hold some of it.


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.sqrt(np.vecdot(vectors, vectors, keepdims=True)) + 1e-9)


class Familiarity:
    """Remembers the signatures of the last two minutes, and the rhythm of the last steps."""

    def __init__(self) -> None:
        self._signatures: list[np.ndarray] = []
        self._rhythms: list[np.ndarray] = []

    def add(self, signature: np.ndarray, periodicity: np.ndarray) -> None:
        self._signatures.append(_unit(signature))
        self._rhythms.append(periodicity[[ALL_ONSETS, TIMBRE], 10:].ravel())
        if len(self._signatures) > _REMEMBERED_STEPS:
            self.keep_last(_REMEMBERED_STEPS)

    def keep_last(self, steps: int) -> None:
        del self._signatures[:-steps], self._rhythms[:-steps]

    def of_last(self, steps: int) -> float:
        """Near 0 for another recording, and 1 or more for the same one: the likeness of the present to the most
        similar moment before the last `steps`, plus the likeness of their rhythms."""
        now, end = min(steps, _NOW_STEPS), max(len(self._signatures) - steps - _BLUR_STEPS, 1)
        sound = (np.array(self._signatures[:end]) @ _unit(sum(self._signatures[-now:]))).max()
        rhythm = _unit(sum(self._rhythms[-now:])) @ _unit(sum(self._rhythms[max(end - _RHYTHM_STEPS, 0) : end]))
        return float(sound + rhythm)
