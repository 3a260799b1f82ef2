"""A trained model and its report with chosen mistakes, without the training."""

from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from macroviz.model.file import load_model, save_model
from macroviz.training.report.page import write_report

# The rows of the confusion matrix, as counts of 20 excerpts: the second and third are taken for each other.
MISTAKES = [[20, 0, 0], [1, 12, 7], [0, 5, 15]]
GENRES = ("Downtempo", "House", "<b>Techno")


def held_out(counts, landmarks):
    labels, predicted = np.indices(np.shape(counts)).reshape(2, -1).repeat(np.ravel(counts), axis=1)
    return SimpleNamespace(labels=labels, predicted=predicted, weights=np.array(landmarks)[labels])


def save_trained(path):
    """A released model of three genres, renamed. Each axis has the name of a genre."""
    model = load_model(Path(__file__).parent / "released/11bcdca/own-default.npz")
    counts = {"genres": dict(zip(GENRES, ([30, 25], [12, 9], [40, 2]), strict=True))}
    legend = replace(model.legend, genres=GENRES, axes=GENRES)
    save_model(replace(model, legend=legend, training=model.training | {"labels": counts}), path)
    model = load_model(path)
    outcome = SimpleNamespace(model=model, held_out=held_out(MISTAKES, legend.landmarks), held_out_styles=None)
    outcome.make_up, outcome.counts, outcome.searches = np.eye(3), {"held out": 60}, []
    write_report(outcome, path.with_suffix(".html"))
    return path


def page(path):
    """The tags, the text and the addresses of a page."""
    tags, texts, links = [], [], []
    parser = HTMLParser()
    parser.handle_data = texts.append
    parser.handle_starttag = lambda tag, pairs: (tags.append(tag), links.extend({"src", "href"} & dict(pairs).keys()))
    parser.feed(path.read_text(encoding="utf-8"))
    return tags, " ".join(texts), links
