"""The paper's Tables 1 to 3 on its five genres, fitted on `train` and scored on `test`, beside the default recipe.

python benchmarks/paper.py ../shared/corpus [--seed N] [--out DIR]        (about 12 minutes on 2 cores)
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from macroviz.model.legend import title
from macroviz.training.outcome import Outcome, Request
from macroviz.training.trainer import train
from macroviz.training.workshop import Workshop

GENRES = ("classical", "electronic", "jazz_blues", "metal_punk", "pop_rock")


def print_table(rows: list[list[object]]) -> None:
    for row in rows[0], ["---"] * len(rows[0]), *rows[1:]:
        print("|", " | ".join(map(str, row)), "|")
    print()


def print_confusion(heading: str, outcome: Outcome) -> None:
    matrix, names = outcome.held_out.matrix(), [title(genre) for genre in GENRES]
    print(f"## {heading}: {matrix.diagonal().mean():.1%}\n")
    print_table([["True genre", *names], *([n, *(100 * row).round(1)] for n, row in zip(names, matrix, strict=True))])
    print(f"Excerpts: {outcome.counts}. Axes: {', '.join(outcome.model.legend.axes)}.")
    if outcome.chosen:
        print(f"{len(outcome.chosen.features)} features: {', '.join(outcome.chosen.features)}\n", flush=True)


def main(corpus: Path, seed: int, out: Path) -> None:
    request = Request(seed=seed, genres=GENRES, held_out=corpus / "test")
    outcomes = {}
    for method in "clustering", "classification":
        began = time.perf_counter()
        outcomes[method] = train(corpus / "train", out / f"{method}.npz", replace(request, method=method), Workshop())
        print(f"The {method}-driven method took {time.perf_counter() - began:.0f} s.\n", flush=True)

    print("## Table 1\n")
    searches = outcomes["clustering"].searches
    rows = [[s.clusters, len(s.features), f"{s.progress[-1, 0]:.3f}", f"{s.accuracy:.1%}"] for s in searches]
    print_table([["Clusters", "Features", "Silhouette", "Accuracy"], *rows])
    print_confusion("Table 2, clustering-driven", outcomes["clustering"])
    print_confusion("Table 3, classification-driven", outcomes["classification"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="keep the models and their reports here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments.corpus, arguments.seed, arguments.out or Path(scratch))
