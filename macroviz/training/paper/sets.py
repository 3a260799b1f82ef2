"""The paper's four balanced sets of excerpts. No artist is in two of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from macroviz.errors import TrainingError
from macroviz.features.extractor import paper_features
from macroviz.training.data.corpus import Track, check_enough, divide, find_tracks, genres_of
from macroviz.training.outcome import Excerpt, Request
from macroviz.training.paper.excerpts import track_excerpts
from macroviz.training.workers import Workers

SET_NAMES = ("mixtures", "SVMs", "fitness", "held out")
_SET_SIZE = 3000


@dataclass(frozen=True)
class ExcerptSet:
    features: np.ndarray  # (excerpts, 44)
    labels: np.ndarray
    excerpts: list[Excerpt]

    def owners(self) -> tuple[list[Track], np.ndarray]:
        """The tracks, and each excerpt's index among them."""
        index = {track: i for i, track in enumerate(dict.fromkeys(track for track, _ in self.excerpts))}
        return list(index), np.array([index[track] for track, _ in self.excerpts])


def make_sets(tracks: Sequence[Track], request: Request, workers: Workers) -> list[ExcerptSet]:
    """One for each of SET_NAMES. The last comes from `request.held_out`, or else from a quarter of the artists."""
    genres = genres_of(tracks)
    others = [t for t in find_tracks(request.held_out, workers.skip) if t.label in genres] if request.held_out else []
    if request.held_out and (missing := set(genres) - set(genres_of(others))):
        raise TrainingError(f"{request.held_out}: has no tracks of {min(missing)}")
    calls = [(track, paper_features()) for track in (*tracks, *others)]
    cut = dict(workers.per_track(workers.cached(track_excerpts), calls))
    own, others = ([track for track in group if track in cut] for group in (tracks, others))
    check_enough(own)

    parts = divide(own, 3 if others else 4, request.seed)
    groups = [[track for track, at in zip(own, parts, strict=True) if at == part] for part in range(parts.max() + 1)]
    rng = np.random.default_rng(request.seed)
    return [
        _balanced_set({t: cut[t] for t in group}, genres, rng) for group in ([*groups, others] if others else groups)
    ]


def _balanced_set(
    cut: dict[Track, tuple[np.ndarray, np.ndarray]], genres: list[str], rng: np.random.Generator
) -> ExcerptSet:
    features = np.concatenate([features for features, _ in cut.values()])
    excerpts = [(track, float(start_s)) for track, (_, starts) in cut.items() for start_s in starts]
    labels = np.array([genres.index(track.label) for track, _ in excerpts])
    counts = np.bincount(labels, minlength=len(genres))
    if not counts.all():
        raise TrainingError(f"{genres[counts.argmin()]} has too few artists to give each of four sets some")
    each = min(_SET_SIZE // len(genres), counts.min())
    rows = np.concatenate([rng.choice(np.flatnonzero(labels == g), each, replace=False) for g in range(len(genres))])
    return ExcerptSet(features[rows], labels[rows], [excerpts[row] for row in rows])
