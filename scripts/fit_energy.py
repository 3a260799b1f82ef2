"""Fits trained_models/energy.npz, a linear scale on the named features, and cross-validates it.

The scale learns listeners' ratings of arousal. As hardly any rated clip is club music, it is also taught that a
breakdown lies below its track, that downtempo lies below dance music and hard dance above it, that a bare drum
machine lies near the middle, and that a room or a station's processor changes nothing.
"""

from functools import cache
from pathlib import Path

import numpy as np
import torch
from drum_patterns import drum_pattern
from joblib import Memory as Cache
from music_corpus import TRAINED_MODELS, Clip, command_line, decode, folds_by_artist, training_clips
from scipy.special import logit
from sklearn.metrics import roc_auc_score
from torch.nn import functional

from macroviz.features.extractor import Extractor
from macroviz.features.grid import RATE
from macroviz.features.groups import group_features
from macroviz.features.memory import Named
from macroviz.model.network import LIMIT, standardise
from macroviz.tracking.energy import energy_of
from macroviz.training.augment import effects

FEATURES = group_features("timbre", "dynamics", "tonal", "repetition")
FOLDS = 5
EXCERPT_S = 9
STYLE_RANKS = {"downtempo": 0, "house": 1, "breaks": 1, "techno": 1, "trance": 1, "drum_and_bass": 1, "hard_dance": 2}
REACH = 2.5  # Standard deviations. A feature further out says no more, which keeps odd sounds within the scale.
PENALTY = 0.2
ORDER_WEIGHT = 0.2
BREAKDOWN_MARGIN = 2.5  # In log-odds of high arousal, as are the errors that the weights below apply to.
SAMENESS_WEIGHT = 0.02
STEADINESS_WEIGHT = 0.02
PATTERNS = 100
PATTERN_WEIGHT = 0.03
PATTERN_BPM = 110  # A pattern at this tempo has even odds, and each doubling adds ODDS_PER_OCTAVE.
ODDS_PER_OCTAVE = 3.0
ANCHORS = {5: 1.3, 95: 8.5}  # The energy of these percentiles of the training windows.


def features_of(samples: np.ndarray) -> np.ndarray:
    """(windows, FEATURES), one every second."""
    return np.concatenate([windows.features for windows in Extractor(FEATURES, step_hops=10).push(samples)])


def measure(corpus: Path, clips: list[Clip]) -> tuple[list[np.ndarray], np.ndarray]:
    """Each clip's windows, and (clips, 3, FEATURES): the means of an excerpt as it is, elsewhere and as a breakdown."""
    rng = np.random.default_rng(0)
    windows, versions = [], []
    for clip in clips:
        samples = decode(corpus, clip)
        windows.append(features_of(np.resize(samples, max(len(samples), EXCERPT_S * RATE))))
        excerpt = np.resize(samples, EXCERPT_S * RATE)
        if rng.random() < 0.5:
            elsewhere = effects.microphone(effects.room(excerpt, rng), rng)
        else:
            elsewhere = effects.broadcast(excerpt, rng)
        breakdown = effects.without_drums(excerpt, rng) if rng.random() < 0.5 else effects.dj_mixer(excerpt, rng)
        altered = [features_of(version).mean(axis=0) for version in (elsewhere, breakdown)]
        versions.append([windows[-1][: EXCERPT_S - 2].mean(axis=0), *altered])
    return windows, np.array(versions)


def chords(length: int, rng: np.random.Generator) -> np.ndarray:
    """Triads of pure partials, which change one to eight times and may die away."""
    seconds = np.arange(length // rng.integers(1, 9) + 1) / RATE
    harmonics = np.arange(1, rng.integers(2, 6))
    fade = np.exp(-seconds * rng.uniform(0, 3))
    played = []
    for root in rng.integers(-30, -6, length // len(seconds) + 1):
        notes_hz = 440 * 2 ** ((root + np.array([0, 12, 12 + rng.integers(3, 5), 19])) / 12)
        played.append(
            fade
            * (np.sin(2 * np.pi * np.outer(seconds, notes_hz)[:, :, None] * harmonics) @ (1 / harmonics)).sum(axis=1)
        )
    return np.concatenate(played)[:length]


@cache
def patterns() -> tuple[np.ndarray, torch.Tensor]:
    """(PATTERNS, FEATURES) of synthesised patterns, far cleaner than any recording, and the odds they should get."""
    rng = np.random.default_rng(0)
    sounds, bpm = zip(*(drum_pattern(4 * RATE, rng) for _ in range(PATTERNS)), strict=True)
    odds = ODDS_PER_OCTAVE * np.log2(np.array(bpm, np.float32) / PATTERN_BPM)
    sounds = [effects.mix(sound, chords(len(sound), rng), rng.uniform(0, 25)) for sound in sounds]
    return np.array([features_of(sound)[-1] for sound in sounds]), torch.tensor(odds)


def fit(clips: list[Clip], windows: list[np.ndarray], versions: np.ndarray) -> Named:
    every = np.concatenate(windows)
    centre, scale = every.mean(axis=0), every.std(axis=0) * REACH / LIMIT
    standard = [standardise(rows, centre, scale) for rows in windows]
    means = torch.tensor(np.array([rows.mean(axis=0) for rows in standard]))
    jitter = torch.tensor(np.array([rows[3] - rows[0] for rows in standard]))
    plain, elsewhere, breakdown = torch.tensor(standardise(versions, centre, scale)).unbind(dim=1)
    is_rated = torch.tensor([bool(clip["arousal"]) for clip in clips])
    is_high = torch.tensor([float(clip["arousal"] == "high") for clip in clips if clip["arousal"]])
    ranks = torch.tensor([STYLE_RANKS.get(clip["style"], torch.nan) for clip in clips])
    higher, lower = torch.nonzero(ranks[:, None] > ranks).T
    taken_out = (plain - breakdown)[ranks > 0]
    bare, bare_odds = torch.tensor(standardise(patterns()[0], centre, scale)), patterns()[1]

    weights, bias = torch.zeros(len(FEATURES), requires_grad=True), torch.zeros(1, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights, bias], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        odds = means @ weights + bias
        disorder = functional.softplus(odds[lower] - odds[higher]).mean()
        disorder += functional.softplus(BREAKDOWN_MARGIN - taken_out @ weights).mean()
        total = functional.binary_cross_entropy_with_logits(odds[is_rated], is_high) + ORDER_WEIGHT * disorder
        total += PATTERN_WEIGHT * (bare @ weights + bias - bare_odds).square().mean()
        total += SAMENESS_WEIGHT * ((plain - elsewhere) @ weights).square().mean()
        total += STEADINESS_WEIGHT * (jitter @ weights).square().mean() + PENALTY * weights.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    fitted = weights.detach().numpy()
    percentiles = np.percentile(np.concatenate(standard) @ fitted, list(ANCHORS))
    slope, offset = np.polyfit(percentiles, logit(np.array(list(ANCHORS.values())) / 10), 1).astype(np.float32)
    return {"features": np.array(FEATURES), "centre": centre, "scale": scale, "weights": slope * fitted, "bias": offset}


def cross_validate(clips: list[Clip], windows: list[np.ndarray], versions: np.ndarray) -> None:
    folds = folds_by_artist([clip["artist"] for clip in clips], FOLDS)
    energy, altered = np.zeros(len(clips)), np.zeros(versions.shape[:2])
    for fold in range(FOLDS):
        kept = np.flatnonzero(folds != fold)
        scale = fit([clips[row] for row in kept], [windows[row] for row in kept], versions[kept])
        for row in np.flatnonzero(folds == fold):
            energy[row], altered[row] = energy_of(windows[row], scale).mean(), energy_of(versions[row], scale)
    arousal, styles = (np.array([clip[column] for clip in clips]) for column in ("arousal", "style"))
    print(f"Cross-validated AUC: {roc_auc_score(arousal[arousal != ''] == 'high', energy[arousal != '']):.1%}")
    print(f"A room or a processor moves it by {np.abs(altered[:, 1] - altered[:, 0]).mean():.1f}")
    fall = (altered[:, 0] - altered[:, 2])[(styles != "") & (styles != "downtempo")]
    print(f"A breakdown is lower in {np.mean(fall > 0):.0%} of dance loops, by a median of {np.median(fall):.1f}")
    labels = np.array([clip["style"] or clip["genre"] for clip in clips])
    for label in np.unique(labels):
        print(label, "10th, 50th and 90th percentiles:", np.percentile(energy[labels == label], [10, 50, 90]).round(1))


if __name__ == "__main__":
    arguments = command_line(__doc__)
    all_clips = training_clips(arguments.corpus)
    measured = Cache(arguments.cache, verbose=0).cache(measure)(arguments.corpus, all_clips)
    cross_validate(all_clips, *measured)
    np.savez(TRAINED_MODELS / "energy.npz", **fit(all_clips, *measured))
