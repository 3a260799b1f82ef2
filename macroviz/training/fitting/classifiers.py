"""Fitting the heads that classify: a small network from scikit-learn, with linear discriminant analysis beside it."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.neural_network import MLPClassifier

from macroviz.model.network import Network
from macroviz.training.fitting.discriminant import fit_linear_classifier

_ROUNDS = 20  # Each draws fresh examples, dropout and noise.
_AVERAGED_ROUNDS = 12  # The last ones' weights are averaged (Izmailov and others, 2018), in place of a falling rate.
_BATCH = 256
_LEAST_DRAWS = 30_000
_MOST_EPOCHS = 10  # A small folder is learned sooner.
_FEW_TRACKS = 10  # For each label.
_MANY_TRACKS = 50
_LINEAR_SHARE_IF_FEW = 0.9
_SHRINKAGE_IF_FEW = 1.0
_OFFSETS = 1000  # Dropout and noise are slices of one table, since drawing them anew would take longer than the fit.


@dataclass(frozen=True)
class Settings:
    hidden: int
    draws: int  # Examples shown in all.
    dropout: float  # The share of inputs that is zeroed.
    noise: float  # Added to the inputs, in standard deviations.
    linear_share: float = 0.0  # Of the scores comes from the linear classifier.
    shrinkage: float = 0.1  # Of that classifier's covariance.
    penalty: float = 0.3  # On the network's squared weights.

    def for_tracks(self, per_label: float) -> "Settings":
        """With few tracks, the linear classifier is the better one, and needs more shrinking."""
        scarcity = float(np.interp(per_label, (_FEW_TRACKS, _MANY_TRACKS), (1, 0)))
        return replace(
            self,
            linear_share=self.linear_share + scarcity * (_LINEAR_SHARE_IF_FEW - self.linear_share),
            shrinkage=self.shrinkage + scarcity * (_SHRINKAGE_IF_FEW - self.shrinkage),
        )


def fit_classifier(
    standard: np.ndarray, labels: np.ndarray, chances: np.ndarray, settings: Settings, seed: int
) -> Network:
    """From rows of `standard` (examples, features) to a score for each label. Examples are drawn by `chances`."""
    rng = np.random.default_rng(seed)
    classes = int(labels.max()) + 1
    per_round = min(settings.draws, _LEAST_DRAWS + _MOST_EPOCHS * int(np.count_nonzero(chances))) // _ROUNDS
    table_shape = per_round + _OFFSETS, standard.shape[1]
    kept = (rng.random(table_shape, np.float32) >= settings.dropout) / np.float32(1 - settings.dropout)
    noise = rng.standard_normal(table_shape, np.float32) * np.float32(settings.noise)
    estimator = MLPClassifier(
        hidden_layer_sizes=(settings.hidden,),
        alpha=settings.penalty,
        batch_size=_BATCH,
        shuffle=False,
        random_state=seed,
    )
    snapshots = []
    for rows in rng.choice(len(standard), (_ROUNDS, per_round), p=chances / chances.sum()):
        table_rows = slice(start := rng.integers(_OFFSETS), start + per_round)
        estimator.partial_fit(
            standard[rows] * kept[table_rows] + noise[table_rows], labels[rows], classes=range(classes)
        )
        snapshots.append([values.copy() for values in (*estimator.coefs_, *estimator.intercepts_)])
    first, second, first_bias, second_bias = (
        np.mean(v, axis=0) for v in zip(*snapshots[-_AVERAGED_ROUNDS:], strict=True)
    )
    if classes == 2:  # scikit-learn then has one output, the log-odds of the second.
        second, second_bias = np.hstack((-second, second)) / 2, np.hstack((-second_bias, second_bias)) / 2
    network = Network((first, second), (first_bias, second_bias))
    if not settings.linear_share:
        return network
    linear = fit_linear_classifier(standard, labels, chances, settings.shrinkage)
    return _blended(network, linear, settings.linear_share)


def _blended(network: Network, linear: Network, share: float) -> Network:
    """One network that gives the two's weighted mean. A linear score passes a ReLU as ReLU(x) - ReLU(-x)."""
    [weights], [bias] = linear.weights, linear.biases
    through = share * np.eye(len(bias), dtype=np.float32)
    return Network(
        (
            np.hstack((network.weights[0], weights, -weights)),
            np.vstack(((1 - share) * network.weights[1], through, -through)),
        ),
        (np.hstack((network.biases[0], bias, -bias)), (1 - share) * network.biases[1]),
    )


def rescaled(network: Network, factor: float, offsets: np.ndarray | float = 0.0) -> Network:
    """The network whose outputs are `factor` × this one's + `offsets`."""
    weights, bias = network.weights[-1] * np.float32(factor), (network.biases[-1] * factor + offsets).astype(np.float32)
    return Network((*network.weights[:-1], weights), (*network.biases[:-1], bias))


def balanced(chances: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """`chances` (rows,) scaled so that each label's sum to 1. A negative one of `labels` (rows,) has none."""
    labels, chances = np.maximum(labels, 0), chances * (labels >= 0)
    return chances / np.maximum(np.bincount(labels, chances), 1e-9)[labels]
