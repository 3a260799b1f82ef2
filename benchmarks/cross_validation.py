"""A scoring script's figures on `train`, cross-validated: four models, each scored on artists that it never heard.

python benchmarks/cross_validation.py CORPUS SCRIPT        (about 40 minutes on 2 cores)

SCRIPT takes `--corpus FOLDER`, runs `macroviz analyze` on its `test` split, and prints lines of `NAME VALUE floor ...`.
"""

import csv
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold
from timing import MACROVIZ

FOLDS = 4
OPTIONS = """--styles --usual pop_rock --usual classical
    --axis groovy=electronic+hip_hop --axis classical=classical --axis rough=metal_punk"""
_FIGURE = re.compile(r"(.+?) +(\S+) +floor")


def lay_out(corpus: Path, clips: list[dict[str, str]], unseen: set[str], folder: Path) -> None:
    """A corpus of links, in which the unseen artists' clips are the `test` split."""
    moved = [clip | {"path": clip["path"].replace("train", "test", clip["artist"] in unseen)} for clip in clips]
    for clip, link in zip(clips, (folder / clip["path"] for clip in moved), strict=True):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to((corpus / clip["path"]).resolve())
    with (folder / "clips.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(clips[0]))
        writer.writeheader()
        writer.writerows(moved)


def score_fold(folder: Path, script: Path) -> dict[str, float]:
    model = folder / "model.npz"
    environment = os.environ | {"XDG_CACHE_HOME": f"{folder}/cache", "PATH": f"{folder}:{os.environ['PATH']}"}
    train = [*MACROVIZ, "train", folder / "train", "--out", model, *OPTIONS.split()]
    subprocess.run(train, env=environment, check=True, capture_output=True)
    # The script runs whatever `macroviz` it finds, with no way to name a model.
    (folder / "macroviz").write_text(f'#!/bin/sh\nexec {shlex.join(MACROVIZ)} "$@" --model {shlex.quote(str(model))}\n')
    (folder / "macroviz").chmod(0o755)
    scored = subprocess.run([sys.executable, script, "--corpus", folder], env=environment, stdout=subprocess.PIPE)
    return {name: float(value) for name, value in _FIGURE.findall(scored.stdout.decode())}


def main(corpus: Path, script: Path) -> None:
    with (corpus / "clips.csv").open(encoding="utf-8") as file:
        clips = [clip for clip in csv.DictReader(file) if clip["path"].startswith("train")]
    # Whole tracks and noisy clips are strata of their own, so that every fold has some.
    strata = [c["genre"] if c["path"].startswith("train/") else c["path"].partition("/")[0] for c in clips]
    artists = np.array([clip["artist"] for clip in clips])
    figures = defaultdict(list)
    for _, rows in StratifiedGroupKFold(FOLDS).split(clips, strata, artists):
        with tempfile.TemporaryDirectory() as folder:
            lay_out(corpus, clips, set(artists[rows]), Path(folder))
            for name, value in score_fold(Path(folder), script).items():
                figures[name].append(value)
    for name, values in figures.items():
        print(f"{name:56}{np.mean(values):7.2f}   folds: {' '.join(f'{value:.1f}' for value in values)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
