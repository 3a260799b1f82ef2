"""Fits trained_models/tempo.npz to the annotated tempi of a corpus' training clips, and to drum loops.

No electronic clip has an annotated tempo, so of those it is taught only that the tempo lies within ELECTRONIC_BPM.

python scripts/fit_tempo.py CORPUS
"""

import csv
import sys
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from sklearn.model_selection import GroupKFold

from macroviz.audio.files.decode import AudioFile
from macroviz.features.extractor import Extractor
from macroviz.features.grid import FRAME_RATE, HOP_S, RATE
from macroviz.model.network import Network, softmax
from macroviz.tracking.pulse import CANDIDATES_BPM, Pulse
from macroviz.tracking.tempo import DECIDE_EVERY_S
from macroviz.training.augment.scenes import Backdrop, repitch, stage
from macroviz.training.augment.synthetic import drum_machine
from macroviz.training.data.corpus import read_mono
from macroviz.training.fitting.networks import Adam

VERSIONS, LOOP_SETS = 8, 100
ELECTRONIC_BPM = 65, 185
HIDDEN, STEPS, BATCH, PENALTY = 32, 1500, 32, 0.02


def clues_of(samples: np.ndarray) -> np.ndarray:
    """(4, candidates, clues): after 5 s, midway, later, and at the end."""
    pulse, found = Pulse(), []
    for windows in Extractor(["rms"], step_hops=round(DECIDE_EVERY_S / HOP_S)).push(samples):
        for onsets, pace in zip(windows.onsets, windows.pace.tolist(), strict=True):
            pulse.add(onsets[:, -round(DECIDE_EVERY_S * FRAME_RATE) :] if found else onsets, pace)
            found.append(pulse.clues())
    return np.array(found)[[1, len(found) // 2, 3 * len(found) // 4, -1]]


def versions(path: Path | None, bpm: float, seed: int) -> tuple[list[np.ndarray], np.ndarray]:
    """The clues and tempi of a clip, first as it is and then at other speeds and in other places. No path: loops."""
    rng = np.random.default_rng(seed)
    if path is None:
        tempi = rng.uniform(*ELECTRONIC_BPM, VERSIONS)
        return [clues_of(drum_machine(20 * RATE, rng, tempo)) for tempo in tempi], tempi
    with AudioFile(path) as audio:
        clip = read_mono(audio, 0, 30)
    speeds, nothing = 2 ** rng.uniform(-0.2, 0.2, VERSIONS - 1), Backdrop([], [], [])
    scenes = rng.choice(["studio", "radio", "room"], len(speeds), p=[0.6, 0.2, 0.2])
    altered = (stage(repitch(clip, s), to, nothing, rng) for s, to in zip(speeds, scenes, strict=True))
    return [clues_of(samples) for samples in (clip, *altered)], bpm * np.append(1, speeds)


def fit(clues: np.ndarray, bpm: np.ndarray, chances: np.ndarray) -> Network:
    """Maximises the probability of the candidates within 4% of the truth."""
    rng = np.random.default_rng(0)
    right = np.abs(CANDIDATES_BPM / bpm[:, None] - 1) < 0.04
    right[np.isnan(bpm)] = CANDIDATES_BPM.clip(*ELECTRONIC_BPM) == CANDIDATES_BPM
    chances = chances * right.any(axis=1)
    first, second = (0.1 * rng.standard_normal(shape, np.float32) for shape in ((clues.shape[-1], HIDDEN), (HIDDEN, 1)))
    network = Network((first, second), (np.zeros(HIDDEN, np.float32), np.zeros(1, np.float32)))
    adam = Adam([first, network.biases[0], second], STEPS, rate=2e-2)
    for rows in rng.choice(len(bpm), (STEPS, BATCH), p=chances / chances.sum()):
        batch = clues[rows, rng.integers(clues.shape[1], size=BATCH)].reshape(-1, len(first))
        hidden = np.maximum(batch @ first + network.biases[0], 0)
        scores = (hidden @ second).reshape(BATCH, -1)
        error = (softmax(scores) - softmax(np.where(right[rows], scores, -np.inf))).reshape(-1, 1) / BATCH
        back = (error * second.T) * (hidden > 0)
        adam.step([batch.T @ back + PENALTY * first, back.sum(axis=0), hidden.T @ error + PENALTY * second])
    return network


def main(corpus: Path) -> None:
    with (corpus / "clips.csv").open(encoding="utf-8") as file:
        clips = [row for row in csv.DictReader(file) if row["path"].startswith("train/")]
    clips = [clip for clip in clips if clip["bpm"] or clip["genre"] == "electronic"]
    sources = [(corpus / clip["path"], float(clip["bpm"] or "nan")) for clip in clips] + [(None, 0)] * LOOP_SETS
    found = Parallel(-1)(delayed(versions)(*source, seed) for seed, source in enumerate(sources))
    clues, bpm = (np.concatenate(column) for column in zip(*found, strict=True))
    artists = np.repeat([clip["artist"] for clip in clips] + list(map(str, range(LOOP_SETS))), VERSIONS)
    is_loop = np.arange(len(bpm)) >= len(clips) * VERSIONS
    as_recorded = (np.arange(len(bpm)) % VERSIONS == 0) & ~is_loop
    chances = 1 + as_recorded - is_loop / 2

    guesses = np.zeros(len(bpm))
    for _, unseen in GroupKFold(5).split(bpm, groups=artists):
        network = fit(clues, bpm, chances * ~np.isin(artists, artists[unseen]))
        best = network(clues[unseen, 1:].reshape(-1, clues.shape[-1])).reshape(len(unseen), 3, -1).argmax(axis=2)
        guesses[unseen] = np.median(CANDIDATES_BPM[best], axis=1)
    hits = np.abs(guesses / bpm - 1) < 0.04
    kinds = {"clips": as_recorded, "altered clips": ~as_recorded & ~is_loop, "loops": is_loop}
    print(
        "Cross-validated, within 4%:",
        ", ".join(f"{kind} {hits[rows & (bpm > 0)].mean():.1%}" for kind, rows in kinds.items()),
    )

    network = fit(clues, bpm, chances)
    names = "first", "second", "first_bias", "second_bias"
    arrays = dict(zip(names, network.weights + network.biases, strict=True))
    np.savez(Path(__file__).parents[1] / "trained_models" / "tempo.npz", **arrays)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
