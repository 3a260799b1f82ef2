"""The named features, in the groups that are computed together."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from macroviz.features.frames import Frames
from macroviz.features.grid import HOP
from macroviz.features.groove import groove
from macroviz.features.harmony import harmony
from macroviz.features.memory import Memory, Named
from macroviz.features.rhythm import Rhythm
from macroviz.features.timbre import dynamics, outline, timbre
from macroviz.features.tonal import tonal

# A group gives arrays (windows, columns). A key is one name per column, or a stem that is numbered from 1.
SHORT_FRAME_GROUPS: dict[str, Callable[[Frames], Named]] = {"timbre": timbre, "outline": outline, "dynamics": dynamics}
LONG_FRAME_GROUPS: dict[str, Callable[[Frames], Named]] = {"harmony": harmony, "tonal": tonal}
RHYTHM_GROUPS: dict[str, Callable[[Rhythm], Named]] = {
    "pulse": Rhythm.pulse,
    "repetition": Rhythm.repetition,
    "groove": lambda rhythm: groove(rhythm.periodicity),
}
GROUPS = ("timbre", "outline", "harmony", "pulse", "dynamics", "tonal", "repetition", "groove")  # In CSV order.
_PAPER_ONLY = ("outline", "harmony", "pulse")


@cache
def _names(group: str) -> tuple[str, ...]:
    frames = Frames(np.zeros((1, HOP), np.float32), Memory(), first=0, step=1)
    of_frames = (SHORT_FRAME_GROUPS | LONG_FRAME_GROUPS).get(group)
    names: list[str] = []
    for key, values in (of_frames(frames) if of_frames else RHYTHM_GROUPS[group](Rhythm(frames))).items():
        columns = values.shape[1]
        names += key.split() if len(key.split()) == columns else [f"{key}_{i + 1}" for i in range(columns)]
    return tuple(names)


def group_features(*groups: str) -> list[str]:
    """The names of these groups' columns, in order."""
    return [name for group in groups for name in _names(group)]


def groups_holding(names: Sequence[str]) -> list[str]:
    """The groups that must be computed for these features."""
    return [group for group in GROUPS if not set(_names(group)).isdisjoint(names)]


def all_features() -> list[str]:
    """Every name, in CSV order."""
    return group_features(*GROUPS)


def unknown_features(names: Sequence[str]) -> list[str]:
    return sorted(set(names).difference(all_features()))


def paper_features() -> list[str]:
    """The 44 of the paper's method."""
    shared = ["rms", "centroid", "spread", "brightness", "entropy", "flatness", "flux"]
    return shared + [f"mfcc_{i}" for i in range(1, 14)] + group_features(*_PAPER_ONLY)


def default_features() -> list[str]:
    """Those that earn their time in the default recipe."""
    return group_features(*(group for group in GROUPS if group not in _PAPER_ONLY))
