"""Energy from 0 to 10: how aroused listeners find the music. No feature depends on the gain, so neither does it."""

import math
from collections.abc import Sequence

import numpy as np

from macroviz.features.memory import Named
from macroviz.features.trained import trained_arrays
from macroviz.model.network import standardise
from macroviz.tracking.step import Step

_SMOOTHING = 0.3  # The share of each step's window. With the window's own 3 s, a drop shows within about 4 s.


def energy_features() -> list[str]:
    """The named features that the energy is read from, whichever the model uses."""
    return trained_arrays("energy")["features"].tolist()


def energy_of(features: np.ndarray, scale: Named) -> np.ndarray:
    """(windows,) from 0 to 10, from (windows, energy_features). A logistic curve keeps it within its ends."""
    odds = standardise(features, scale["centre"], scale["scale"]) @ scale["weights"] + scale["bias"]
    return 10 / (1 + np.exp(-odds))


class Energy:
    """Fills `energy`. `names` are those of the windows' features, and include `energy_features`."""

    def __init__(self, names: Sequence[str]) -> None:
        position = {name: column for column, name in enumerate(names)}
        self._columns = np.array([position[name] for name in energy_features()])
        self._energy = math.nan

    def step(self, step: Step) -> None:
        now = float(energy_of(step.windows.features[step.row].take(self._columns), trained_arrays("energy")))
        self._energy = now if math.isnan(self._energy) else self._energy + _SMOOTHING * (now - self._energy)
        step.reading["energy"] = self._energy
