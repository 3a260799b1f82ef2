"""The paper's classifier: one-against-one RBF support vector machines that see only the macro-descriptors."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class PairwiseSvm:
    """Pairs run (0, 1), (0, 2)... (1, 2)...; a positive decision is a vote for the first genre of the pair."""

    centre: np.ndarray  # (axes,)
    transform: np.ndarray  # (axes, axes), into a space where the kernel is exp(-distance²)
    vectors: np.ndarray  # (vectors, axes)
    coefficients: np.ndarray  # (vectors, pairs)
    intercepts: np.ndarray  # (pairs,)
    ballots: np.ndarray  # (pairs, genres): 1 for the first genre, -1 for the second

    def scores(self, standard: np.ndarray, logliks: np.ndarray) -> np.ndarray:
        """Votes (windows, genres). The margins, squashed to less than half a vote, break ties."""
        points = (logliks - self.centre) @ self.transform
        squares = np.vecdot(points, points)[:, None] + np.vecdot(self.vectors, self.vectors)
        decisions = np.exp(2 * points @ self.vectors.T - squares) @ self.coefficients + self.intercepts
        margins = decisions @ self.ballots
        return np.where(decisions > 0, 0.5, -0.5) @ self.ballots + 0.49 * margins / (np.abs(margins) + 2)
