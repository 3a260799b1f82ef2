"""A trained model, and what it makes of each window."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from macroviz.model.legend import Legend
from macroviz.model.mixture import Mixtures
from macroviz.model.network import Network, softmax, standardise


class Classifier(Protocol):
    def scores(self, standard: np.ndarray, logliks: np.ndarray) -> np.ndarray:
        """(windows, genres), higher for a likelier genre."""


@dataclass(frozen=True)
class FrontEnd:
    """The part of a model that does not depend on its genres, and that a new model can take from the shipped one."""

    features: tuple[str, ...]
    centre: np.ndarray
    scale: np.ndarray
    gate: Network  # To the log-odds of music, speech and noise.
    signature: Network  # To a space in which one recording stays close to itself and far from others.

    def standardise(self, features: np.ndarray) -> np.ndarray:
        return standardise(features, self.centre, self.scale)


@dataclass(frozen=True, slots=True)
class Scores:
    """A row for each window. `genres` are calibrated probabilities."""

    logliks: np.ndarray
    weights: np.ndarray
    genres: np.ndarray
    gate: np.ndarray
    signatures: np.ndarray


@dataclass(frozen=True)
class Model:
    legend: Legend
    front_end: FrontEnd
    projection: Network
    mixtures: Mixtures
    temperature: float
    classifier: Classifier
    calibration: float  # Calibrates the classifier's scores for one window,
    steady_calibration: float  # and then the mean log-probabilities of a long stretch.
    training: dict[str, Any]  # How it was made.

    def score(self, features: np.ndarray) -> Scores:
        """`features` is (windows, front_end.features)."""
        standard = self.front_end.standardise(features)
        logliks = self.mixtures.score_samples(self.projection(standard))
        return Scores(
            logliks=logliks,
            weights=softmax(logliks / self.temperature),
            genres=softmax(self.classifier.scores(standard, logliks) * self.calibration),
            gate=self.front_end.gate(standard),
            signatures=self.front_end.signature(standard),
        )
