"""Gaussian mixtures, one for each axis. Their log-likelihoods are the macro-descriptors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Mixtures:
    """The components of one or more mixtures, in a row. `sizes` says how many belong to each."""

    sizes: np.ndarray  # (mixtures,)
    weights: np.ndarray  # (components,)
    means: np.ndarray  # (components, dimensions)
    covariances: np.ndarray  # (components, dimensions, dimensions)

    @classmethod
    def join(cls, parts: Sequence["Mixtures"]) -> "Mixtures":
        columns = zip(*((part.sizes, part.weights, part.means, part.covariances) for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    @cached_property
    def _prepared(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        factors = np.linalg.cholesky(self.covariances)
        whiteners = np.linalg.inv(factors)
        log_volumes = np.log(factors.diagonal(axis1=1, axis2=2) * np.sqrt(2 * np.pi)).sum(axis=1)
        shifts = np.einsum("kij,kj->ki", whiteners, self.means)
        starts = np.cumsum(self.sizes) - self.sizes
        return np.concatenate(whiteners).T, shifts, np.log(self.weights) - log_volumes, starts

    def score_samples(self, points: np.ndarray) -> np.ndarray:
        """Log-likelihoods (points, mixtures)."""
        whiteners, shifts, log_heights, starts = self._prepared
        offsets = (points @ whiteners).reshape(len(points), *shifts.shape) - shifts
        return np.logaddexp.reduceat(log_heights - 0.5 * np.vecdot(offsets, offsets), starts, axis=1)
