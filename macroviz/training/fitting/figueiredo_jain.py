"""Gaussian mixtures that choose their own size.

Figueiredo and Jain, "Unsupervised learning of finite mixture models", 2002: component-wise EM under a minimum
message length, in which components that the data cannot pay for die out.
"""

import numpy as np

from macroviz.model.mixture import Mixtures

_MOST_SWEEPS = 200
_TOLERANCE = 1e-4  # Nats per point.


class _Components:
    """The live components, with each one's log-density at every point."""

    def __init__(self, points: np.ndarray, count: int, floor: float, rng: np.random.Generator) -> None:
        self.points, self.floor = points, floor * np.eye(points.shape[1])
        size, dimensions = points.shape
        self.parameters = dimensions + dimensions * (dimensions + 1) // 2
        # A component needs half as many points as it has parameters, or all would die in the first sweep.
        count = max(min(count, size // self.parameters), 1)
        self.weights = np.full(count, 1 / count)
        self.means = points[rng.choice(size, count, replace=False)]
        self.covariances = np.array([np.diag(points.var(axis=0)) + self.floor] * count)
        self.log_densities = np.array([self._log_density(index) for index in range(count)])

    def _log_density(self, index: int) -> np.ndarray:
        alone = Mixtures(np.ones(1, int), np.ones(1), self.means[None, index], self.covariances[None, index])
        return alone.score_samples(self.points)[:, 0]

    def drop(self, index: int) -> None:
        self.weights, self.means, self.covariances, self.log_densities = (
            np.delete(array, index, axis=0)
            for array in (self.weights, self.means, self.covariances, self.log_densities)
        )
        self.weights /= self.weights.sum()

    def sweep(self) -> float:
        """Updates each component in turn, so that a dying one leaves its points to the rest. Gives the length."""
        peak = self.log_densities.max(axis=0)
        densities = np.exp(np.clip(self.log_densities - peak, -300, 300))
        index = 0
        while index < len(self.weights):
            shares = self.weights[index] * densities[index] / (self.weights @ densities)
            support = shares.sum()
            if support <= self.parameters / 2 and len(self.weights) > 1:
                self.drop(index)
                densities = np.delete(densities, index, axis=0)
                continue
            spare = len(self.points) - len(self.weights) * self.parameters / 2
            self.weights[index] = max(support - self.parameters / 2, 1e-9) / max(spare, 1e-9)
            self.weights /= self.weights.sum()
            self.means[index] = shares @ self.points / support
            offsets = self.points - self.means[index]
            self.covariances[index] = (offsets.T * shares) @ offsets / support + self.floor
            self.log_densities[index] = self._log_density(index)
            densities[index] = np.exp(np.clip(self.log_densities[index] - peak, -300, 300))
            index += 1
        size, count = len(self.points), len(self.weights)
        loglik = (np.log(self.weights @ densities) + peak).sum()
        cost = self.parameters / 2 * np.log(size * self.weights / 12).sum()
        return float(cost + count / 2 * np.log(size / 12) + count * (self.parameters + 1) / 2 - loglik)

    def mixture(self) -> Mixtures:
        return Mixtures(np.array([len(self.weights)]), self.weights.copy(), self.means.copy(), self.covariances.copy())


def fit_mixture(
    points: np.ndarray,
    *,
    most_components: int = 10,
    variance_floor: float = 1e-6,
    random_state: int = 0,
) -> Mixtures:
    """The mixture with the shortest message, for `points` (rows, dimensions)."""
    rng = np.random.default_rng(random_state)
    components = _Components(points.astype(float), most_components, variance_floor, rng)
    candidates = []
    while True:
        length = np.inf
        for _ in range(_MOST_SWEEPS):
            before, length = length, components.sweep()
            if abs(before - length) < _TOLERANCE * len(points):
                break
        candidates.append((length, components.mixture()))
        if len(components.weights) == 1:
            return min(candidates, key=lambda candidate: candidate[0])[1]
        components.drop(int(components.weights.argmin()))
