"""Fits trained_models/tempo.npz, the network that votes on the tempo, and cross-validates the tempo and the beats.

It learns from beat curves of artists that the beat network never heard, as users' music will be.
"""

from collections.abc import Iterator

import numpy as np
import torch
from beat_examples import ANNOTATION_LAG_S, Example
from fit_beats import fold_networks
from joblib import Memory as Cache
from music_corpus import TRAINED_MODELS, command_line
from torch import nn

from macroviz.features.beat_curves import CURVE_FRAMES, CURVE_RATE, curves_of
from macroviz.features.grid import HOP_S, HOPS_PER_STEP, HOPS_PER_WINDOW
from macroviz.features.memory import Memory, Named
from macroviz.tracking.beats import BeatGrid, NextBeat
from macroviz.tracking.pulse import CANDIDATES_BPM, Pulse
from macroviz.tracking.tempo import Tempo

HIDDEN = 32
STEPS = 4000
BATCH = 48
LEARNING_RATE = 1e-2
WEIGHT_DECAY = 0.1
MOMENTS = 4  # Of each example.
UNALTERED_WEIGHT = 3  # A changed speed does not change the octave, though listeners might have.
BEAT_TOLERANCE_S = 0.07


def window_of(curves: np.ndarray, time_s: float) -> np.ndarray:
    """(CURVE_FRAMES, 6) that end at `time_s`, as the engine would give them."""
    heard = curves[: round(time_s * CURVE_RATE)][-CURVE_FRAMES:]
    return np.concatenate((np.zeros((CURVE_FRAMES - len(heard), heard.shape[1]), np.float32), heard))


def clues_of(curves: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(MOMENTS, candidates, clues), from one moment in each equal part of the curves after the first window."""
    edges_s = np.linspace(HOPS_PER_WINDOW * HOP_S, len(curves) / CURVE_RATE, MOMENTS + 1)
    times_s = rng.uniform(edges_s[:-1], edges_s[1:])
    return np.array([Pulse(window_of(curves, time_s)).clues() for time_s in times_s], np.float16)


def fit(clues: np.ndarray, examples: list[Example], included: np.ndarray) -> Named:
    """Maximises the probability of the candidates within each included example's range."""
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    low, high = np.array([example.bpm_range for example in examples]).T[:, :, None]
    right = CANDIDATES_BPM.clip(low, high) == CANDIDATES_BPM
    chances = np.array([1 if example.is_altered else UNALTERED_WEIGHT for example in examples])
    chances = chances * included * right.any(axis=1)
    hidden, output = nn.Linear(clues.shape[-1], HIDDEN), nn.Linear(HIDDEN, 1, bias=False)
    optimiser = torch.optim.AdamW([*hidden.parameters(), output.weight], weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=STEPS)
    for rows in rng.choice(len(examples), (STEPS, BATCH), p=chances / chances.sum()):
        batch = torch.from_numpy(clues[rows, rng.integers(MOMENTS, size=BATCH)]).float()
        scores = output(hidden(batch).relu())[:, :, 0].log_softmax(dim=1)
        optimiser.zero_grad()
        (-scores.masked_fill(torch.from_numpy(~right[rows]), -torch.inf).logsumexp(dim=1).mean()).backward()
        optimiser.step()
        schedule.step()
    tensors = {"hidden": hidden.weight.T, "hidden_bias": hidden.bias, "output": output.weight[0]}
    return {name: np.ascontiguousarray(tensor.detach()) for name, tensor in tensors.items()}


def readings(curves: np.ndarray, network: Named) -> Iterator[tuple[float, float, float]]:
    """The time, the tempo and the next beat at every hop, from the engine's own trackers."""
    tempo = Tempo(None, network)
    grid = BeatGrid(tempo)
    next_beat = NextBeat(grid)
    for hop in range(HOPS_PER_WINDOW, int(len(curves) / CURVE_RATE / HOP_S)):
        time_s = round(hop * HOP_S, 1)
        if hop % HOPS_PER_STEP == 0:
            window = window_of(curves, time_s)
            tempo.hear(time_s, window)
            grid.hear(time_s, window)
        yield time_s, tempo.bpm, next_beat.after(time_s)


def figures(example: Example, curves: np.ndarray, network: Named) -> tuple[float, float]:
    """Whether the median tempo from 12 s on is right, and the F-measure of the beats foretold from 5 s on."""
    times_s, bpm, next_beats_s = np.array(list(readings(curves, network))).T
    shown = bpm[(times_s >= 12) & ~np.isnan(bpm)]
    is_right = len(shown) and example.bpm_range[0] <= np.median(shown) <= example.bpm_range[1]
    found_s = next_beats_s[(next_beats_s - times_s <= HOP_S + 1e-4) & (next_beats_s >= 5)]
    true_s = example.beats_s + (ANNOTATION_LAG_S if example.kind == "clip" else 0)
    true_s = true_s[(true_s >= 5) & (true_s <= times_s[-1] + HOP_S)]
    hits = (np.abs(true_s[:, None] - found_s) <= BEAT_TOLERANCE_S).any(axis=1).sum()
    return is_right, 2 * hits / (len(true_s) + len(found_s)) if len(true_s) else np.nan


def main() -> None:
    arguments = command_line(__doc__)
    examples, folds, beat_networks = fold_networks(arguments.corpus, Cache(arguments.cache, verbose=0))
    rng = np.random.default_rng(0)
    curves = [
        curves_of(example.levels.astype(np.float32), Memory(), beat_networks[fold])
        for example, fold in zip(examples, folds, strict=True)
    ]
    clues = np.array([clues_of(one, rng) for one in curves])
    networks = [fit(clues, examples, folds != fold) for fold in range(len(beat_networks))]
    for kind in "clip", "loop", "pattern":
        rows = [row for row, example in enumerate(examples) if example.kind == kind and not example.is_altered]
        tempo, beats = np.nanmean([figures(examples[row], curves[row], networks[folds[row]]) for row in rows], axis=0)
        print(f"Cross-validated on {len(rows)} {kind}s: tempo {tempo:.1%}, beats {beats:.1%}")
    np.savez(TRAINED_MODELS / "tempo.npz", **fit(clues, examples, folds >= 0))


if __name__ == "__main__":
    main()
