"""The balanced sets of excerpts: for the mixtures, for the SVMs, and of other artists for the final figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from macroviz.errors import TrainingError
from macroviz.features.groups import paper_features
from macroviz.training.data.corpus import Track, check_enough, divide, genres_of
from macroviz.training.outcome import Excerpt
from macroviz.training.paper.excerpts import track_excerpts
from macroviz.training.workers import Workers

_SET_SIZE = 3000  # Excerpts, as in the paper.
_HELD_OUT_PARTS = 4  # One of which is held out.
_SVM_FOLDS = 3

Cut = Mapping[Track, tuple[np.ndarray, np.ndarray]]  # What `track_excerpts` gives for each track.


@dataclass(frozen=True)
class ExcerptSet:
    features: np.ndarray  # (excerpts, 44)
    labels: np.ndarray  # (excerpts,): indices of genres.
    excerpts: list[Excerpt]

    def owners(self) -> tuple[list[Track], np.ndarray]:
        """The tracks, and each excerpt's index among them."""
        index = {track: i for i, track in enumerate(dict.fromkeys(track for track, _ in self.excerpts))}
        return list(index), np.array([index[track] for track, _ in self.excerpts])

    def folds(self, seed: int) -> np.ndarray:
        """A fold for each excerpt, by artist. Every genre is in two folds at least."""
        tracks, owners = self.owners()
        folds = divide(tracks, _SVM_FOLDS, seed)[owners]
        if any(len(set(folds[self.labels == label])) < 2 for label in set(self.labels)):
            return np.arange(len(owners)) % _SVM_FOLDS  # A genre has a single track here.
        return folds


class Sets(NamedTuple):
    """The first two share their artists, but no excerpt."""

    mixtures: ExcerptSet
    svms: ExcerptSet
    held_out: ExcerptSet


def make_sets(tracks: Sequence[Track], others: Sequence[Track], seed: int, workers: Workers) -> Sets:
    """The held-out set comes from `others`, or without any from a quarter of the artists."""
    calls = [(track, paper_features()) for track in (*tracks, *others)]
    cut = dict(workers.per_track(workers.cached(track_excerpts), calls))
    genres = genres_of(tracks)
    own, held_out = ([track for track in group if track in cut] for group in (tracks, others))
    check_enough(own)
    if not others:
        parts = divide(own, _HELD_OUT_PARTS, seed)
        held_out = [track for track, part in zip(own, parts, strict=True) if part == _HELD_OUT_PARTS - 1]
        own = [track for track, part in zip(own, parts, strict=True) if part != _HELD_OUT_PARTS - 1]
    rng = np.random.default_rng(seed)
    return Sets(
        *_draw({track: cut[track] for track in own}, genres, 2, rng, by_artist=True),
        *_draw({track: cut[track] for track in held_out}, genres, 1, rng, by_artist=False),
    )


def _draw(cut: Cut, genres: list[str], sets: int, rng: np.random.Generator, *, by_artist: bool) -> list[ExcerptSet]:
    """Sets with equally many excerpts of each genre. `by_artist` gives each artist the same chance."""
    excerpts = [(track, float(start_s)) for track, (_, starts) in cut.items() for start_s in starts]
    labels = np.array([genres.index(track.label) for track, _ in excerpts], int)
    counts = np.bincount(labels, minlength=len(genres))
    if counts.min() < sets * sets:
        raise TrainingError(f"{genres[counts.argmin()]} has too little even sound both to learn from and to hold out")
    artists = np.unique([track.artist for track, _ in excerpts], return_inverse=True)[1]
    each = min(_SET_SIZE // len(genres), counts.min() // sets)
    drawn = []
    for label in range(len(genres)):
        rows = np.flatnonzero(labels == label)
        chances = 1 / np.bincount(artists[rows])[artists[rows]] if by_artist else np.ones(len(rows))
        drawn.append(rng.choice(rows, (each, sets), replace=False, p=chances / chances.sum()))
    features = np.concatenate([features for features, _ in cut.values()])
    return [
        ExcerptSet(features[rows], labels[rows], [excerpts[row] for row in rows]) for rows in np.concatenate(drawn).T
    ]
