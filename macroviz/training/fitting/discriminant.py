"""Linear maps that have a closed form, shrunk so that hundreds of related features do no harm.

`standard` is (rows, features) in standard deviations. `labels`, `groups` and `chances` are (rows,).
"""

import numpy as np
from scipy import linalg, sparse

from macroviz.model.network import Network

_SHRINKAGE = 0.2
_MOST_ROWS = 40_000  # Enough for a covariance of all the features.


def group_means(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """(count, columns); zeros for a group with no rows."""
    rows = np.arange(len(groups))
    weights = (1 / np.bincount(groups)[groups]).astype(np.float32)
    return sparse.csr_array((weights, (groups, rows)), shape=(count, len(groups))) @ values


def draw(chances: np.ndarray, count: int = _MOST_ROWS) -> np.ndarray:
    """Rows in proportion to their `chances`, by evenly spaced pointers, so with no luck in it."""
    count = min(count, 4 * int(np.count_nonzero(chances)))
    line = np.cumsum(chances, dtype=float)
    return line.searchsorted((np.arange(count) + 0.5) * line[-1] / count)


def _means_and_scatter(
    standard: np.ndarray, groups: np.ndarray, count: int, shrinkage: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each group's mean (count, features), and the covariance within the groups (features, features)."""
    means = group_means(standard, groups, count)
    within = (standard.T @ standard - (means.T * np.bincount(groups, minlength=count)) @ means) / len(standard)
    return means, within + shrinkage * np.eye(len(within))


def fit_discriminant(standard: np.ndarray, groups: np.ndarray, dimensions: int) -> Network:
    """Fisher's directions, along which the groups lie furthest apart for their spread within."""
    groups = np.unique(groups, return_inverse=True)[1]
    means, within = _means_and_scatter(standard, groups, groups.max() + 1, _SHRINKAGE)
    directions = linalg.eigh(np.cov(means.T), within)[1][:, ::-1][:, :dimensions].astype(np.float32)
    return Network((directions,), (-means.mean(axis=0) @ directions,))


def fit_linear_classifier(standard: np.ndarray, labels: np.ndarray, chances: np.ndarray, shrinkage: float) -> Network:
    """Each label's log-likelihood, but for a constant, under Gaussians that share one covariance."""
    rows = draw(chances)
    means, within = _means_and_scatter(standard[rows], labels[rows], labels.max() + 1, shrinkage)
    weights = linalg.solve(within, means.T, assume_a="pos")
    return Network((weights.astype(np.float32),), (-0.5 * np.vecdot(means, weights.T).astype(np.float32),))


def fit_ridge(standard: np.ndarray, targets: np.ndarray, chances: np.ndarray) -> Network:
    """Least squares from `standard` to `targets` (examples, outputs), over rows drawn by `chances`."""
    rows = draw(chances)
    inputs, targets = standard[rows], targets[rows]
    [centre], covariance = _means_and_scatter(inputs, np.zeros(len(rows), int), 1, _SHRINKAGE)
    middle = targets.mean(axis=0)
    weights = linalg.solve(covariance, inputs.T @ (targets - middle).astype(np.float32) / len(rows), assume_a="pos")
    return Network((weights.astype(np.float32),), ((middle - centre @ weights).astype(np.float32),))
