"""The paper's Tables 1 to 3 on its five genres, fitted on `train` and scored on `test`.

python benchmarks/paper.py CORPUS [--seed N] [--out DIR] [--cross-validate]
"""

import argparse
import tempfile
import time
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from macroviz.model.legend import title
from macroviz.training.data.corpus import divide, find_tracks
from macroviz.training.outcome import HeldOut, Request
from macroviz.training.paper.recipe import train_paper
from macroviz.training.trainer import train
from macroviz.training.workers import Workers

GENRES = ("classical", "electronic", "jazz_blues", "metal_punk", "pop_rock")
FOLDS = 4


def print_table(rows: list[list[object]]) -> None:
    for row in rows[0], ["---"] * len(rows[0]), *rows[1:]:
        print("|", " | ".join(map(str, row)), "|")
    print()


def print_confusion(heading: str, held_out: HeldOut) -> None:
    matrix, names = held_out.matrix(), [title(genre) for genre in GENRES]
    print(f"## {heading}: {matrix.diagonal().mean():.1%}\n")
    print_table([["True genre", *names], *([n, *(100 * row).round(1)] for n, row in zip(names, matrix, strict=True))])


def cross_validate(corpus: Path, seed: int, workers: Workers) -> None:
    """The whole classification-driven search, once without each quarter of the artists of `train`."""
    tracks = [track for track in find_tracks(corpus / "train", print) if track.label in GENRES]
    accuracies = []
    folds = divide(tracks, FOLDS, seed)
    for fold in range(FOLDS):
        own, others = (list(compress(tracks, rows)) for rows in (folds != fold, folds == fold))
        [search] = train_paper(own, Request(method="classification", seed=seed), workers, others).searches
        accuracies.append(search.accuracy)
        print(f"Fold {fold + 1}: fitness {search.progress[-1, 0]:.1%}, other artists {search.accuracy:.1%}", flush=True)
    print(f"Mean on other artists: {np.mean(accuracies):.1%}")


def print_tables(corpus: Path, seed: int, out: Path, workers: Workers) -> None:
    request = Request(seed=seed, genres=GENRES, held_out=corpus / "test")
    outcomes = {}
    for method in "clustering", "classification":
        began = time.perf_counter()
        outcomes[method] = train(corpus / "train", out / f"{method}.npz", replace(request, method=method), workers)
        print(f"The {method}-driven method took {time.perf_counter() - began:.0f} s.\n", flush=True)

    print("## Table 1\n")
    searches = outcomes["clustering"].searches
    rows = [[s.clusters, len(s.features), f"{s.progress[-1, 0]:.3f}", f"{s.accuracy:.1%}"] for s in searches]
    print_table([["Clusters", "Features", "Silhouette", "Accuracy"], *rows])
    for number, (method, outcome) in enumerate(outcomes.items(), 2):
        print_confusion(f"Table {number}, {method}-driven", outcome.held_out)
        print(f"Excerpts: {outcome.counts}. Features: {', '.join(outcome.chosen.features)}.\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="keep the models and their reports here")
    parser.add_argument("--cross-validate", action="store_true", help="only the classification-driven search, on train")
    arguments = parser.parse_args()
    if arguments.cross_validate:
        cross_validate(arguments.corpus, arguments.seed, Workers())
    else:
        with tempfile.TemporaryDirectory() as scratch:
            print_tables(arguments.corpus, arguments.seed, arguments.out or Path(scratch), Workers())
