"""One self-contained HTML page about a trained model."""

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

import numpy as np

from macroviz.files import replacing
from macroviz.model.legend import title
from macroviz.training.outcome import Outcome
from macroviz.training.report import figures

_STYLE = """
body { background: #14161c; color: #e6e8ee; font: 15px/1.5 system-ui, sans-serif; max-width: 760px; margin: 2em auto;
       padding: 0 1em }
table { border-collapse: collapse } th, td { padding: .3em .8em; text-align: right } th:first-child { text-align: left }
h2 { margin-top: 1.8em } span { white-space: nowrap; margin-right: 1em }
svg { width: 100% } text { fill: #e6e8ee; font-size: 14px }
.mark { paint-order: stroke; stroke: #14161c; stroke-width: 4 }
"""


def write_report(outcome: Outcome, path: Path) -> None:
    model, held_out = outcome.model, outcome.held_out
    legend, training = model.legend, model.training
    genres, axes = [title(genre) for genre in legend.genres], [title(axis) for axis in legend.axes]
    matrix = held_out.matrix()
    counts = ", ".join(f"{name} {count:,}" for name, count in outcome.counts.items())
    parts = [
        f"<h1>{escape(path.stem)}</h1>",
        f"<p>Model {legend.model_hash}, by the {training['method']} method with seed {training['seed']}, from "
        f"{training['tracks']} tracks. Excerpts of 3 s, which may overlap within a set: {counts}.</p>",
        f"<p><b>{matrix.diagonal().mean():.1%}</b> of held-out excerpts get the right genre, as a mean over genres. "
        "They are held out by artist tag, or by track where there are no tags or too few artists.</p>",
        "<h2>Held-out excerpts</h2>",
        figures.triangle(legend, held_out.weights, held_out.labels),
        f"<p>{figures.key(genres)}</p>",
        "<h2>Confusion matrix</h2><p>Each row is a true genre, in percent.</p>",
        _shares(genres, genres, matrix),
        "<h2>The clusters</h2><p>Each row is a cluster's make-up by genre, in percent. Its mixture has "
        f"{', '.join(map(str, model.mixtures.sizes))} components, in that order. "
        f"The temperature is {model.temperature}.</p>",
        _shares(axes, genres, outcome.make_up / outcome.make_up.sum(axis=1, keepdims=True)),
        *_features(outcome),
    ]
    page = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(path.stem)}</title>'
    with replacing(path) as file:
        file.write("\n".join([page, f"<style>{_STYLE}</style>", *parts, "</html>"]).encode(errors="replace"))


def _features(outcome: Outcome) -> list[str]:
    chosen, searches = outcome.chosen, outcome.searches
    if chosen is None:
        return [
            "<h2>Features</h2><p>This method has no search: it learns a projection of "
            f"{len(outcome.model.front_end.features)} features "
            f"to {outcome.model.mixtures.means.shape[1]} dimensions.</p>"
        ]
    names = [f"{search.clusters} clusters, {len(search.features)} features" for search in searches]
    clustering = outcome.model.training["method"] == "clustering"
    parts = [
        f"<h2>The search</h2><p>The best (solid) and mean (dashed) {'silhouette' if clustering else 'accuracy'}.</p>",
        figures.curves([search.progress for search in searches]),
        f"<p>{figures.key(names)}</p>",
        f"<h2>Chosen features</h2><p>{', '.join(chosen.features)}</p>",
    ]
    if clustering:
        cells = ([f"<td>{s.progress[-1, 0]:.3f}</td>", f"<td>{s.accuracy:.3f}</td>"] for s in searches)
        parts += ["<h2>Clustering quality and accuracy</h2>", _table(names, ["Silhouette", "Accuracy"], cells)]
    return parts


def _shares(rows: Sequence[str], columns: Sequence[str], shares: np.ndarray) -> str:
    cell = '<td style="background:rgba(76,155,232,{:.2f})">{:.1f}</td>'
    return _table(rows, columns, ([cell.format(0.8 * share, 100 * share) for share in row] for row in shares))


def _table(rows: Sequence[str], columns: Sequence[str], cells: Iterable[list[str]]) -> str:
    head = "".join(f"<th>{escape(name)}</th>" for name in ["", *columns])
    body = "".join(f"<tr><th>{escape(name)}</th>{''.join(row)}</tr>" for name, row in zip(rows, cells, strict=True))
    return f"<table><tr>{head}</tr>{body}</table>"
