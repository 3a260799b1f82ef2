"""The windows of a signal that are fit to learn from."""

from collections.abc import Sequence

import numpy as np

from macroviz.features.extractor import Extractor
from macroviz.model.backbone import Backbone
from macroviz.tracking.gate import is_steady_sound


def steady_windows(
    samples: np.ndarray, names: Sequence[str], step_hops: int, backbone: Backbone | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The features (windows, names) and first hops (windows,) of the windows that silence does not break."""
    parts = list(Extractor(names, step_hops=step_hops, backbone=backbone).push(samples))
    if not parts:
        return np.empty((0, len(names)), np.float32), np.empty(0, int)
    usable = is_steady_sound(np.concatenate([part.hop_powers for part in parts]))
    return np.concatenate([part.features for part in parts])[usable], np.flatnonzero(usable) * step_hops
