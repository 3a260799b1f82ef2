"""The default recipe: classifiers on the backbone and the named features, and a triangle laid out from them.

    examples ─► genre, style and crowd classifiers ─► a point in a plane ─► k-means ─► three mixtures

Each classifier is also fitted without each fold of artists. What those make of their own fold is as good as new
music, and gives the calibration, the mixtures, the temperature and the report.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from macroviz.errors import TrainingError
from macroviz.features.grid import HOPS_PER_STEP
from macroviz.features.groups import default_features
from macroviz.model.file import load_backbone, load_model
from macroviz.model.legend import Legend
from macroviz.model.network import Network, softmax
from macroviz.model.scorer import FrontEnd, Model, StyleClassifier, within_genres
from macroviz.training.data.corpus import NOT_MUSIC, Track, check_enough, divide, genres_of, styles_of
from macroviz.training.data.examples import Examples, gather_examples, synthetic_tracks
from macroviz.training.fitting import descriptors, layout
from macroviz.training.fitting.classifiers import Settings, balanced, fit_classifier, rescaled
from macroviz.training.fitting.discriminant import draw, group_means
from macroviz.training.fitting.front_end import fit_front_end
from macroviz.training.outcome import HeldOut, Outcome, Request, central_excerpts
from macroviz.training.workers import Workers

FOLDS = 4
LEAST_GATE_TRACKS = 20
_GENRES = Settings(hidden=192, draws=250_000, dropout=0.4, noise=0.5, linear_share=0.25, shrinkage=0.1)
_STYLES = Settings(hidden=96, draws=150_000, dropout=0.4, noise=0.5, linear_share=0.2, shrinkage=0.4)
_DROWNED_GENRES = Settings(hidden=64, draws=150_000, dropout=0.45, noise=0.6, penalty=0.5)
_SCENE_CHANCES = {"breakdown": 0.3, "crowd": 0.3, "booth": 0.6, "room": 1.6}  # Beside 1 for the others.
_ARTIST_DISCOUNT = 0.4  # An artist with n examples counts as n ** (1 - this), so that no prolific one defines a genre.
_BREADTH_EXPONENT = 0.45  # A genre of n styles counts n ** this times, in fitting and again in its odds.
_SCARCITY_EXPONENT = 0.35  # One with 1/n of the usual number of tracks has its odds raised by n ** this.
_DROWNED_CAUTION = 0.8  # Real crowds are harder than made-up ones, so their calibration is scaled down by this.
_USUAL_ODDS = 2.0  # In a crowd, for the genres that `Request.usual` names.
_VARIANCE_FLOOR = 0.3  # Of the points' variance. Smooth mixtures give a smooth trail.
_MIXTURE_POINTS = 3000


def train_default(tracks: Sequence[Track], request: Request, workers: Workers) -> Outcome:
    shipped = load_model().front_end
    backbone = load_backbone(request.backbone) if request.backbone else shipped.backbone
    assert backbone
    new_gate = all(sum(track.label == label for track in tracks) >= LEAST_GATE_TRACKS for label in NOT_MUSIC)
    needs = f"a new gate needs {LEAST_GATE_TRACKS} files each of speech and noise"
    if request.backbone and not new_gate:
        raise TrainingError(f"a new backbone needs a new gate, and {needs}")
    if not new_gate and any(track.label in NOT_MUSIC for track in tracks):
        workers.skip(f"speech and noise: {needs}, so the shipped one is kept")

    workers.begin("Listening", until=0.85)
    tracks = [*tracks, *synthetic_tracks()] if new_gate else [t for t in tracks if t.label not in NOT_MUSIC]
    names = (*backbone.names, *default_features()) if new_gate else shipped.features
    tracks, examples = gather_examples(tracks, names, backbone, request.seed, workers)
    check_enough(tracks)
    workers.begin("Learning", until=0.88)
    front_end = fit_front_end(tracks, examples, names, backbone, request.seed) if new_gate else shipped
    return fit_default(tracks, examples, front_end, request, workers)


@dataclass(frozen=True)
class _Lessons:
    """The examples of music, with a row for each in every array."""

    examples: Examples
    standard: np.ndarray
    genres: np.ndarray
    styles: np.ndarray  # -1 for none.
    folds: np.ndarray
    chances: np.ndarray

    @classmethod
    def of(cls, tracks: Sequence[Track], examples: Examples, front_end: FrontEnd, seed: int) -> "_Lessons":
        genres, styles = genres_of(tracks), styles_of(tracks)
        examples = examples.select(np.array([track.label in genres for track in tracks])[examples.track])

        def indexes(names: Sequence[object], values: Sequence[object]) -> np.ndarray:
            index = {name: number for number, name in enumerate(names)}
            return np.array([index.get(value, -1) for value in values])[examples.track]

        artists = np.unique([track.artist for track in tracks], return_inverse=True)[1][examples.track]
        chances = np.bincount(artists)[artists] ** -_ARTIST_DISCOUNT
        for scene, chance in _SCENE_CHANCES.items():
            chances[examples.in_scenes(scene)] *= chance
        genre_of, style_of = (
            indexes(genres, [t.label for t in tracks]),
            indexes(styles, [(t.label, t.style) for t in tracks]),
        )
        return cls(
            examples=examples,
            standard=front_end.standardise(examples.features.astype(np.float32)),
            genres=genre_of,
            styles=style_of,
            folds=divide(tracks, FOLDS, seed)[examples.track],
            chances=balanced(chances, np.where(style_of < 0, genre_of, len(genres) + style_of)),  # Styles count alike.
        )

    def plenty(self) -> np.ndarray:
        """(genres,): each one's tracks over those of the median genre, up to 1."""
        tracks = np.bincount(self.genres[np.unique(self.examples.track, return_index=True)[1]])
        return np.minimum(tracks / np.median(tracks), 1)


@dataclass(frozen=True)
class _Fitted:
    network: Network
    scores: np.ndarray  # Of every example, by the network that never heard its artist.
    calibration: tuple[float, float]

    @property
    def probabilities(self) -> np.ndarray:
        return softmax(self.scores * self.calibration[0])

    def favouring(self, odds: np.ndarray) -> "_Fitted":
        """With each label's calibrated probability multiplied by its `odds`."""
        offsets = np.log(odds) / self.calibration[0]
        return _Fitted(rescaled(self.network, 1, offsets), self.scores + offsets, self.calibration)


def _cross_fit(
    lessons: _Lessons,
    labels: np.ndarray,
    judged: np.ndarray,
    settings: Settings,
    seed: int,
    workers: Workers,
    weights: np.ndarray | float = 1.0,
) -> _Fitted:
    """Learns the `labels` that are not negative, and calibrates on those examples that `judged` marks.

    Each label counts alike, times its examples' `weights`.
    """
    settings = settings.for_tracks(len(set(lessons.examples.track[labels >= 0].tolist())) / (labels.max() + 1))
    chances = [weights * balanced(lessons.chances * (lessons.folds != fold), labels) for fold in (*range(FOLDS), -1)]
    calls = [(lessons.standard, np.maximum(labels, 0), own, settings, seed) for own in chances]
    *folded, whole = workers.run(fit_classifier, calls, threads=True)
    scores = np.zeros((len(labels), labels.max() + 1), np.float32)
    for fold, network in enumerate(folded):
        scores[lessons.folds == fold] = network(lessons.standard[lessons.folds == fold])
    rows = judged & (labels >= 0)
    return _Fitted(whole, scores, descriptors.fit_calibration(scores[rows], labels[rows], lessons.examples.track[rows]))


def _fit_genres(lessons: _Lessons, parents: np.ndarray, seed: int, workers: Workers) -> _Fitted:
    """Left to itself, a classifier loses the outer styles of a broad genre, and draws a thin genre too tightly."""
    scarcity = 1 / lessons.plenty()
    breadth = np.maximum(np.bincount(parents, minlength=len(scarcity)), 1) ** _BREADTH_EXPONENT
    clean = lessons.examples.in_scenes("clean")
    fitted = _cross_fit(lessons, lessons.genres, clean, _GENRES, seed, workers, breadth[lessons.genres])
    return fitted.favouring(breadth * scarcity**_SCARCITY_EXPONENT)


def _fit_drowned(lessons: _Lessons, usual: np.ndarray, seed: int, workers: Workers) -> Network:
    """The genres' log-probabilities in a crowd. With so little to go on, what is rare in the folder counts as rare."""
    crowd = lessons.examples.in_scenes("crowd")
    fitted = _cross_fit(lessons, np.where(crowd, lessons.genres, -1), crowd, _DROWNED_GENRES, seed, workers)
    odds = lessons.plenty() * np.where(usual, _USUAL_ODDS, 1)
    return rescaled(fitted.network, _DROWNED_CAUTION * fitted.calibration[0], np.log(odds))


def _fit_plane(
    lessons: _Lessons, poles: layout.Poles, parents: np.ndarray, names: Sequence[str]
) -> tuple[np.ndarray, Network]:
    """The anchors and the linear map that together give a window's point."""
    breakdown, crowd = (lessons.examples.in_scenes(scene) for scene in ("breakdown", "crowd"))
    plain = ~breakdown & ~crowd
    places = layout.own_places(lessons.standard, poles, lessons.chances * plain)
    anchors = layout.fit_anchors(places[plain], lessons.genres[plain], lessons.styles[plain], parents)
    # The calmest corner is the one whose notes are held longest.
    hold = lessons.standard[:, [name.startswith("partial_hold") for name in names]].mean(axis=1, keepdims=True)
    at_pole = plain & (poles.of_row >= 0)
    calmest = int(group_means(hold[at_pole], poles.of_row[at_pole], len(poles.axes)).argmax())
    chances = balanced(np.where(crowd, 0.3, 1), lessons.genres)
    return anchors, layout.fit_projection(lessons.standard, places[lessons.examples.twin], breakdown, calmest, chances)


def fit_default(
    tracks: Sequence[Track], examples: Examples, front_end: FrontEnd, request: Request, workers: Workers
) -> Outcome:
    seed, genres, pairs = request.seed, genres_of(tracks), styles_of(tracks)
    parents = np.array([genres.index(genre) for genre, _ in pairs], int)
    lessons = _Lessons.of(tracks, examples, front_end, seed)
    examples, clean = lessons.examples, lessons.examples.in_scenes("clean")

    workers.begin("Learning", until=0.93)
    genre = _fit_genres(lessons, parents, seed, workers)
    workers.begin("Learning", until=0.96)
    style = _cross_fit(lessons, lessons.styles, clean, _STYLES, seed, workers) if pairs else None
    workers.begin("Learning", until=0.98)
    drowned = _fit_drowned(lessons, np.isin(genres, request.usual), seed, workers)

    workers.begin("Fitting the mixtures", until=1.0)
    plain = ~examples.in_scenes("breakdown", "crowd")
    poles = layout.find_poles(lessons.standard, lessons.genres, plain, genres, request.axes, seed)
    anchors, projection = _fit_plane(lessons, poles, parents, front_end.features)
    shares = genre.probabilities
    if style:
        shares = np.hstack((shares, within_genres(style.probabilities, parents) * shares[:, parents]))
    points = (shares @ anchors + projection(lessons.standard))[clean]
    labels, styles = lessons.genres[clean], lessons.styles[clean]

    # The mixtures learn the corners' own genres, so that each of the others lies between them as it sounds.
    taught = draw(balanced(np.ones(len(points)), poles.of_row[clean]), _MIXTURE_POINTS)
    starts = group_means(points[taught], poles.of_row[clean][taught], len(poles.axes))
    clusters = descriptors.k_means(points[taught], len(starts), seed, start=starts)
    floor = _VARIANCE_FLOOR * points[taught].var(axis=0).mean()
    mixtures = descriptors.fit_mixtures(points[taught], clusters.labels_, variance_floor=floor, seed=seed)
    logliks = mixtures.score_samples(points)
    temperature = descriptors.fit_temperature(logliks[draw(balanced(np.ones(len(points)), labels))])
    weights = softmax(logliks / temperature)

    legend = Legend("", poles.axes, tuple(genres), descriptors.landmarks(weights, labels, len(genres)))
    model = Model(legend, front_end, projection, mixtures, temperature, genre.network, *genre.calibration, training={})
    # The backbone moves the dot between steps.
    model = replace(model, anchors=anchors, drowned=drowned, named_every=HOPS_PER_STEP if front_end.backbone else 1)
    held_out_styles = None
    if style:
        names = [name for _, name in pairs]
        legend = replace(
            legend,
            styles=tuple(f"{name} ({parent})" if names.count(name) > 1 else name for parent, name in pairs),
            style_parents=tuple(parent for parent, _ in pairs),
            style_landmarks=descriptors.landmarks(weights, styles, len(pairs)),
        )
        model = replace(model, legend=legend, styles=StyleClassifier(style.network, *style.calibration))
        held_out_styles = HeldOut(
            styles[styles >= 0], shares[clean][styles >= 0, len(genres) :].argmax(axis=1), weights[styles >= 0]
        )
    rows = np.flatnonzero(clean)[taught]
    excerpts = [(tracks[examples.track[row]], float(examples.start_s[row])) for row in rows]
    return Outcome(
        model=model,
        held_out=HeldOut(labels, genre.scores[clean].argmax(axis=1), weights),
        make_up=descriptors.make_up(logliks.argmax(axis=1), labels, len(genres), len(poles.axes)),
        counts={"windows for the classifiers": len(clean), "for the mixtures": len(taught), "held out": len(points)},
        central=central_excerpts(points[taught], clusters.labels_, excerpts),
        held_out_styles=held_out_styles,
    )
