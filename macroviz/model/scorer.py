"""A trained model, and what it makes of each window."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from macroviz.model.backbone import Backbone
from macroviz.model.legend import Legend
from macroviz.model.mixture import Mixtures
from macroviz.model.network import Network, softmax, standardise

# In "sounds like", the length of the signature beside that of the genres and styles, which is 1.
_SIGNATURE_WEIGHT = 0.6


class Classifier(Protocol):
    def scores(self, standard: np.ndarray, logliks: np.ndarray) -> np.ndarray:
        """(windows, genres), higher for a likelier genre."""


@dataclass(frozen=True)
class FrontEnd:
    """The part of a model that does not depend on its genres, and that a new model can take from the shipped one."""

    features: tuple[str, ...]  # The backbone's outputs are among them.
    centre: np.ndarray
    scale: np.ndarray
    gate: Network  # To the log-odds of music, speech and noise.
    signature: Network  # To a space in which one recording stays close to itself and far from others.
    backbone: Backbone | None = None
    crowd: Network | None = None  # To the log-odds that the music is heard plainly, and that a crowd drowns it.

    def standardise(self, features: np.ndarray) -> np.ndarray:
        """(windows, features) in standard deviations of the training windows."""
        return standardise(features, self.centre, self.scale)


@dataclass(frozen=True)
class StyleClassifier:
    """Scores the legend's styles. The two factors are as a model's own."""

    network: Network
    calibration: float
    steady_calibration: float


@dataclass(frozen=True, slots=True)
class Scores:
    """A row for each window. `genres` are calibrated probabilities.

    `styles` are those of each style, were the music of its genre. `kinds` has the genres', and then the styles' own.
    """

    logliks: np.ndarray
    weights: np.ndarray
    genres: np.ndarray
    styles: np.ndarray
    kinds: np.ndarray
    gate: np.ndarray
    signatures: np.ndarray


@dataclass(frozen=True)
class Model:
    """What `load_model` gives, to pass as `model`. `legend` names its axes, genres and styles."""

    legend: Legend
    front_end: FrontEnd
    projection: Network
    mixtures: Mixtures
    temperature: float
    classifier: Classifier
    calibration: float  # Multiplies the classifier's scores for one window,
    steady_calibration: float  # and then the mean log-probabilities of a long stretch.
    training: dict[str, Any]  # How it was made.
    styles: StyleClassifier | None = None
    drowned: Network | None = None  # The genres' log-probabilities when a crowd drowns the music.
    anchors: np.ndarray | None = None  # (genres + styles, dimensions): what each adds to the projection, if certain.
    named_every: int = 1  # Windows from one measurement of the named features to the next: 1 or HOPS_PER_STEP.

    def score(self, features: np.ndarray) -> Scores:
        """`features` is (windows, front_end.features)."""
        standard = self.front_end.standardise(features)
        points = self.projection(standard)
        # The paper's classifier reads the log-likelihoods. The default recipe's comes first, and places the point.
        logliks = self.mixtures.score_samples(points) if self.anchors is None else points[:, :0]
        genres = self._genres(standard, logliks)
        styles = standard[:, :0]
        if self.styles:
            styles = within_genres(softmax(self.styles.network(standard) * self.styles.calibration), self.style_genres)
        kinds = np.concatenate((genres, styles * genres[:, self.style_genres]), axis=1)
        if self.anchors is not None:
            logliks = self.mixtures.score_samples(points + kinds @ self.anchors)
        return Scores(
            logliks=logliks,
            weights=softmax(logliks / self.temperature),
            genres=genres,
            styles=styles,
            kinds=kinds,
            gate=self.front_end.gate(standard),
            signatures=self.front_end.signature(standard),
        )

    def _genres(self, standard: np.ndarray, logliks: np.ndarray) -> np.ndarray:
        """As far as the music is drowned, a classifier that has only heard crowds speaks, and it is seldom sure."""
        genres = softmax(self.classifier.scores(standard, logliks) * self.calibration)
        if not (self.drowned and self.front_end.crowd):
            return genres
        drowned = softmax(self.front_end.crowd(standard))[:, 1:]
        return genres + drowned * (softmax(self.drowned(standard)) - genres)

    @cached_property
    def style_genres(self) -> np.ndarray:
        """(styles,): the index of the genre that each belongs to."""
        return np.array([self.legend.genres.index(parent) for parent in self.legend.style_parents], int)

    def vectors(self, scores: Scores) -> np.ndarray:
        """(windows, dimensions) for "sounds like": the cosine of two tracks' means is high if they sound alike.

        Roots of probabilities make that cosine Bhattacharyya's overlap of genres and styles. The signature then
        orders the tracks of one style by their sound.
        """
        signatures = scores.signatures / (np.linalg.norm(scores.signatures, axis=1, keepdims=True) + 1e-9)
        return np.hstack((np.sqrt(scores.kinds), _SIGNATURE_WEIGHT * signatures), dtype=np.float32)


def within_genres(styles: np.ndarray, genres: np.ndarray) -> np.ndarray:
    """Probabilities (windows, styles), scaled so that the styles of one genre sum to 1. `genres` is (styles,)."""
    styles = styles + np.float32(1e-12)
    return styles / (styles @ (genres[:, None] == genres))
