"""Fits the weights in macroviz/tracking/tempo.py to the annotated tempi of a corpus' training clips.

python scripts/fit_tempo.py ../shared/corpus
"""

import csv
import sys
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp
from sklearn.model_selection import GroupKFold

from macroviz.audio.decode import AudioFile
from macroviz.features.extractor import Extractor
from macroviz.features.grid import HOPS_PER_STEP, RATE
from macroviz.tracking.tempo import CANDIDATES_BPM, Tempo, clues
from macroviz.training.corpus import read_mono
from macroviz.training.synthetic import drum_machine

PENALTY = 5e-3
DRUM_LOOPS = 40


def clues_of(samples: np.ndarray) -> np.ndarray:
    """(3, clues, candidates), early, midway and at the end."""
    tempo, found = Tempo(None), []
    for windows in Extractor(["rms"], step_hops=HOPS_PER_STEP).push(samples):
        for periodicity, pace in zip(windows.periodicity, windows.pace, strict=True):
            tempo.step(periodicity, pace)
            found.append(clues(tempo.periodicity, tempo.pace))
    return np.array(found)[[len(found) // 3, 2 * len(found) // 3, -1]]


def fit(evidence: np.ndarray, bpm: np.ndarray) -> np.ndarray:
    """Maximises the probability of the candidates within 4% of the truth."""
    right = (np.abs(CANDIDATES_BPM / bpm[:, None] - 1) < 0.04)[:, None]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = weights @ evidence
        true_scores = np.where(right, scores, -np.inf)
        total, true_total = (logsumexp(values, axis=2, keepdims=True) for values in (scores, true_scores))
        slope = np.einsum("ctb,ctfb->f", np.exp(scores - total) - np.exp(true_scores - true_total), evidence)
        return (total - true_total).mean() + PENALTY * weights @ weights / 2, slope / total.size + PENALTY * weights

    return minimize(loss, np.zeros(evidence.shape[2]), jac=True, method="L-BFGS-B").x


def main(corpus: Path) -> None:
    with (corpus / "clips.csv").open(encoding="utf-8") as file:
        clips = [row for row in csv.DictReader(file) if row["path"].startswith("train/") and row["bpm"]]
    found = []
    for clip in clips:
        with AudioFile(corpus / clip["path"]) as audio:
            found.append(clues_of(read_mono(audio, 0, 30)))
    rng = np.random.default_rng(0)
    loops = np.linspace(68, 180, DRUM_LOOPS)
    evidence = np.array(found + [clues_of(drum_machine(15 * RATE, rng, bpm)) for bpm in loops])
    bpm = np.concatenate([[float(clip["bpm"]) for clip in clips], loops])
    guesses = np.zeros(len(bpm))
    for train, test in GroupKFold(5).split(bpm, groups=[clip["artist"] for clip in clips] + list(map(str, loops))):
        guesses[test] = np.median(CANDIDATES_BPM[(fit(evidence[train], bpm[train]) @ evidence[test]).argmax(2)], axis=1)
    hits = np.abs(guesses / bpm - 1) < 0.04
    print(f"Cross-validated, within 4%: clips {hits[: len(clips)].mean():.1%}, loops {hits[len(clips) :].mean():.1%}")
    print(fit(evidence, bpm).round(2).tolist())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
