"""What a model says of a genre that it never heard: each is left out of training in turn.

python benchmarks/doubt.py CORPUS        (about 12 minutes on 2 cores)
"""

import sys
from pathlib import Path

import numpy as np

import macroviz
from macroviz.training.data.corpus import NOT_MUSIC, find_tracks, genres_of
from macroviz.training.data.examples import gather_examples
from macroviz.training.fitting.default_recipe import fit_default
from macroviz.training.outcome import Request
from macroviz.training.workers import Workers

FIRM = 0.8
MOST_CLIPS = 30  # Of each genre in `test`.


def main(corpus: Path) -> None:
    workers, front_end = Workers(), macroviz.load_model().front_end
    tracks = find_tracks(corpus / "train", print, styles=True)
    tracks, examples = gather_examples(tracks, front_end.features, front_end.backbone, 0, workers)
    unheard = find_tracks(corpus / "test", print)
    print("| Left out | Unsure, % of the time | Named firmly, % | Mostly taken for |\n|---|---|---|---|")
    figures = []
    for genre in genres_of(tracks):
        kept = np.array([track.label not in (genre, *NOT_MUSIC) for track in tracks])
        rest = examples.select(kept[examples.track])
        rest.track[:] = (kept.cumsum() - 1)[rest.track]
        model = fit_default(np.array(tracks)[kept].tolist(), rest, front_end, Request(), workers).model
        clips = [track.path for track in unheard if track.label == genre]
        tables = [macroviz.analyze(path, model=model) for path in clips[:: -(-len(clips) // MOST_CLIPS)]]
        named, confidence = (np.concatenate([table[name] for table in tables]) for name in ("genre", "confidence"))
        figures.append((100 * np.mean(named == ""), 100 * np.mean(confidence >= FIRM)))
        names, counts = np.unique(named[named != ""], return_counts=True)
        print(f"| {genre} | {figures[-1][0]:.0f} | {figures[-1][1]:.0f} | {names[counts.argmax()]} |", flush=True)
    print("| Mean | {:.0f} | {:.0f} | |".format(*np.mean(figures, axis=0)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
