"""The default recipe: networks trained on altered audio, and mixtures in the space that one of them projects to."""

from collections.abc import Sequence

import numpy as np

from macroviz.features.extractor import default_features
from macroviz.model.file import load_model
from macroviz.model.legend import MUSIC, NOISE, SPEECH, Legend
from macroviz.model.network import Network, softmax, standardise
from macroviz.model.scorer import FrontEnd, Model
from macroviz.training.augment.scenes import SCENES
from macroviz.training.data.corpus import (
    DRUMS,
    MADE_UP,
    NOT_MUSIC,
    PEOPLE,
    SIGNALS,
    Track,
    check_enough,
    divide,
    genres_of,
)
from macroviz.training.data.examples import CLEAN, Examples, gather_examples, synthetic_tracks
from macroviz.training.fitting import descriptors
from macroviz.training.fitting.discriminant import fit_discriminant, group_means
from macroviz.training.fitting.networks import Settings, fit_network
from macroviz.training.outcome import HeldOut, Outcome, Request, central_excerpts
from macroviz.training.workers import Workers

FOLDS = 4
LEAST_GATE_TRACKS = 20
_GATE = Settings(hidden=128, steps=5000, input_dropout=0.1, weight_decay=0.3)
# What the gate should call each label, and its weight beside that of all the genres.
_GATE_LESSONS = {
    "speech": (SPEECH, 0.45),
    "noise": (NOISE, 0.35),
    DRUMS: (MUSIC, 0.05),
    SIGNALS: (NOISE, 0.15),
    PEOPLE: (NOISE, 0.06),
}
_CLASSIFIER = Settings(hidden=256, steps=4000, input_dropout=0.1, weight_decay=3.0)
_PROJECTION = Settings(hidden=128, steps=2500, classify=False, agreement=0.5, input_dropout=0.1, hidden_dropout=0.1)
_DIMENSIONS, _SIGNATURE_DIMENSIONS = 3, 32
_OWN_PLACE = 0.25  # How much of a window's offset from its genre the projection keeps, so the dot moves within one.
_VARIANCE_FLOOR = 0.1  # Of the projected points' variance. Smooth mixtures give a smooth trail.
_MIXTURE_POINTS = 3000
_BREAKDOWN, _CROWD = list(SCENES).index("breakdown"), list(SCENES).index("crowd")


def train_default(tracks: Sequence[Track], request: Request, workers: Workers) -> Outcome:
    if all(sum(track.label == label for track in tracks) >= LEAST_GATE_TRACKS for label in NOT_MUSIC):
        front_end, tracks = None, [*tracks, *synthetic_tracks()]
    else:
        if any(track.label in NOT_MUSIC for track in tracks):
            workers.skip(
                f"speech and noise: a new gate needs {LEAST_GATE_TRACKS} files of each, so the shipped one is kept"
            )
        front_end, tracks = load_model().front_end, [track for track in tracks if track.label not in NOT_MUSIC]
    workers.begin("Listening", until=0.75)
    tracks, examples = gather_examples(
        tracks, front_end.features if front_end else default_features(), request.seed, workers
    )
    return fit_default(tracks, examples, front_end, request, workers)


def fit_default(
    tracks: Sequence[Track], examples: Examples, front_end: FrontEnd | None, request: Request, workers: Workers
) -> Outcome:
    """Each network is also fitted without each fold of artists. What those make of their fold calibrates the rest."""
    check_enough(tracks)
    workers.begin("Learning", until=0.97)
    genres, seed = genres_of(tracks), request.seed
    classes = [*genres, *NOT_MUSIC, *MADE_UP]
    labels = np.array([classes.index(track.label) for track in tracks])[examples.track]
    music = labels < len(genres)
    standard = examples.features.astype(np.float32)
    centre, scale = (
        (front_end.centre, front_end.scale) if front_end else (standard.mean(axis=0), standard[::7].std(axis=0) + 1e-3)
    )
    standard = standardise(standard, centre, scale)
    front_end = front_end or _fit_front_end(standard, centre, scale, labels - len(genres), examples, seed)

    folds = divide(tracks, FOLDS, seed)[examples.track]
    breakdown = examples.scene == _BREAKDOWN
    chances = _balanced(music * np.where(breakdown, 0.4, 1), labels)
    labels = np.where(music, labels, 0)
    twins = np.where(breakdown, np.arange(len(labels)), examples.twin)
    one_hot = np.eye(len(genres), dtype=np.float32)[labels] * 0.98 + 0.02 / len(genres)
    calls = []
    for fold in (*range(FOLDS), -1):
        calls.append((standard, one_hot, chances * (folds != fold), twins, _CLASSIFIER, seed))
    places = _places(standard, labels, music, examples, front_end.features)
    for fold in (*range(FOLDS), -1):
        calls.append((standard, places, chances * (folds != fold), twins, _PROJECTION, seed))
    networks = list(workers.run(fit_network, calls, threads=True))
    classifiers, projections = networks[: FOLDS + 1], networks[FOLDS + 1 :]

    workers.begin("Fitting the mixtures", until=1.0)
    rows = np.flatnonzero(music & (examples.scene == CLEAN))
    labels, owners = labels[rows], examples.track[rows]
    scores, points = (_held_out(kind, standard[rows], folds[rows]) for kind in (classifiers, projections))
    even = _balanced(np.ones(len(rows)), labels)
    sample = np.random.default_rng(seed).choice(len(rows), min(_MIXTURE_POINTS, len(rows)), p=even / even.sum())
    clusters = descriptors.choose_clusters(points[sample], labels[sample], genres, request.axes, 3, seed)
    clusters, axes = descriptors.name_clusters(clusters, labels[sample], genres, request.axes)
    floor = _VARIANCE_FLOOR * points[sample].var(axis=0).mean()
    mixtures = descriptors.fit_mixtures(points[sample], clusters, variance_floor=floor, seed=seed)
    logliks = mixtures.score_samples(points)
    temperature = descriptors.fit_temperature(logliks[sample])
    weights = softmax(logliks / temperature)
    legend = Legend("", axes, tuple(genres), descriptors.landmarks(weights, labels, len(genres)))
    calibration = descriptors.fit_calibration(scores, labels, owners)
    excerpts = [(tracks[examples.track[row]], float(examples.start_s[row])) for row in rows[sample]]
    return Outcome(
        model=Model(
            legend, front_end, projections[-1], mixtures, temperature, classifiers[-1], *calibration, training={}
        ),
        held_out=HeldOut(labels, scores.argmax(axis=1), weights),
        make_up=descriptors.make_up(clusters, labels[sample], len(genres)),
        counts={"windows for the networks": len(standard), "for the mixtures": len(sample), "held out": len(rows)},
        central=central_excerpts(points[sample], clusters, excerpts),
    )


def _balanced(chances: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return chances / np.maximum(np.bincount(labels, chances), 1e-9)[labels]


def _held_out(networks: list[Network], standard: np.ndarray, folds: np.ndarray) -> np.ndarray:
    return np.array([network(standard) for network in networks[:FOLDS]])[folds, np.arange(len(folds))]


def _fit_front_end(
    standard: np.ndarray, centre: np.ndarray, scale: np.ndarray, kinds: np.ndarray, examples: Examples, seed: int
) -> FrontEnd:
    """`kinds` is negative for the genres, and else an index into NOT_MUSIC and MADE_UP."""
    lessons = [(MUSIC, 1 / -kinds.min())] + [_GATE_LESSONS[label] for label in (*NOT_MUSIC, *MADE_UP)]
    states, shares = (np.array(column)[np.maximum(kinds + 1, 0)] for column in zip(*lessons, strict=True))
    chances = _balanced(np.ones(len(kinds)), kinds - kinds.min()) * shares
    targets = np.eye(3, dtype=np.float32)[states] * 0.99 + 0.0033
    gate = fit_network(standard, targets, chances, examples.twin, _GATE, seed)
    # A DJ's filters and a breakdown count as the same recording, so the signature learns to overlook them.
    same = (kinds < 0) & np.isin(examples.scene, [CLEAN, _BREAKDOWN, list(SCENES).index("booth")])
    signature = fit_discriminant(standard[same], examples.track[same], _SIGNATURE_DIMENSIONS)
    return FrontEnd(tuple(default_features()), centre, scale, gate, signature)


def _places(
    standard: np.ndarray, labels: np.ndarray, music: np.ndarray, examples: Examples, names: Sequence[str]
) -> np.ndarray:
    """Where the projection should put each example: near its genre's discriminant centre, whatever the effects.

    A breakdown goes halfway to the genre whose notes are held longest, since its character really is calmer.
    """
    genres, breakdown = labels.max() + 1, examples.scene == _BREAKDOWN
    plain = music & ~breakdown & (examples.scene != _CROWD)
    found = fit_discriminant(standard[plain], labels[plain], min(_DIMENSIONS, max(genres - 1, 2)))(standard)
    centres = group_means(found[plain], labels[plain], genres)
    places = centres[labels] + _OWN_PLACE * (found[examples.twin] - centres[labels])
    hold = standard[:, [name.startswith("partial_hold") for name in names]].mean(axis=1, keepdims=True)
    calmest = group_means(hold[plain], labels[plain], genres).argmax()
    calm_centres = group_means(found[music & breakdown], labels[music & breakdown], genres)
    places[breakdown] = (calm_centres[labels[breakdown]] + calm_centres[calmest]) / 2
    return places / centres.std()
