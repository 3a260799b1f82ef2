"""Fitting a network with one hidden layer. scikit-learn's has no dropout and no loss between pairs of examples."""

from dataclasses import dataclass

import numpy as np

from macroviz.model.network import Network, softmax

_BATCH = 256
_LEAST_STEPS, _MOST_EPOCHS = 500, 20  # A small folder is learned sooner.
_LEARNING_RATE = 2e-3
_MASKS = 4096  # Dropout masks are slices of one table, since drawing them anew would take longer than the step.


@dataclass(frozen=True)
class Settings:
    hidden: int
    steps: int
    classify: bool = True  # Cross-entropy against probabilities; otherwise distance from a point.
    knee: float = 0.3  # The loss is squared within this distance and linear beyond, so odd examples pull less.
    agreement: float = 0.0  # How strongly an example's output is pulled toward its twin's.
    input_dropout: float = 0.2
    hidden_dropout: float = 0.3
    weight_decay: float = 1.0


class Adam:
    """Moves `parameters` in place, with decoupled weight decay, at a rate that warms up and then falls to nothing."""

    def __init__(self, parameters: list[np.ndarray], steps: int, *, rate: float, weight_decay: float = 0.0) -> None:
        self._parameters, self._weight_decay = parameters, weight_decay
        self._rates = (rate * min((step + 1) / 50, 1 - step / steps) for step in range(steps))
        self._moments = [(np.zeros_like(parameter), np.zeros_like(parameter)) for parameter in parameters]

    def step(self, gradients: list[np.ndarray]) -> None:
        rate = next(self._rates)
        for parameter, gradient, (mean, square) in zip(self._parameters, gradients, self._moments, strict=True):
            # The small constants keep the moments of idle units from sinking into denormal numbers, which are slow.
            mean += 0.1 * (gradient - mean + 1e-20)
            square += 0.01 * (gradient * gradient - square + 1e-16)
            parameter *= 1 - rate * self._weight_decay * (parameter.ndim > 1)
            parameter -= rate * mean / np.sqrt(square)


def fit_network(
    inputs: np.ndarray, targets: np.ndarray, chances: np.ndarray, twins: np.ndarray, settings: Settings, seed: int
) -> Network:
    """AdamW on batches drawn by `chances`. `twins[i]` is the row that holds example i's sound without its effects."""
    rng = np.random.default_rng(seed)
    sizes = inputs.shape[1], settings.hidden, targets.shape[1]
    first, second = (rng.standard_normal(shape, np.float32) / shape[0] ** 0.5 for shape in (sizes[:2], sizes[1:]))
    first_bias, second_bias = np.zeros(sizes[1], np.float32), np.zeros(sizes[2], np.float32)
    parameters = [first, first_bias, second, second_bias]
    steps = min(settings.steps, _LEAST_STEPS + len(inputs) * _MOST_EPOCHS // _BATCH)
    adam = Adam(parameters, steps, rate=_LEARNING_RATE, weight_decay=settings.weight_decay)
    input_masks, hidden_masks = (
        (rng.random((_MASKS + _BATCH, size), np.float32) >= rate) / np.float32(1 - rate)
        for size, rate in ((sizes[0], settings.input_dropout), (sizes[1], settings.hidden_dropout))
    )
    batches = rng.choice(len(inputs), (steps, _BATCH), p=chances / chances.sum())
    half = _BATCH // 2
    for rows in batches:
        starts = rng.integers(_MASKS, size=2)
        input_mask, hidden_mask = input_masks[starts[0] :][:_BATCH], hidden_masks[starts[1] :][:_BATCH]
        if settings.agreement:
            # Twins share their masks, so that they differ by the effects alone.
            rows = np.concatenate((rows[:half], twins[rows[:half]]))
            input_mask, hidden_mask = (np.tile(mask[:half], (2, 1)) for mask in (input_mask, hidden_mask))
        batch = inputs[rows] * input_mask
        hidden = np.maximum(batch @ first + first_bias, 0) * hidden_mask
        outputs = hidden @ second + second_bias
        if settings.classify:
            outputs = softmax(outputs)
        error = outputs - targets[rows]
        if not settings.classify:
            error /= np.sqrt(np.vecdot(error, error) + settings.knee**2)[:, None]
        error = (error + settings.agreement * (outputs - np.roll(outputs, half, axis=0))) / _BATCH
        hidden_error = (error @ second.T) * (hidden > 0) * hidden_mask
        adam.step([batch.T @ hidden_error, hidden_error.sum(axis=0), hidden.T @ error, error.sum(axis=0)])
    return Network((first, second), (first_bias, second_bias))
