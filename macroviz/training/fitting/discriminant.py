"""Linear discriminant analysis, shrunk so that hundreds of related features do no harm."""

import numpy as np
from scipy import linalg, sparse

from macroviz.model.network import Network

_SHRINKAGE = 0.2


def group_means(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """(count, columns); zeros for a group with no rows."""
    rows = np.arange(len(groups))
    weights = (1 / np.bincount(groups)[groups]).astype(np.float32)
    return sparse.csr_array((weights, (groups, rows)), shape=(count, len(groups))) @ values


def fit_discriminant(standard: np.ndarray, groups: np.ndarray, dimensions: int) -> Network:
    """The directions along which the groups lie furthest apart, for their spread within."""
    groups = np.unique(groups, return_inverse=True)[1]
    means = group_means(standard, groups, groups.max() + 1)
    within = (standard.T @ standard - (means.T * np.bincount(groups)) @ means) / len(standard)
    within += _SHRINKAGE * np.eye(len(within))
    directions = linalg.eigh(np.cov(means.T), within)[1][:, ::-1][:, :dimensions].astype(np.float32)
    return Network((directions,), (-means.mean(axis=0) @ directions,))
