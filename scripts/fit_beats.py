"""Fits trained_models/beats.npz, the network that draws the beat curves. Run fit_tempo.py after it.

It learns from the training clips with annotated beats, from the club loops that are cut on a beat, and from
synthesised patterns.
"""

from pathlib import Path

import numpy as np
import torch
from beat_examples import Example, beat_examples
from joblib import Memory as Cache
from music_corpus import TRAINED_MODELS, command_line, folds_by_artist
from torch import nn
from torch.nn import functional

from macroviz.features.beat_curves import CURVE_DELAY_S, CURVE_RATE, DILATIONS, network_inputs
from macroviz.features.memory import Memory, Named

CHANNELS = 32
STEPS = 20_000
FOLDS = 3
FOLD_STEPS = 6000  # The networks that leave a fold out serve only to fit and judge the tempo, so they get less time.
BATCH = 12
EXCERPT_FRAMES = 10 * CURVE_RATE
UNJUDGED_FRAMES = CURVE_RATE  # An excerpt's first second has too little past to be judged.
LEARNING_RATE = 6e-3
WEIGHT_DECAY = 0.05
PHASE_WEIGHT = 0.4
CHANNEL_DROPOUT = 0.05
BEAT_WIDTH_S = {"clip": 0.022, "loop": 0.016, "pattern": 0.014}  # As exact as each kind's beats are known.


class BeatNetwork(nn.Module):
    """`curves_of`, for (frames, excerpts, 120). Products of shifted copies train twice as fast as Conv1d."""

    def __init__(self) -> None:
        super().__init__()
        self.input = nn.Linear(120, CHANNELS)
        self.layers = nn.ModuleList(nn.Linear(3 * CHANNELS, CHANNELS) for _ in DILATIONS)
        self.output = nn.Linear(CHANNELS, 3)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        hidden = self.input(inputs).relu()
        for dilation, layer in zip(DILATIONS, self.layers, strict=True):
            past = functional.pad(hidden, (0, 0, 0, 0, 2 * dilation, 0))
            added = layer(torch.cat((past[: len(hidden)], past[dilation:-dilation], hidden), dim=2)).relu()
            hidden = hidden + added * functional.dropout(torch.ones_like(added[:1]), CHANNEL_DROPOUT, self.training)
        return self.output(hidden)

    def arrays(self) -> Named:
        tensors = {
            "input": self.input.weight.T,
            "input_bias": self.input.bias,
            "layers": torch.stack([layer.weight.T for layer in self.layers]),
            "layer_biases": torch.stack([layer.bias for layer in self.layers]),
            "output": self.output.weight.T,
            "output_bias": self.output.bias,
        }
        return {name: np.ascontiguousarray(tensor.detach()) for name, tensor in tensors.items()}


def targets_of(example: Example) -> np.ndarray:
    """(curve frames, 4): nearness to a beat, the phase's cosine and sine, and whether the annotation reaches here."""
    beats_s = example.beats_s
    times_s = (np.arange(len(example.levels) // 2) + 1) / CURVE_RATE - CURVE_DELAY_S
    beats = np.interp(times_s, beats_s, np.arange(len(beats_s)))
    nearness = np.exp(-0.5 * ((times_s - beats_s[np.rint(beats).astype(int)]) / BEAT_WIDTH_S[example.kind]) ** 2)
    known = (times_s > beats_s[0] - 0.1) & (times_s < beats_s[-1] + 0.1)
    return np.column_stack([nearness, np.cos(2 * np.pi * beats), np.sin(2 * np.pi * beats), known]).astype(np.float32)


def band_gains(rng: np.random.Generator) -> torch.Tensor:
    """(BATCH, 120): each excerpt is scaled a little and loses a run of bands, so that no one band is relied on."""
    gains = np.exp(rng.normal(0, 0.2, (BATCH, 1))).repeat(40, axis=1)
    for row in gains:
        row[rng.integers(40) :][: rng.integers(10)] = 0
    return torch.from_numpy(np.tile(gains, 3)).bfloat16()


def fit(examples: list[Example], steps: int) -> Named:
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    examples = [example for example in examples if len(example.beats_s)]
    inputs = [torch.from_numpy(network_inputs(e.levels.astype(np.float32), Memory())).bfloat16() for e in examples]
    targets = [torch.from_numpy(targets_of(example)) for example in examples]
    network = BeatNetwork()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=steps, pct_start=0.1)
    for rows in rng.integers(len(examples), size=(steps, BATCH)):
        starts = [(row, rng.integers(len(targets[row]) - EXCERPT_FRAMES)) for row in rows]
        heard, wanted = (
            torch.stack([arrays[row][start : start + EXCERPT_FRAMES] for row, start in starts], dim=1)
            for arrays in (inputs, targets)
        )
        with torch.autocast("cpu", torch.bfloat16):
            found = network(heard * band_gains(rng))
        found, wanted = found[UNJUDGED_FRAMES:].float(), wanted[UNJUDGED_FRAMES:]
        beat_loss = functional.binary_cross_entropy_with_logits(found[..., 0], wanted[..., 0], reduction="none")
        phase_loss = (found[..., 1:] - wanted[..., 1:3]).square().mean(dim=-1)
        optimiser.zero_grad()
        ((beat_loss + PHASE_WEIGHT * phase_loss) * wanted[..., 3]).mean().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimiser.step()
        schedule.step()
    return network.arrays()


def fold_networks(corpus: Path, cache: Cache) -> tuple[list[Example], np.ndarray, list[Named]]:
    """The examples, the fold of each, and for each fold a network that never heard its artists."""
    examples = cache.cache(beat_examples)(corpus)
    folds = folds_by_artist([example.artist for example in examples], FOLDS)
    others = ([e for e, fold in zip(examples, folds, strict=True) if fold != left_out] for left_out in range(FOLDS))
    return examples, folds, [cache.cache(fit)(kept, FOLD_STEPS) for kept in others]


if __name__ == "__main__":
    arguments = command_line(__doc__)
    all_examples = Cache(arguments.cache, verbose=0).cache(beat_examples)(arguments.corpus)
    np.savez(TRAINED_MODELS / "beats.npz", **fit(all_examples, STEPS))
