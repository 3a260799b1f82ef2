"""Fits trained_models/key.npz, the profiles of the major and the minor mode, and cross-validates the key."""

from pathlib import Path

import numpy as np
import torch
from joblib import Memory as Cache
from music_corpus import TRAINED_MODELS, Clip, command_line, decode, folds_by_artist, training_clips

from macroviz.features.extractor import Extractor
from macroviz.features.grid import HOP_S, WINDOW_S
from macroviz.features.memory import Named
from macroviz.features.pitch import OCTAVES
from macroviz.tracking.key import DECIDE_EVERY_S, FROM_TONIC, Key, note_profiles, tuning_of
from macroviz.tracking.key_names import KEYS

FOLDS = 5
PENALTY = 0.08
OCTAVE_REACH = 1.0  # Profiles this many octaves apart are expected to be alike.
# Some annotations are disputable. This power bounds what one clip can cost (Zhang and Sabuncu, 2018).
TOLERANCE = 0.3
RUNS = 3  # Each clip also gives this many shorter runs, as the key must be named before a clip ends.


def pitches_of(corpus: Path, clips: list[Clip]) -> list[np.ndarray]:
    """For each clip, (decisions, PITCH_BINS)."""
    extractors = (Extractor(["rms"], step_hops=round(DECIDE_EVERY_S / HOP_S)) for _ in clips)
    parts = (extractor.push(decode(corpus, clip)) for extractor, clip in zip(extractors, clips, strict=True))
    return [np.array([details.pitches for windows in part for details in windows.details]) for part in parts]


def fit(pitches: list[np.ndarray], keys: np.ndarray) -> Named:
    """A logistic regression over the 24 keys, whose weights are shared by all tonics."""
    means = [np.array([run.mean(axis=0) for run in (rows, *np.array_split(rows, RUNS))]) for rows in pitches]
    profiles = np.concatenate([note_profiles(rows, tuning_of(rows[0])) for rows in means])
    by_tonic = torch.tensor(profiles[:, :, FROM_TONIC])  # (runs, octaves, tonics, notes)
    truth = torch.tensor(keys.repeat(1 + RUNS))[:, None]
    apart = torch.arange(OCTAVES)[:, None] - torch.arange(OCTAVES)
    smoothing = torch.linalg.cholesky(torch.exp(-0.5 * (apart / OCTAVE_REACH) ** 2))
    free, biases = torch.zeros(2, OCTAVES, 12, requires_grad=True), torch.zeros(2, 1, requires_grad=True)
    optimiser = torch.optim.LBFGS([free, biases], max_iter=50, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        scores = torch.einsum("rotn,mon->rmt", by_tonic, smoothing @ free) + biases
        log_chances = scores.flatten(1).log_softmax(dim=1).gather(1, truth)
        total = PENALTY * free.square().sum() - torch.exp(TOLERANCE * log_chances).mean() / TOLERANCE
        total.backward()
        return total

    optimiser.step(loss)
    return {"profiles": (smoothing @ free).detach().numpy().reshape(2, -1), "biases": biases.detach().numpy()}


def credit(truth: int, guess: int) -> float:
    """MIREX's weights: 1 for the key, 0.5 a fifth away, 0.3 for the relative key and 0.2 for the parallel one."""
    if guess < 0:
        return 0
    step = (guess - truth) % 12
    if truth // 12 == guess // 12:
        return {0: 1, 5: 0.5, 7: 0.5}.get(step, 0)
    return {9 if truth < 12 else 3: 0.3, 0: 0.2}.get(step, 0)


def keys_shown(pitches: np.ndarray, modes: Named) -> list[int]:
    """At each decision, by the engine's own tracker."""
    tracker, shown = Key(modes), []
    for decision, row in enumerate(pitches):
        tracker.hear(WINDOW_S + decision * DECIDE_EVERY_S, row)
        shown.append(tracker.key)
    return shown


def main() -> None:
    arguments = command_line(__doc__)
    clips = [clip for clip in training_clips(arguments.corpus) if clip["key"]]
    pitches = Cache(arguments.cache, verbose=0).cache(pitches_of)(arguments.corpus, clips)
    keys = np.array([KEYS.index(clip["key"]) for clip in clips])
    folds = folds_by_artist([clip["artist"] for clip in clips], FOLDS)
    credits = []
    for fold in range(FOLDS):
        modes = fit([pitches[row] for row in np.flatnonzero(folds != fold)], keys[folds != fold])
        credits += [credit(keys[row], keys_shown(pitches[row], modes)[-1]) for row in np.flatnonzero(folds == fold)]
    print(f"Cross-validated on {len(clips)} clips, at their ends, with MIREX's weights: {np.mean(credits):.1%}")
    np.savez(TRAINED_MODELS / "key.npz", **fit(pitches, keys))


if __name__ == "__main__":
    main()
