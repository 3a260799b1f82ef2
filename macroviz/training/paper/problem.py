"""What one subset of the features gives: clusters, their mixtures, and the search's two kinds of fitness.

`genes` is always a mask (44,) of the features in the subset.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from sklearn.metrics import silhouette_score

from macroviz.model.mixture import Mixtures
from macroviz.training.fitting import descriptors
from macroviz.training.fitting.discriminant import group_means
from macroviz.training.paper import svms

# Added to every variance of a mixture. The features have a variance of 1: overall, or else within a genre.
_CLUSTERING_VARIANCE_FLOOR = 0.05
_CLASSIFICATION_VARIANCE_FLOOR = 2.0  # Tighter mixtures follow what is particular to their artists.
_WHITENING_FLOOR = 0.05  # Keeps nearly equal features, such as centroid and brightness, from magnifying noise.
_SILHOUETTE_POINTS = 800  # Its time grows with their square.
_FITNESS_SVM_POINTS = 600  # Likewise.


@dataclass(frozen=True)
class Problem:
    """The mixtures' and the SVMs' excerpts, small enough to send to every worker.

    Points are standardised features (excerpts, 44), labels are indices of genres, and `svm_folds` divides by artist.
    """

    mixture_points: np.ndarray
    mixture_labels: np.ndarray
    svm_points: np.ndarray
    svm_labels: np.ndarray
    svm_folds: np.ndarray
    clusters: int
    by_classification: bool
    seed: int

    def fitness(self, genes: np.ndarray) -> float:
        """The share of excerpts that get the right genre, or else the silhouette (-1 to 1) of Rousseeuw (1987)."""
        selection = self.selection(genes)
        points = self.mixture_points @ selection
        clusters = self.cluster(points)
        if not self.by_classification:
            sample = np.random.default_rng(self.seed).permutation(len(points))[:_SILHOUETTE_POINTS]
            return float(silhouette_score(points[sample], clusters[sample])) if np.ptp(clusters[sample]) else -1.0
        logliks = self.mixtures(points, clusters).score_samples(self.svm_points @ selection)
        votes = svms.held_out_votes(logliks, self.svm_labels, self.svm_folds, most_taught=_FITNESS_SVM_POINTS)
        return float(np.mean(votes.argmax(axis=1) == self.svm_labels))

    def selection(self, genes: np.ndarray) -> np.ndarray:
        """The matrix (44, chosen) from the standardised features to the space in which they are clustered.

        For classification it also whitens their spread within genres, which makes distances those of Mahalanobis
        (1936). The paper does not say how it scales its features; without this, k-means divides along whatever
        varies most among the artists at hand.
        """
        chosen = np.eye(len(genes))[:, genes]
        if not self.by_classification:
            return chosen
        points = self.mixture_points[:, genes]
        offsets = points - self._genre_means(points)[self.mixture_labels]
        within = np.cov(offsets.T) + _WHITENING_FLOOR * np.eye(points.shape[1])
        return chosen @ np.linalg.inv(np.linalg.cholesky(within)).T

    def cluster(self, points: np.ndarray) -> np.ndarray:
        """Each point's cluster, by k-means. `points` is `mixture_points @ selection`.

        For classification it starts from the genres that lie furthest apart, so that a subset's fitness is not the
        luck of a random start.
        """
        start, means = None, self._genre_means(points)
        if self.by_classification and self.clusters <= len(means):
            first = np.linalg.norm(means - means.mean(axis=0), axis=1).argmax()
            # Pivoting takes, each time, the mean that is furthest from the line or plane through those taken.
            furthest = linalg.qr((means - means[first]).T, mode="r", pivoting=True)[1]
            start = means[[first, *furthest[: self.clusters - 1]]]
        return descriptors.k_means(points, self.clusters, self.seed, start=start).labels_

    def mixtures(self, points: np.ndarray, clusters: np.ndarray) -> Mixtures:
        """One for each of the `clusters` (rows,) of `points` (rows, dimensions)."""
        floor = _CLASSIFICATION_VARIANCE_FLOOR if self.by_classification else _CLUSTERING_VARIANCE_FLOOR
        return descriptors.fit_mixtures(points, clusters, variance_floor=floor, seed=self.seed)

    def _genre_means(self, points: np.ndarray) -> np.ndarray:
        return group_means(points, self.mixture_labels, self.mixture_labels.max() + 1)
