"""Fitting the paper's one-against-one RBF SVMs."""

from itertools import combinations, product

import numpy as np
from sklearn.svm import SVC

from macroviz.model.svm import PairwiseSvm
from macroviz.training.workers import Workers

_COSTS, _GAMMAS = (0.25, 1.0, 4.0, 16.0, 64.0), (0.03, 0.1, 0.3, 1.0, 3.0)


def fit_svm(logliks: np.ndarray, labels: np.ndarray, cost: float = 2.0, gamma: float = 0.5) -> PairwiseSvm:
    """Labels count from 0, with none missing. The log-likelihoods rise and fall together, so they are whitened."""
    centre = logliks.mean(axis=0)
    variances, directions = np.linalg.eigh(np.cov(logliks.T))
    transform = directions * np.sqrt(gamma / np.maximum(variances, 1e-9))
    svc = SVC(C=cost, gamma=1.0).fit((logliks - centre) @ transform, labels)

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


def accuracy(svm: PairwiseSvm, logliks: np.ndarray, labels: np.ndarray) -> float:
    return float(np.mean(svm.scores(logliks, logliks).argmax(axis=1) == labels))


def _cross_validated(logliks: np.ndarray, labels: np.ndarray, folds: np.ndarray, cost: float, gamma: float) -> float:
    splits = [folds == fold for fold in np.unique(folds)]
    return sum(accuracy(fit_svm(logliks[~s], labels[~s], cost, gamma), logliks[s], labels[s]) for s in splits)


def grid_search(logliks: np.ndarray, labels: np.ndarray, folds: np.ndarray, workers: Workers) -> PairwiseSvm:
    """The SVM whose cost and kernel width do best across `folds`."""
    grid = list(product(_COSTS, _GAMMAS))
    calls = [(logliks, labels, folds, *point) for point in grid]
    scores = list(workers.run(_cross_validated, calls, threads=True, counted=False))
    return fit_svm(logliks, labels, *grid[int(np.argmax(scores))])
