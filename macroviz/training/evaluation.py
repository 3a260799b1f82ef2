"""How well a model names the genres of a labelled folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from macroviz.api import analyze
from macroviz.errors import TrainingError
from macroviz.model.legend import MUSIC, STATES
from macroviz.model.scorer import Model
from macroviz.training.data.corpus import NOT_MUSIC, Track, find_tracks
from macroviz.training.workers import Workers

_RESAMPLES = 2000


@dataclass(frozen=True)
class Accuracy:
    """A mean over genres of the mean over that genre's files, with a 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Evaluation:
    """`matrix` is (labels, answers): the share of each label's windows that got each genre, or each other state."""

    labels: list[str]
    answers: list[str]
    matrix: np.ndarray
    per_segment: Accuracy
    per_clip: Accuracy
    files: int
    artists: int
    seen_artists: int  # Those that the model was trained on.
    unknown_labels: list[str]


def bootstrap(hits: np.ndarray, labels: Sequence[str], artists: Sequence[str]) -> Accuracy:
    """Artists are drawn with replacement within each genre, since one artist's files stand or fall together."""
    rng = np.random.default_rng(0)
    values, draws = [], []
    for label in sorted(set(labels)):
        rows = np.array(labels) == label
        owners = np.unique(np.array(artists)[rows], return_inverse=True)[1]
        sums, counts = np.bincount(owners, hits[rows]), np.bincount(owners)
        drawn = rng.integers(len(counts), size=(_RESAMPLES, len(counts)))
        values.append(hits[rows].mean())
        draws.append(sums[drawn].sum(axis=1) / counts[drawn].sum(axis=1))
    return Accuracy(float(np.mean(values)), *np.quantile(np.mean(draws, axis=0), [0.025, 0.975]).tolist())


def _answers(track: Track, model: Model) -> tuple[np.ndarray, int]:
    """The share of windows for each answer, and the steady genre shown longest (-1 if none ever was)."""
    records, genres = analyze(track.path, model=model, jobs=1).records, len(model.legend.genres)
    answers = np.where(records["state"] == MUSIC, records["segment_genre"], genres - 1 + records["state"])
    named = records["genre"][records["genre"] >= 0]
    shares = np.bincount(answers, minlength=genres + len(STATES) - 1) / len(answers)
    return shares, int(np.bincount(named).argmax()) if len(named) else -1


def evaluate(folder: Path, model: Model, workers: Workers) -> Evaluation:
    genres = list(model.legend.genres)
    answers = [*genres, *STATES[1:]]
    tracks = find_tracks(folder, workers.skip)
    heard = {}
    if any(track.label in genres for track in tracks):
        workers.begin("Listening", until=1.0)
        heard = dict(workers.per_track(_answers, [(track, model) for track in tracks]))
    scored = [track for track in heard if track.label in genres]
    if not scored:
        raise TrainingError(f"{folder}: has no readable folder named after a genre of the model: {', '.join(genres)}")

    known, artists = [track.label for track in scored], [track.artist for track in scored]
    segment_hits = np.array([heard[track][0][genres.index(track.label)] for track in scored])
    clip_hits = np.array([heard[track][1] == genres.index(track.label) for track in scored], float)
    present = {track.label for track in heard}
    unknown = sorted(present - {*genres, *NOT_MUSIC})
    labels = [label for label in (*genres, *NOT_MUSIC, *unknown) if label in present]
    return Evaluation(
        labels=labels,
        answers=answers,
        matrix=np.array([np.mean([heard[t][0] for t in heard if t.label == label], axis=0) for label in labels]),
        per_segment=bootstrap(segment_hits, known, artists),
        per_clip=bootstrap(clip_hits, known, artists),
        files=len(scored),
        artists=len(set(artists)),
        seen_artists=len(set(artists).intersection(model.training.get("artists", ()))),
        unknown_labels=unknown,
    )
