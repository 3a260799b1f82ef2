"""Fitting the paper's one-against-one RBF SVMs."""

from functools import partial
from itertools import combinations, product

import numpy as np
from sklearn.svm import SVC

from macroviz.model.svm import PairwiseSvm
from macroviz.training.workers import Workers

_COSTS = (0.25, 1.0, 4.0, 16.0)
_GAMMAS = (0.03, 0.1, 0.3, 1.0)  # The kernel is exp(-gamma × distance²), in standard deviations.
_GRID_POINTS = 1500


def fit_svm(logliks: np.ndarray, labels: np.ndarray, cost: float = 2.0, gamma: float = 0.2) -> PairwiseSvm:
    """From log-likelihoods (excerpts, axes) in nats, and labels that count from 0 with none missing.

    The log-likelihoods rise and fall together, so they are whitened.
    """
    centre = logliks.mean(axis=0)
    variances, directions = np.linalg.eigh(np.cov(logliks.T))
    transform = directions * np.sqrt(gamma / np.maximum(variances, 1e-9))
    svc = SVC(C=cost, gamma=1.0).fit((logliks - centre) @ transform, labels)

    # LIBSVM (Chang and Lin, 2011) gives a vector a coefficient against each other genre. Ours has a column a pair.
    genres = len(svc.classes_)
    pairs = list(combinations(range(genres), 2))
    owners = np.arange(genres).repeat(svc.n_support_)
    coefficients, ballots = np.zeros((len(owners), len(pairs))), np.zeros((len(pairs), genres))
    for pair, (first, second) in enumerate(pairs):
        coefficients[:, pair] = svc.dual_coef_[second - 1] * (owners == first) + svc.dual_coef_[first] * (
            owners == second
        )
        ballots[pair, [first, second]] = 1, -1
    sign = -1 if genres == 2 else 1  # scikit-learn turns the decision round when there is a single pair.
    return PairwiseSvm(centre, transform, svc.support_vectors_, sign * coefficients, sign * svc.intercept_, ballots)


def held_out_votes(
    logliks: np.ndarray, labels: np.ndarray, folds: np.ndarray, *settings: float, most_taught: int
) -> np.ndarray:
    """Votes (excerpts, genres) for each fold, from an SVM taught on about `most_taught` excerpts of the others."""
    votes = np.empty((len(labels), labels.max() + 1))
    for fold in np.unique(folds):
        others = np.flatnonzero(folds != fold)
        each = max(most_taught // votes.shape[1], 1)
        taught = np.concatenate([others[labels[others] == label][:each] for label in range(votes.shape[1])])
        examined = logliks[folds == fold]
        votes[folds == fold] = fit_svm(logliks[taught], labels[taught], *settings).scores(examined, examined)
    return votes


def grid_search(
    logliks: np.ndarray, labels: np.ndarray, folds: np.ndarray, workers: Workers
) -> tuple[PairwiseSvm, np.ndarray]:
    """The SVM whose cost and kernel width do best across `folds`, and the held-out votes that they gave.

    `logliks` is (excerpts, axes), and `labels` and `folds` are (excerpts,).
    """
    grid = list(product(_COSTS, _GAMMAS))
    judge = partial(held_out_votes, logliks, labels, folds, most_taught=_GRID_POINTS)
    votes = list(workers.run(judge, grid, threads=True, counted=False))
    best = int(np.argmax([np.mean(found.argmax(axis=1) == labels) for found in votes]))
    return fit_svm(logliks, labels, *grid[best]), votes[best]
