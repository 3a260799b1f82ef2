"""Where genres and styles lie in the plane on which the three mixtures are fitted.

A window's point is the mean of their anchors, weighted by its probabilities, plus a linear map of its own sound. The
anchors keep genres and styles apart, and the map lets the dot move within one.

Two kinds of coordinates meet here. In the *triangle*, a place is its three weights times CORNERS, as it is drawn. In
the *plane*, it is their logarithms times CORNERS, which the softmax of three Gaussians' log-likelihoods turns back.

`standard` is (rows, features) in standard deviations, and places are (rows, 2). Labels, masks and `chances` are
(rows,).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from macroviz.model.network import Network
from macroviz.training.fitting import descriptors
from macroviz.training.fitting.classifiers import balanced
from macroviz.training.fitting.descriptors import AxisName
from macroviz.training.fitting.discriminant import draw, fit_discriminant, fit_ridge, group_means

CORNERS = np.array([[0, 1], [0.866, -0.5], [-0.866, -0.5]], np.float32)  # Top, right, left.
_CLUSTERED_POINTS = 3000
_STYLE_SPREAD = 0.24  # The deviation of a genre's styles about their centre, in the triangle.
_STYLE_ROOM = 0.6  # A genre with styles moves this far from the middle, of where it would be, so that they fit.
_GENRE_RADIUS = 0.19  # Anchors are pushed apart until discs of these sizes hardly overlap.
_STYLE_RADIUS = 0.16
_PUSH = 0.2
_PULL_HOME = 0.05
_RELAXATIONS = 200
_LEAST_WEIGHT = 0.03  # No anchor lies closer to an edge.
_OWN_GAIN = 0.6  # From a window's own place in the triangle to the plane, where the corners' genres lie about 3 out.
_BREAKDOWN_MOVE = 0.7  # Towards the calmest corner, in the plane.


@dataclass(frozen=True)
class Poles:
    """`of_row` is the corner at which each example's genre is at home, or -1 for the genres that lie between."""

    axes: tuple[str, ...]
    of_row: np.ndarray


def find_poles(
    standard: np.ndarray,
    labels: np.ndarray,
    plain: np.ndarray,
    genres: Sequence[str],
    names: Sequence[AxisName],
    seed: int,
) -> Poles:
    """K-means finds three clusters among the genres' discriminants. Each corner goes to the genres named for its
    cluster, or else to the one that leads it. `plain` marks the examples that are fit to judge a genre by."""
    chances = balanced(plain * 1.0, labels)
    rows = draw(chances)
    points = fit_discriminant(standard[rows], labels[rows], min(3, max(len(genres) - 1, 2)))(standard)
    rows = draw(chances, _CLUSTERED_POINTS)
    clusters = descriptors.choose_clusters(points[rows], labels[rows], genres, names, len(CORNERS), seed)
    clusters, axes = descriptors.name_clusters(clusters, labels[rows], genres, names)

    leaders = descriptors.leading_genres(descriptors.make_up(clusters, labels[rows], len(genres)))
    at_home = np.eye(len(genres), dtype=bool)[leaders]  # (corners, genres)
    for corner, axis in enumerate(names):
        at_home[corner] = np.isin(genres, axis.genres)
    # With two genres, one has two corners, and each of its examples goes to the nearer.
    distances = np.linalg.norm(points[:, None] - group_means(points[rows], clusters, len(CORNERS)), axis=2)
    allowed = at_home[:, labels].T
    return Poles(axes, np.where(allowed.any(axis=1), np.where(allowed, distances, np.inf).argmin(axis=1), -1))


def fit_anchors(places: np.ndarray, labels: np.ndarray, styles: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """(genres + styles, 2) in the plane: a genre's anchor, and a style's offset from its genre's.

    `places` (examples, 2) are where their own sound puts examples in the triangle; `styles` is -1 for one with none.
    `parents` (styles,) gives each style's genre.
    """
    genre_homes = group_means(places, labels, labels.max() + 1)
    style_places = group_means(places[styles >= 0], styles[styles >= 0], len(parents))
    style_homes = style_places.copy()
    for parent in set(parents.tolist()):
        # Styles differ little beside genres, so their differences are magnified, equally in every direction.
        offsets = style_homes[parents == parent] - style_homes[parents == parent].mean(axis=0)
        covariance = offsets.T @ offsets / len(offsets)
        whitener = linalg.inv(linalg.sqrtm(covariance + (0.02 * covariance.trace() + 1e-9) * np.eye(2))).real
        style_homes[parents == parent] = _STYLE_ROOM * genre_homes[parent] + _STYLE_SPREAD * offsets @ whitener

    undivided = ~np.isin(np.arange(len(genre_homes)), parents)
    radii = np.repeat([_GENRE_RADIUS, _STYLE_RADIUS], [undivided.sum(), len(parents)])
    radii *= min(1, np.sqrt(0.8 / np.square(radii).sum()))  # A hundred genres must fit too.
    spread = _spread_out(np.vstack((genre_homes[undivided], style_homes)), radii)
    style_weights = spread[undivided.sum() :]
    genre_weights = group_means(style_weights, parents, len(genre_homes))
    genre_weights[undivided] = spread[: undivided.sum()]
    # The linear map already takes each part of the way.
    anchors = np.log(genre_weights) @ CORNERS - _OWN_GAIN * genre_homes
    offsets = np.log(style_weights) @ CORNERS - _OWN_GAIN * style_places - anchors[parents]
    return np.vstack((anchors, offsets), dtype=np.float32)


def _spread_out(homes: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """The weights (discs, 3) of discs that push each other apart within the triangle, each tied to its home."""
    places = homes.astype(float)
    for _ in range(_RELAXATIONS):
        apart = places[:, None] - places
        distances = np.linalg.norm(apart, axis=2, keepdims=True) + 1e-9
        overlaps = np.maximum((radii[:, None] + radii)[:, :, None] - distances, 0)
        places += _PUSH * (apart / distances * overlaps).sum(axis=1) + _PULL_HOME * (homes - places)
        weights = np.maximum((1 + 2 * places @ CORNERS.T) / 3, _LEAST_WEIGHT)
        weights /= weights.sum(axis=1, keepdims=True)
        places = weights @ CORNERS
    return weights


def own_places(standard: np.ndarray, poles: Poles, chances: np.ndarray) -> np.ndarray:
    """(examples, 2) in the triangle, by a linear map that is taught the corners' genres and no others."""
    return fit_ridge(standard, CORNERS[poles.of_row], balanced(chances, poles.of_row))(standard)


def fit_projection(
    standard: np.ndarray, clean_places: np.ndarray, breakdown: np.ndarray, calm_corner: int, chances: np.ndarray
) -> Network:
    """The linear part of a point: the place of each example's unaltered sound, so that effects do not move the dot.

    A breakdown does move it, since its character really is calmer.
    """
    targets = _OWN_GAIN * clean_places
    targets += _BREAKDOWN_MOVE * np.outer(breakdown, CORNERS[calm_corner])
    return fit_ridge(standard, targets, chances)
