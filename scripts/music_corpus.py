"""What the scripts that fit the beat, tempo, key and energy share: a corpus' training clips, and folds by artist."""

import argparse
import csv
from pathlib import Path

import numpy as np
from sklearn.model_selection import GroupKFold

from macroviz.audio.files.decode import AudioFile
from macroviz.training.data.corpus import read_mono

CLIP_S = 30
TRAINED_MODELS = Path(__file__).parents[1] / "trained_models"

Clip = dict[str, str]  # A row of clips.csv.


def command_line(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a corpus folder, with clips.csv and train/")
    parser.add_argument("--cache", type=Path, help="keep slow steps here; empty it when the features change")
    return parser.parse_args()


def training_clips(corpus: Path) -> list[Clip]:
    """The music in train/."""
    with (corpus / "clips.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return [row for row in rows if row["path"].startswith("train/") and row["genre"] not in ("speech", "noise")]


def decode(corpus: Path, clip: Clip) -> np.ndarray:
    with AudioFile(corpus / clip["path"]) as audio:
        return read_mono(audio, 0, CLIP_S)


def folds_by_artist(artists: list[str], count: int) -> np.ndarray:
    """Each item's fold, from 0 to `count` - 1. No artist is in two."""
    folds = np.zeros(len(artists), int)
    for fold, (_, members) in enumerate(GroupKFold(count).split(artists, groups=artists)):
        folds[members] = fold
    return folds
