"""From points to macro-descriptors, for every method: k-means, a mixture for each cluster, names and a temperature.

`points` are (rows, dimensions), `logliks` and `weights` (rows, axes), and `scores` (rows, genres). `labels`, `clusters`
and `tracks` are indexes (rows,).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq, linear_sum_assignment, minimize_scalar
from scipy.special import log_softmax
from sklearn.cluster import KMeans

from macroviz.errors import TrainingError
from macroviz.features.groups import all_features
from macroviz.model.legend import is_column
from macroviz.model.mixture import Mixtures
from macroviz.model.network import softmax
from macroviz.tracking.steady_label import evidence_of
from macroviz.training.fitting.discriminant import group_means
from macroviz.training.fitting.figueiredo_jain import fit_mixture

_PINNED_WEIGHT = 0.95
_PINNED_SHARE = 0.035
_STARTS = 12


@dataclass(frozen=True)
class AxisName:
    """The user's name for the axis on which these genres are at home."""

    name: str
    genres: tuple[str, ...]


def _is_taken(name: str) -> bool:
    return is_column(name) or name in all_features()


def check_names(names: Sequence[AxisName], genres: Sequence[str], axes: int) -> None:
    if len(names) > axes or len({axis.name for axis in names}) < len(names):
        raise TrainingError(f"--axis takes at most {axes} names here, each different")
    for axis in names:
        if _is_taken(axis.name):
            raise TrainingError(f"an axis cannot be called {axis.name!r}: the readings have a column of that name")
        if unknown := set(axis.genres) - set(genres):
            raise TrainingError(f"--axis {axis.name}: there is no genre {min(unknown)!r}, only {', '.join(genres)}")


def k_means(points: np.ndarray, count: int, seed: int, *, start: np.ndarray | None = None) -> KMeans:
    return KMeans(count, n_init=1, init="k-means++" if start is None else start, random_state=seed).fit(points)


def make_up(clusters: np.ndarray, labels: np.ndarray, genres: int, count: int = 0) -> np.ndarray:
    """(clusters, genres): the share of each genre that falls in each cluster, of at least `count`."""
    return group_means(np.eye(max(clusters.max() + 1, count))[clusters], labels, genres).T


def leading_genres(shares: np.ndarray) -> np.ndarray:
    """From a `make_up`, the genre that leads each cluster: a different one for each, while there are enough."""
    leaders = shares.argmax(axis=1)
    distinct, led_by = linear_sum_assignment(shares, maximize=True)
    leaders[distinct] = led_by
    return leaders


def choose_clusters(
    points: np.ndarray, labels: np.ndarray, genres: Sequence[str], names: Sequence[AxisName], count: int, seed: int
) -> np.ndarray:
    """The tightest of several k-means results in which the named genres keep to their axes."""
    results = [k_means(points, count, seed + start) for start in range(_STARTS)]
    if len(names) == count:
        homes = [points[np.isin(labels, [genres.index(genre) for genre in axis.genres])].mean(axis=0) for axis in names]
        results.append(k_means(points, count, seed, start=np.array(homes)))

    def strays(clusters: np.ndarray) -> int:
        home = make_up(name_clusters(clusters, labels, genres, names)[0], labels, len(genres)).argmax(axis=0)
        return sum(home[genres.index(genre)] != index for index, axis in enumerate(names) for genre in axis.genres)

    return min(results, key=lambda result: (strays(result.labels_), result.inertia_)).labels_


def name_clusters(
    clusters: np.ndarray, labels: np.ndarray, genres: Sequence[str], names: Sequence[AxisName]
) -> tuple[np.ndarray, tuple[str, ...]]:
    """The clusters renumbered, named ones first, and their names: the user's, or else each one's leading genre."""
    shares = make_up(clusters, labels, len(genres))
    leaders = leading_genres(shares)
    # The cluster that a genre leads comes first for a name given by that genre: people name reels by ear that way.
    claims = shares + (leaders[:, None] == np.arange(len(genres)))
    wishes = [claims[:, [genres.index(genre) for genre in axis.genres]].mean(axis=1) for axis in names]
    order = linear_sum_assignment(np.reshape(wishes, (len(names), len(shares))), maximize=True)[1].tolist()
    order += [cluster for cluster in np.argsort(leaders, kind="stable").tolist() if cluster not in order]
    axes = [axis.name for axis in names]
    for cluster in order[len(names) :]:
        genre = genres[leaders[cluster]]
        spellings = genre, *(f"{genre} {number}" for number in (2, 3, 4)), f"axis {len(axes) + 1}"
        axes.append(next(name for name in spellings if name not in axes and not _is_taken(name)))
    return np.argsort(order)[clusters], tuple(axes)


def fit_mixtures(points: np.ndarray, clusters: np.ndarray, *, variance_floor: float, seed: int) -> Mixtures:
    """Covariances are full. In many dimensions that leaves few components, yet classifies better than diagonal."""
    members = (points[clusters == cluster] for cluster in range(clusters.max() + 1))
    return Mixtures.join([fit_mixture(own, variance_floor=variance_floor, random_state=seed) for own in members])


def fit_temperature(logliks: np.ndarray) -> float:
    """The lowest temperature, 1 or more, at which no more than 3.5% of the readings are pinned in a corner."""

    def excess(temperature: float) -> float:
        return np.quantile(softmax(logliks / temperature).max(axis=1), 1 - _PINNED_SHARE) - _PINNED_WEIGHT

    return 1.0 if excess(1.0) <= 0 else round(brentq(excess, 1.0, 1e9), 3)


def landmarks(weights: np.ndarray, labels: np.ndarray, genres: int) -> tuple[tuple[float, ...], ...]:
    medians = np.array([np.median(weights[labels == genre], axis=0) for genre in range(genres)], float)
    return tuple(map(tuple, (medians / medians.sum(axis=1, keepdims=True)).round(4).tolist()))


def fit_calibration(scores: np.ndarray, labels: np.ndarray, tracks: np.ndarray) -> tuple[float, float]:
    """The factors that make held-out scores into honest probabilities: for one window, and for a whole track."""

    def best_factor(scores: np.ndarray, labels: np.ndarray) -> float:
        counts = np.bincount(labels)[labels]
        # As if each genre had been wrong once more: a few tracks that all came out right do not prove certainty.
        doubt = 1 / (2 + np.minimum(counts, len(set(tracks.tolist()))))[:, None]
        truth = np.eye(scores.shape[1])[labels] * (1 - doubt) + doubt / scores.shape[1]

        def surprise(factor: float) -> float:
            return -(np.vecdot(truth, log_softmax(factor * scores, axis=1)) / counts).sum()

        return round(float(minimize_scalar(surprise, bounds=(0.05, 8), method="bounded").x), 3)

    calibration = best_factor(scores, labels)
    _, firsts, groups = np.unique(tracks, return_index=True, return_inverse=True)
    per_track = group_means(evidence_of(softmax(scores * calibration)), groups, len(firsts))
    return calibration, best_factor(per_track, labels[firsts])
