"""Fits trained_models/tracks.npz, the networks that find changes of track, to made-up programmes. Needs PyTorch.

    python scripts/fit_tracks.py CORPUS ALBUMS [--model FILE]... [--cache FOLDER] [--fold N]

ALBUMS has a folder of whole tracks for each artist. The models take turns, so that one pair of networks serves
the signatures of them all. With --fold, that fold's artists are left out and scored, and nothing is saved.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
from joblib import Memory
from torch import nn
from torch.nn import functional
from track_mixes import SHORTEST_WHOLE_S, Load, Plan, Source, decode, find_sources, make_plans, render, tempo_of

import macroviz
from macroviz.features.extractor import Extractor
from macroviz.features.grid import HOP_S, RATE, WINDOW_S
from macroviz.model.scorer import Model
from macroviz.tracking.boundaries import choose, possible_boundaries
from macroviz.tracking.likeness import Likeness, clues_of_trait
from macroviz.tracking.recurrent import EVIDENCE_SIZE, TrackNetworks
from macroviz.tracking.step import Step
from macroviz.tracking.track_change import TrackChange
from macroviz.tracking.track_number import TrackNumber

ROOT = Path(__file__).parents[1]
RELEASED_MODEL = ROOT / "tests" / "released" / "11bcdca" / "own-default.npz"
FORWARD_SIZE = 48
BACKWARD_SIZE = 24
STEPS = 1800
BATCH = 32
CROP_S = 224
WARM_UP_S = 12  # A crop starts with an empty memory, so its first seconds are not scored.
LEARNING_RATE = 8e-3
WEIGHT_DECAY = 0.4
DROPOUT = 0.25
NOISE = 0.25  # Standard deviations, added to each clue.
TRAIT_DROPOUT = 0.3  # The share of crops in which one trait is hidden.
WHOLE_TRACK_WEIGHT = 2.0  # Only whole tracks have the verses, solos and breaks that must not count as changes.
# The outputs: three of the forward network, then three of the backward one.
CHANGE, BLEND, AGE, NEAR, OFFSET, LENGTH = range(6)
VERDICTS = [CHANGE, BLEND, NEAR]
SCALES = np.array([1, 1, 10, 1, 5, 2], np.float32)  # From the networks' outputs to the engine's units.


@dataclass(frozen=True)
class Programme:
    """`clues` is (seconds, clues), and `changes` (changes, 2) holds when each overlap starts and ends."""

    plan: Plan
    clues: np.ndarray
    changes: np.ndarray

    @property
    def times(self) -> np.ndarray:
        return np.arange(len(self.clues)) + WINDOW_S


def clues_of(samples: np.ndarray, model: Model) -> np.ndarray:
    likeness, clues = None, []
    extractor = Extractor(model.front_end.features, step_hops=round(1 / HOP_S), backbone=model.front_end.backbone)
    for windows in extractor.push(samples):
        signatures = model.score(windows.features).signatures
        likeness = likeness or Likeness(signatures.shape[1])
        clues += [likeness.clues(windows, signatures, row) for row in range(len(signatures))]
    return np.array(clues)


def with_tempo(source: Source, load: Load) -> Source | None:
    """A whole track with its tempo, or None if it is unreadable or only a jingle."""
    try:
        samples = load(source.path)
    except macroviz.MacrovizError:
        return None
    return replace(source, bpm=tempo_of(samples)) if len(samples) > SHORTEST_WHOLE_S * RATE else None


def hear(plan: Plan, load: Load, model: Model, model_hash: str) -> tuple[np.ndarray, np.ndarray]:
    """The clues and the changes. `model_hash` stands for the model in the cache."""
    samples, changes = render(plan, load)
    return clues_of(samples, model), changes


def gather(corpus: Path, albums: Path, models: list[Model], memory: Memory) -> list[Programme]:
    load = memory.cache(decode)
    measured = memory.cache(with_tempo, ignore=["load"])
    heard = memory.cache(hear, ignore=["load", "model"])
    sources = [measured(source, load) if source.kind == "whole" else source for source in find_sources(corpus, albums)]
    plans = make_plans([source for source in sources if source])
    turns = zip(plans, cycle(models), strict=False)
    return [Programme(plan, *heard(plan, load, model, model.legend.model_hash)) for plan, model in turns]


def lessons(programme: Programme) -> tuple[np.ndarray, np.ndarray]:
    """Targets and their weights, (seconds, 6) each. Where either answer would do, the weight is 0."""
    times = programme.times
    targets, weights = np.zeros((2, len(times), len(SCALES)), np.float32)
    weights[:, VERDICTS] = WHOLE_TRACK_WEIGHT if any(s.kind == "whole" for s in programme.plan.sources) else 1

    def teach_yes(output: int, during: np.ndarray, unscored: np.ndarray, worth_s: float = 8) -> None:
        """A change counts as much as `worth_s` without one, however long it takes."""
        weights[unscored, output] = 0
        targets[during, output], weights[during, output] = 1, worth_s / max(during.sum(), 1)

    for start_s, end_s in programme.changes:
        length_s, age_s = end_s - start_s, times - (start_s + end_s) / 2
        teach_yes(
            CHANGE, (age_s >= 3 + length_s / 6) & (times <= end_s + 10), (times > start_s + 1) & (times < end_s + 18)
        )
        if length_s > 6:
            teach_yes(BLEND, (age_s > -length_s / 4) & (times < end_s + 1), (times > start_s) & (times < end_s + 5), 30)
        reach_s = 3 + length_s / 5
        teach_yes(NEAR, np.abs(age_s) <= reach_s, np.abs(age_s) < reach_s + 4)
        recent, near = (age_s >= 0) & (times <= end_s + 14), np.abs(age_s) < reach_s + 3
        targets[recent, AGE], targets[near, OFFSET], targets[near, LENGTH] = (
            age_s[recent],
            -age_s[near],
            np.log1p(length_s),
        )
        weights[recent, AGE] = weights[near, OFFSET] = weights[near, LENGTH] = 0.3
    weights[:, BLEND] *= 0.3
    return targets / SCALES, weights


class Networks(nn.Module):
    def __init__(self, clues: int) -> None:
        super().__init__()
        self.entry = nn.Linear(clues, FORWARD_SIZE)
        self.forwards = nn.LSTM(FORWARD_SIZE, FORWARD_SIZE, batch_first=True)
        self.forwards_output = nn.Linear(FORWARD_SIZE, 3 + EVIDENCE_SIZE)
        self.backwards = nn.LSTM(EVIDENCE_SIZE, BACKWARD_SIZE, batch_first=True)
        self.backwards_output = nn.Linear(BACKWARD_SIZE, 3)

    def forward(self, clues: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        """(batch, seconds, 6) from (batch, seconds, clues), of which the first `lengths` seconds are not padding."""
        entered = functional.dropout(self.entry(clues).relu(), DROPOUT, self.training)
        live = self.forwards_output(self.forwards(entered)[0])
        seconds = clues.shape[1]
        reverse = ((lengths[:, None] - 1 - torch.arange(seconds)) % seconds)[..., None]
        later = self.backwards_output(self.backwards(live[..., 3:].tanh().take_along_dim(reverse, 1))[0])
        return torch.cat([live[..., :3], later.take_along_dim(reverse, 1)], 2)

    def arrays(self, centre: np.ndarray, scale: np.ndarray) -> dict[str, np.ndarray]:
        """As `TrackNetworks.of` takes them, for clues that are not standardised."""
        found = {name: values.numpy() for name, values in self.state_dict().items()}
        entry = found["entry.weight"] / scale
        arrays = {"entry": entry, "entry_bias": found["entry.bias"] - entry @ centre}
        for way, scales in ("forwards", SCALES[:3]), ("backwards", SCALES[3:]):
            bias = found[f"{way}.bias_ih_l0"] + found[f"{way}.bias_hh_l0"]
            gates = np.column_stack([found[f"{way}.weight_ih_l0"], found[f"{way}.weight_hh_l0"], bias])
            admit, keep, candidate, show = np.split(gates, 4)
            output = np.column_stack([found[f"{way}_output.weight"], found[f"{way}_output.bias"]])
            output[:3] *= scales[:, None]
            arrays |= {f"{way}_gates": np.vstack([admit / 2, keep / 2, show / 2, candidate]), f"{way}_output": output}
        return arrays


def batches(programmes: list[Programme], centre: np.ndarray, scale: np.ndarray) -> Iterator[list[torch.Tensor]]:
    """Noisy crops: their clues, lengths, targets and weights."""
    rng = np.random.default_rng(0)
    taught = [((programme.clues - centre) / scale, *lessons(programme)) for programme in programmes]
    lengths = np.array([len(programme.clues) for programme in programmes])
    noise = NOISE * rng.standard_normal((20 * CROP_S, len(centre)), np.float32)
    for _ in range(STEPS):
        chosen = rng.choice(len(taught), BATCH, p=lengths / lengths.sum())
        clues, targets, weights = (np.zeros((BATCH, CROP_S, part.shape[1]), np.float32) for part in taught[0])
        for crop, index in enumerate(chosen):
            spare_s = max(lengths[index] - CROP_S, 0)
            first = np.clip(rng.integers(-CROP_S // 4, spare_s + CROP_S // 4), 0, spare_s)  # So the ends are seen too.
            for batch, whole in zip((clues, targets, weights), taught[index], strict=True):
                batch[crop, : lengths[index]] = whole[first : first + CROP_S]
            # Some noise differs from second to second, and some lasts.
            clues[crop] += noise[rng.integers(len(noise) - CROP_S) :][:CROP_S] + rng.choice(noise)
            if rng.random() < TRAIT_DROPOUT:
                clues[crop][:, rng.choice(clues_of_trait())] = 0
            weights[crop, : WARM_UP_S * (first > 0)] = 0
        yield [torch.from_numpy(array) for array in (clues, np.minimum(lengths[chosen], CROP_S), targets, weights)]


def fit(programmes: list[Programme]) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    every_clue = np.concatenate([programme.clues for programme in programmes])
    centre, scale = every_clue.mean(axis=0), every_clue.std(axis=0)
    networks = Networks(len(centre))
    optimiser = torch.optim.AdamW(networks.parameters(), weight_decay=WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=STEPS, pct_start=0.1)
    is_verdict = torch.from_numpy(np.isin(range(len(SCALES)), VERDICTS))
    for clues, lengths, targets, weights in batches(programmes, centre, scale):
        outputs = networks(clues, lengths)
        wrong = functional.binary_cross_entropy_with_logits(outputs, targets, reduction="none")
        off = functional.smooth_l1_loss(outputs, targets, reduction="none", beta=0.2)
        optimiser.zero_grad()
        (torch.where(is_verdict, wrong, off) * weights).sum(2).mean().backward()
        nn.utils.clip_grad_norm_(networks.parameters(), 1)
        optimiser.step()
        schedule.step()
    return networks.arrays(centre, scale)


def changes_found(programme: Programme, networks: TrackNetworks) -> dict[str, list[float]]:
    """The middles of the changes that the engine's own code finds, live and in hindsight."""
    change = TrackChange(networks)
    number = TrackNumber(1, change)
    number.start_music(0)
    always_music = SimpleNamespace(gate=np.array([[1, 0, 0]]))
    events, evidence = [], []
    for time_s, clues in zip(programme.times, programme.clues, strict=True):
        step = Step(time_s, None, always_music, 0, {}, events)
        change.judge(clues, step)
        number.step(step)
        evidence.append(step.reading["evidence"])
    times = programme.times
    possible = possible_boundaries(networks.backwards, times, np.array(evidence), times == times[-1])
    return {"live": [e.began for e in events], "hindsight": [b.time_s for b in choose(possible, [], [0, times[-1]])]}


def report(programmes: list[Programme], networks: TrackNetworks) -> None:
    """A change is found if it is placed within 5 s of its overlap."""
    totals: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.zeros(4))
    for programme in programmes:
        kinds = {source.kind for source in programme.plan.sources}
        form = f"{programme.plan.form}s of {kinds.pop() + 's' if len(kinds) == 1 else 'both'}"
        for way, times in changes_found(programme, networks).items():
            near = [[time for time in times if start - 5 <= time <= end + 5] for start, end in programme.changes]
            found = len({candidates[0] for candidates in near if candidates})
            for name in form, "all":
                totals[way, name] += found, len(programme.changes), len(times) - found, len(programme.clues) / 60
    for (way, name), (found, changes, false, minutes) in sorted(totals.items()):
        print(f"{way:10}{name:18} found {found:.0f} of {changes:.0f}; {false / minutes:.3f} false a minute")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("albums", type=Path)
    parser.add_argument(
        "--model", type=Path, action="append", help="default: the shipped one twice, then a released one"
    )
    parser.add_argument("--cache", type=Path, help="keeps decoded audio and clues; empty it after changing the clues")
    parser.add_argument("--fold", type=int)
    arguments = parser.parse_args()
    models = [macroviz.load_model(path) for path in arguments.model or [None, None, RELEASED_MODEL]]
    programmes = gather(arguments.corpus, arguments.albums, models, Memory(arguments.cache, verbose=0))
    arrays = fit([programme for programme in programmes if programme.plan.fold != arguments.fold])
    if arguments.fold is None:
        np.savez(ROOT / "trained_models" / "tracks.npz", **arrays)
    else:
        report(
            [programme for programme in programmes if programme.plan.fold == arguments.fold], TrackNetworks.of(arrays)
        )


if __name__ == "__main__":
    main()
