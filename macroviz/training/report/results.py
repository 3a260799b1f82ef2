"""What a training found, as plain values. The report is made from them and carries them, for the window to read."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from html import escape, unescape
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from macroviz.model.legend import title
from macroviz.model.scorer import Model

if TYPE_CHECKING:  # They import scikit-learn and FFmpeg, which the window should not wait for.
    from macroviz.training.data.corpus import Track
    from macroviz.training.outcome import HeldOut, Outcome

_FORMAT = 1
_TAG_START = f'<meta name="macroviz-results-{_FORMAT}" content="'
_MOST_DOTS = 2400
_LEAST_MISTAKE = 0.05  # A smaller share is not worth naming.


@dataclass(frozen=True)
class Scorecard:
    """How the genres, or the styles, did on held-out excerpts. Every list but the last two has an item for each."""

    names: list[str]
    shares: list[list[float]]  # The confusion matrix: a row is a true name, and sums to 1.
    tracks: list[int]  # In training; 0 if that is not known.
    artists: list[int]
    dot_weights: list[list[float]]  # A sample of the excerpts, (dots, axes),
    dot_labels: list[int]  # and the true name of each.

    @property
    def titles(self) -> list[str]:
        return [title(name) for name in self.names]

    @property
    def recalls(self) -> np.ndarray:
        """(names,): for each, the share of its excerpts that got it."""
        return np.diagonal(self.shares)

    def mistakes(self, row: int) -> list[tuple[int, float]]:
        """What else one name's excerpts were taken for, and how often, most often first."""
        others = [(column, share) for column, share in enumerate(self.shares[row]) if column != row]
        return sorted((other for other in others if other[1] >= _LEAST_MISTAKE), key=lambda other: -other[1])


@dataclass(frozen=True)
class SearchResult:
    """One genetic search. `progress` is (generations, 2): the best and the mean fitness."""

    clusters: int
    features: list[str]
    progress: list[list[float]]
    accuracy: float


@dataclass(frozen=True)
class Results:
    model_hash: str
    genres: Scorecard
    styles: Scorecard | None
    make_up: list[list[float]]  # (axes, genres): what each axis' cluster consists of. A row sums to 1.
    counts: dict[str, int]  # Of excerpts, by their use.
    searches: list[SearchResult]

    @classmethod
    def of(cls, outcome: "Outcome") -> "Results":
        legend, counts = outcome.model.legend, outcome.model.training.get("labels", {})
        styles = outcome.held_out_styles
        # The legend adds its genre to a style's name only where two genres share that name.
        style_counts = dict(counts.get("styles", {}))
        for style, parent in zip(legend.styles, legend.style_parents, strict=True):
            style_counts.setdefault(style, style_counts.get(f"{style} ({parent})", [0, 0]))
        return cls(
            model_hash=legend.model_hash,
            genres=_scorecard(legend.genres, outcome.held_out, counts.get("genres", {})),
            styles=_scorecard(legend.styles, styles, style_counts) if styles else None,
            make_up=_row_shares(outcome.make_up),
            counts=outcome.counts,
            searches=[SearchResult(s.clusters, s.features, s.progress.tolist(), s.accuracy) for s in outcome.searches],
        )

    def html_tag(self) -> str:
        return f'{_TAG_START}{escape(json.dumps(asdict(self), separators=(",", ":")))}">'


def report_path(model_path: Path) -> Path:
    return model_path.with_suffix(".html")


def read_results(model_path: Path, model: Model) -> Results | None:
    """From the report beside a model. None if there is no report of this very model that carries them."""
    try:
        found = re.search(f'{_TAG_START}([^"]*)"', report_path(model_path).read_text(encoding="utf-8"))
        values = json.loads(unescape(found[1]) if found else "")
        values["genres"] = Scorecard(**values["genres"])
        values["styles"] = values["styles"] and Scorecard(**values["styles"])
        values["searches"] = [SearchResult(**search) for search in values["searches"]]
        results = Results(**values)
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return results if results.model_hash == model.legend.model_hash else None


def label_counts(tracks: Sequence["Track"]) -> dict[str, dict[str, list[int]]]:
    """Under "genres" and "styles", each name's numbers of tracks and of artists. A model keeps them as its `labels`."""
    artists: dict[str, dict[str, list[str]]] = {"genres": {}, "styles": {}}
    for track in tracks:
        artists["genres"].setdefault(track.label, []).append(track.artist)
        if track.style:
            artists["styles"].setdefault(f"{track.style} ({track.label})", []).append(track.artist)
    return {kind: {name: [len(own), len(set(own))] for name, own in named.items()} for kind, named in artists.items()}


def _scorecard(names: Sequence[str], held_out: "HeldOut", counts: dict[str, list[int]]) -> Scorecard:
    matrix = np.zeros((len(names), len(names)))
    np.add.at(matrix, (held_out.labels, held_out.predicted), 1)
    # The same number of dots for each name, or the commonest would hide the others.
    shuffled = np.random.default_rng(0).permutation(len(held_out.labels))
    each = [shuffled[held_out.labels[shuffled] == label][: _MOST_DOTS // len(names)] for label in range(len(names))]
    dots = shuffled[np.isin(shuffled, np.concatenate(each))]
    return Scorecard(
        names=list(names),
        shares=_row_shares(matrix),
        tracks=[counts.get(name, [0, 0])[0] for name in names],
        artists=[counts.get(name, [0, 0])[1] for name in names],
        dot_weights=held_out.weights[dots].astype(float).round(3).tolist(),
        dot_labels=held_out.labels[dots].tolist(),
    )


def _row_shares(matrix: np.ndarray) -> list[list[float]]:
    return (matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1e-9)).round(5).tolist()
