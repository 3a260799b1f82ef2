"""What a training method is asked, and what it gives back."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from sklearn.metrics import confusion_matrix

from macroviz.features.grid import WINDOW_S
from macroviz.model.scorer import Model
from macroviz.training.data.corpus import Track
from macroviz.training.fitting.descriptors import AxisName

Excerpt = tuple[Track, float]  # And its start in seconds.
_REEL_EXCERPTS = 20


@dataclass(frozen=True)
class Request:
    method: str = "default"
    seed: int = 0
    clusters: int | None = None
    generations: int = 20
    axes: tuple[AxisName, ...] = ()
    genres: tuple[str, ...] = ()  # Use only these folders.
    held_out: Path | None = None
    reels: bool = False
    styles: bool = False  # Learn a style from each folder inside a genre's folder.
    usual: tuple[str, ...] = ()  # The genres that are likelier than others to be playing where there is a crowd.
    backbone: Path | None = None  # In place of the shipped one.


@dataclass(frozen=True)
class HeldOut:
    """Excerpts of artists that played no part in fitting what scored them."""

    labels: np.ndarray
    predicted: np.ndarray
    weights: np.ndarray

    def matrix(self) -> np.ndarray:
        """The confusion matrix (genres, genres); each true genre's row sums to 1."""
        return confusion_matrix(self.labels, self.predicted, normalize="true")


@dataclass(frozen=True)
class Search:
    """One genetic search. `progress` is (generations, 2): the best and the mean fitness."""

    clusters: int
    features: list[str]
    progress: np.ndarray
    accuracy: float  # Of the winner, on the held-out excerpts.


@dataclass(frozen=True)
class Outcome:
    model: Model
    held_out: HeldOut
    make_up: np.ndarray
    counts: dict[str, int]
    central: list[list[Excerpt]]
    chosen: Search | None = None
    searches: list[Search] = field(default_factory=list)
    held_out_styles: HeldOut | None = None


def central_excerpts(points: np.ndarray, clusters: np.ndarray, excerpts: list[Excerpt]) -> list[list[Excerpt]]:
    """A minute for each cluster: the excerpts nearest its centre, no two overlapping.

    `points` is (excerpts, dimensions), and `clusters` (excerpts,).
    """
    reels = []
    for cluster in range(clusters.max() + 1):
        members = np.flatnonzero(clusters == cluster)
        reel: list[Excerpt] = []
        for member in members[np.linalg.norm(points[members] - points[members].mean(axis=0), axis=1).argsort()]:
            track, start_s = excerpts[member]
            if not any(track is other and abs(start_s - other_s) < WINDOW_S for other, other_s in reel):
                reel.append((track, start_s))
            if len(reel) == _REEL_EXCERPTS:
                break
        reels.append(reel)
    return reels
