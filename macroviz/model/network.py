"""A small neural network. With one layer it is a linear map."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

LIMIT = 5.0  # Standard deviations. A feature further out than this says no more by being so.


def standardise(values: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """(..., features) in standard deviations, cut at LIMIT. `centre` and `scale` are (features,)."""
    standard = values - centre
    standard /= scale
    return np.minimum(np.maximum(standard, -LIMIT, out=standard), LIMIT, out=standard)


def softmax(scores: np.ndarray) -> np.ndarray:
    """Probabilities (..., labels) from log-odds of the same shape."""
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


@dataclass(frozen=True)
class Network:
    """Layers with a ReLU between them, on as many of the model's standardised features as the first one takes."""

    weights: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]

    def __call__(self, standard: np.ndarray) -> np.ndarray:
        """(windows, outputs) from (windows, features)."""
        values = standard[:, : len(self.weights[0])] @ self.weights[0] + self.biases[0]
        for weights, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            values = np.maximum(values, 0, out=values) @ weights + bias
        return values

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays: dict[str, np.ndarray] = {}
        for layer, (weights, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            arrays |= {f"weights{layer}": weights, f"bias{layer}": bias}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Network":
        layers = range(len(arrays) // 2)
        return cls(*(tuple(arrays[f"{kind}{layer}"] for layer in layers) for kind in ("weights", "bias")))

    def scores(self, standard: np.ndarray, logliks: np.ndarray) -> np.ndarray:
        """As a classifier: log-probabilities (windows, genres), but for a constant in each row."""
        return self(standard)
