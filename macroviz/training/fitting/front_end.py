"""Fitting the part of a model that does not depend on its genres."""

from collections.abc import Sequence

import numpy as np

from macroviz.model.backbone import Backbone
from macroviz.model.legend import MUSIC, NOISE, SPEECH
from macroviz.model.network import standardise
from macroviz.model.scorer import FrontEnd
from macroviz.training.data.corpus import DRUMS, PEOPLE, SIGNALS, Track, genres_of
from macroviz.training.data.examples import Examples
from macroviz.training.fitting.classifiers import Settings, balanced, fit_classifier, rescaled
from macroviz.training.fitting.discriminant import fit_discriminant

_GATE = Settings(hidden=96, draws=700_000, dropout=0.25, noise=0.35, penalty=0.15)
_CROWD = Settings(hidden=16, draws=100_000, dropout=0.2, noise=0.2)
_CROWD_DECISIVENESS = 2.0  # Multiplies its log-odds, so that a plain room is left to the ordinary classifier.
_CROWD_BIAS = (
    1.7  # Then added to them: the ordinary classifier is sure of itself in a crowd, so a little of it is much.
)
# What the gate should call each label, and its weight beside that of all the genres.
_GATE_LESSONS = {
    "speech": (SPEECH, 0.65),
    "noise": (NOISE, 0.6),
    DRUMS: (MUSIC, 0.05),
    SIGNALS: (NOISE, 0.15),
    PEOPLE: (NOISE, 0.06),
}
_SIGNATURE_DIMENSIONS = 48


def fit_front_end(
    tracks: Sequence[Track], examples: Examples, names: Sequence[str], backbone: Backbone, seed: int
) -> FrontEnd:
    """`names` are those of the examples' features. The tracks must include speech, noise and the made-up sounds."""
    sample = examples.features[::7].astype(np.float32)
    centre, scale = sample.mean(axis=0), sample.std(axis=0) + 1e-3
    standard = standardise(examples.features.astype(np.float32), centre, scale)

    genres = genres_of(tracks)
    lessons = dict.fromkeys(genres, (MUSIC, 1 / len(genres))) | _GATE_LESSONS
    kinds = np.array([list(lessons).index(track.label) for track in tracks])[examples.track]
    states, shares = (np.array(column)[kinds] for column in zip(*lessons.values(), strict=True))
    gate = fit_classifier(standard, states, balanced(np.ones(len(kinds)), kinds) * shares, _GATE, seed)

    music = kinds < len(genres)
    drowned = examples.in_scenes("crowd").astype(int)
    crowd = fit_classifier(standard, drowned, balanced(np.ones(len(kinds)), kinds) * music, _CROWD, seed)
    crowd = rescaled(crowd, _CROWD_DECISIVENESS, np.array([0, _CROWD_BIAS]))
    # A DJ's filters and a breakdown count as the same recording, so the signature learns to overlook them.
    same = music & examples.in_scenes("clean", "breakdown", "booth")
    signature = fit_discriminant(standard[same], examples.track[same], _SIGNATURE_DIMENSIONS)
    return FrontEnd(tuple(names), centre, scale, gate, signature, backbone, crowd)
