"""The small fitted parts that every model shares: the beat, tempo, key, energy and tracks."""

from functools import cache
from importlib.resources import files

import numpy as np

from macroviz.features.memory import Named


@cache
def trained_arrays(name: str) -> Named:
    """The arrays of trained_models/NAME.npz, which scripts/fit_NAME.py writes."""
    with (files("macroviz.trained_models") / f"{name}.npz").open("rb") as file:
        return dict(np.load(file))
