"""How well a model names the genres and styles of labelled tracks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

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
    """A mean over labels of the mean over that label's files, with a 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Evaluation:
    """Of genres, or of styles. `matrix` is (labels, answers): the share of each label's windows that got each answer.

    The answers are the model's names, and then the states other than music.
    """

    labels: list[str]
    answers: list[str]
    matrix: np.ndarray
    per_segment: Accuracy
    per_clip: Accuracy
    files: int
    artists: int
    seen_artists: int  # Those that the model was trained on.
    unknown_labels: list[str]


class _Answers(NamedTuple):
    """For one track: the share of its windows for each answer, and the steady name shown longest (-1 for none)."""

    shares: np.ndarray
    longest: int


def evaluate(source: Path, model: Model, workers: Workers) -> tuple[Evaluation, Evaluation | None]:
    """Of the genres, and of the styles if any track has one that the model knows. `source` is a folder or a list."""
    legend = model.legend
    tracks = find_tracks(source, workers.skip, styles=True)
    heard = {}
    if any(track.label in legend.genres for track in tracks):
        workers.begin("Listening", until=1.0)
        heard = dict(workers.per_track(_listen, [(track, model) for track in tracks]))
    if not any(track.label in legend.genres for track in heard):
        names = ", ".join(legend.genres)
        raise TrainingError(f"{source}: has no readable folder named after a genre of the model: {names}")
    genres = _evaluation({track: (track.label, genre) for track, (genre, _) in heard.items()}, legend.genres, model)
    # Other folders inside a genre's are as likely to be albums as styles.
    known = set(zip(legend.style_parents, legend.styles, strict=True))
    styled = {
        track: (name, answers)
        for track, (_, answers) in heard.items()
        for name in (track.style, f"{track.style} ({track.label})")  # The second where two genres share the name.
        if (track.label, name) in known
    }
    return genres, _evaluation(styled, legend.styles, model) if styled else None


def bootstrap(hits: np.ndarray, labels: Sequence[str], artists: Sequence[str]) -> Accuracy:
    """Artists are drawn with replacement within each label, since one artist's files stand or fall together.

    `hits` is (files,), each from 0 to 1.
    """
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


def _listen(track: Track, model: Model) -> tuple[_Answers, _Answers]:
    """The answers about its genre, and about its style."""
    records = analyze(track.path, model=model, jobs=1).records

    def answers(column: str, names: int) -> _Answers:
        states = records["state"].astype(int)
        given = np.where(states == MUSIC, records[f"segment_{column}"], names - 1 + states)
        shares = np.bincount(given[given >= 0], minlength=names + len(STATES) - 1) / len(given)
        steady = records[column][records[column] >= 0]
        return _Answers(shares, int(np.bincount(steady).argmax()) if len(steady) else -1)

    return answers("genre", len(model.legend.genres)), answers("style", len(model.legend.styles))


def _evaluation(heard: Mapping[Track, tuple[str, _Answers]], names: Sequence[str], model: Model) -> Evaluation:
    """`heard` gives each track's true label and its answers. Labels outside `names` appear in the matrix only."""
    scored = {track: found for track, found in heard.items() if found[0] in names}
    truths, artists = [label for label, _ in scored.values()], [track.artist for track in scored]
    segment_hits = np.array([answers.shares[names.index(label)] for label, answers in scored.values()])
    clip_hits = np.array([answers.longest == names.index(label) for label, answers in scored.values()], float)
    present = {label for label, _ in heard.values()}
    unknown = sorted(present - {*names, *NOT_MUSIC})
    labels = [label for label in dict.fromkeys((*names, *NOT_MUSIC, *unknown)) if label in present]
    rows = ([answers.shares for truth, answers in heard.values() if truth == label] for label in labels)
    return Evaluation(
        labels=labels,
        answers=[*names, *STATES[1:]],
        matrix=np.array([np.mean(shares, axis=0) for shares in rows]),
        per_segment=bootstrap(segment_hits, truths, artists),
        per_clip=bootstrap(clip_hits, truths, artists),
        files=len(scored),
        artists=len(set(artists)),
        seen_artists=len(set(artists).intersection(model.training.get("artists", ()))),
        unknown_labels=unknown,
    )
