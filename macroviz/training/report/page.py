"""One self-contained HTML page about a trained model."""

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from macroviz.files import replacing
from macroviz.model.axis_names import axis_titles
from macroviz.model.scorer import Model
from macroviz.training.report import figures
from macroviz.training.report.advice import advice
from macroviz.training.report.results import Results, Scorecard

if TYPE_CHECKING:
    from macroviz.training.outcome import Outcome

_MOST_LEVEL_LETTERS = 56  # Column headings that have more in all are turned on end.
_STYLE = """
body { background: #14161c; color: #e6e8ee; font: 15px/1.5 system-ui, sans-serif; max-width: 760px; margin: 2em auto;
       padding: 0 1em; overflow-wrap: break-word }
.table { overflow-x: auto } table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .3em .6em; text-align: center; min-width: 1.8em } th { font-weight: normal; vertical-align: bottom }
th:first-child { text-align: left; white-space: nowrap }
.turned { writing-mode: vertical-rl; transform: rotate(180deg); white-space: nowrap; margin: auto }
h2 { margin-top: 1.8em } span { display: inline-block; margin-right: 1em }
svg { width: 100% } text { fill: #e6e8ee; font-size: 14px }
.mark { paint-order: stroke; stroke: #14161c; stroke-width: 4; stroke-linejoin: round }
"""


def write_report(outcome: "Outcome", path: Path) -> None:
    write_page(outcome.model, Results.of(outcome), path)


def write_page(model: Model, results: Results, path: Path) -> None:
    legend, training, genres, styles = model.legend, model.training, results.genres, results.styles
    axes = axis_titles(legend)
    counts = ", ".join(f"{name} {count:,}" for name, count in results.counts.items())
    of_styles = f", and <b>{styles.recalls.mean():.1%}</b> of those with a style the right style" if styles else ""
    parts = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(path.stem)}</title>',
        '<meta name="viewport" content="width=device-width">',
        f"<style>{_STYLE}</style>",
        results.html_tag(),
        f"<h1>{escape(path.stem)}</h1>",
        f"<p><b>{genres.recalls.mean():.1%}</b> of held-out excerpts get the right genre, as a mean over genres"
        f"{of_styles}. They are held out by artist tag, or by track where there are no tags or too few artists.</p>",
        f"<ul>{''.join(f'<li>{escape(line)}</li>' for line in advice(results))}</ul>",
        *_scorecard("genre", genres, axes, legend.landmarks),
        *(_scorecard("style", styles, axes, legend.style_landmarks) if styles else ()),
        "<h2>The clusters</h2><p>Each row is a cluster's make-up by genre, in percent. Its mixture has "
        f"{', '.join(map(str, model.mixtures.sizes))} components, in that order. "
        f"The temperature is {model.temperature}.</p>",
        _shares(axes, genres.titles, results.make_up),
        *_features(model, results),
        f"<p>Model {legend.model_hash}, by the {escape(str(training['method']))} method with seed "
        f"{int(training['seed'])}, from {int(training['tracks'])} tracks. "
        f"Excerpts of 3 s, which may overlap within a set: {escape(counts)}.</p></html>",
    ]
    with replacing(path) as file:
        file.write("\n".join(parts).encode(errors="replace"))


def _scorecard(kind: str, card: Scorecard, axes: Sequence[str], landmarks: Sequence[Sequence[float]]) -> list[str]:
    return [
        f"<h2>Held-out excerpts by {kind}</h2>",
        figures.triangle(axes, card, np.array(landmarks)),
        f"<p>{figures.key(card.titles)}</p>",
        f"<h2>Confusion matrix of the {kind}s</h2><p>Each row is a true {kind}, and shows what its excerpts were taken "
        "for, in percent. The diagonal is its recall.</p>",
        _shares(card.titles, card.titles, card.shares),
    ]


def _features(model: Model, results: Results) -> list[str]:
    if not (searches := results.searches):
        return [
            "<h2>Features</h2><p>This method has no search: it learns a projection of the model's features "
            f"to {model.mixtures.means.shape[1]} dimensions.</p>"
        ]
    names = [f"{search.clusters} clusters, {len(search.features)} features" for search in searches]
    clustering = model.training["method"] == "clustering"
    parts = [
        f"<h2>The search</h2><p>The best (solid) and mean (dashed) {'silhouette' if clustering else 'accuracy'}.</p>",
        figures.curves([np.array(search.progress) for search in searches]),
        f"<p>{figures.key(names)}</p>",
        f"<h2>Chosen features</h2><p>{escape(', '.join(model.training['chosen_features']))}</p>",
    ]
    if clustering:
        cells = ([f"<td>{s.progress[-1][0]:.3f}</td>", f"<td>{s.accuracy:.3f}</td>"] for s in searches)
        parts += ["<h2>Clustering quality and accuracy</h2>", _table(names, ["Silhouette", "Accuracy"], cells)]
    return parts


def _shares(rows: Sequence[str], columns: Sequence[str], shares: Sequence[Sequence[float]]) -> str:
    def cell(share: float) -> str:
        return f'<td style="background:rgba(76,155,232,{0.8 * share:.2f})">{round(100 * share) or "·"}</td>'

    return _table(rows, columns, ([cell(share) for share in row] for row in shares))


def _table(rows: Sequence[str], columns: Sequence[str], cells: Iterable[list[str]]) -> str:
    heading = '<div class="turned">{}</div>' if sum(map(len, columns)) > _MOST_LEVEL_LETTERS else "{}"
    head = "".join(f"<th>{heading.format(escape(name))}</th>" for name in ["", *columns])
    body = "".join(f"<tr><th>{escape(name)}</th>{''.join(row)}</tr>" for name, row in zip(rows, cells, strict=True))
    return f'<div class="table"><table><tr>{head}</tr>{body}</table></div>'
