"""Made-up programmes whose changes of track are known, for `fit_tracks.py`: radio shows, albums and DJ sets."""

import csv
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from numpy.random import Generator

import macroviz
from macroviz.audio.files.decode import AudioFile
from macroviz.features.extractor import Extractor
from macroviz.features.grid import FRAME_RATE, HOPS_PER_WINDOW, RATE
from macroviz.features.pitch import chroma
from macroviz.training.augment import effects
from macroviz.training.augment.scenes import repitch
from macroviz.training.data.corpus import read_mono

FOLDS = 4
LONGEST_S = 300
SHORTEST_WHOLE_S = 45
PITCH_FADER = 0.1  # The furthest that a DJ changes a track's speed.

Load = Callable[[Path], np.ndarray]  # `decode`, perhaps through a cache.


@dataclass(frozen=True)
class Source:
    """`kind` is `clip`, `loop` or `whole`. Recordings of one `group`, a genre, style or album, are mixed together."""

    path: Path
    kind: str
    group: str
    artist: str
    bpm: float = 0.0

    @property
    def fold(self) -> int:
        return zlib.crc32(self.artist.encode()) % FOLDS


@dataclass(frozen=True)
class Plan:
    """`form` is `show`, `album`, `single` or `set`."""

    form: str
    sources: tuple[Source, ...]
    seed: int
    fold: int


def find_sources(corpus: Path, albums: Path) -> list[Source]:
    """The training music of a corpus, and whole tracks in a folder for each artist or album."""
    with (corpus / "clips.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["genre"] not in ("speech", "noise")]
    sources = []
    for row in rows:
        folder = row["path"].split("/")[0]
        if folder in ("train", "train-whole"):
            kind = "whole" if folder == "train-whole" else "loop" if row["loop"] else "clip"
            group = row["style"] or row["genre"]
            sources.append(Source(corpus / row["path"], kind, group, row["artist"], float(row["bpm"] or 0)))
    paths = sorted(path for path in albums.glob("*/*") if path.is_file())
    return sources + [Source(path, "whole", path.parent.name, path.parent.name) for path in paths]


def decode(path: Path) -> np.ndarray:
    with AudioFile(path) as file:
        samples = read_mono(file, 0, LONGEST_S)
    return (0.1 * samples / samples.std()).astype(np.float16)


def tempo_of(samples: np.ndarray) -> float:
    """Of the middle 30 s, folded into the octave above 90 bpm. 0 where there is no pulse."""
    middle = samples[max(len(samples) // 2 - 15 * RATE, 0) :][: 30 * RATE].astype(np.float32)
    bpm = macroviz.analyze(middle, sample_rate=RATE)[-1].bpm
    return float(90 * 2 ** (np.log2(bpm / 90) % 1)) if bpm else 0.0


def make_plans(sources: list[Source]) -> list[Plan]:
    """No programme mixes two folds. Pieces last from 15 s to minutes, so that length alone gives nothing away."""
    rng = np.random.default_rng(0)

    def batches(pool: list[Source], size: int, order: Callable[[Source], object]) -> Iterator[tuple[Source, ...]]:
        ordered = sorted((pool[i] for i in rng.permutation(len(pool))), key=order)
        for first in range(0, len(ordered) - 1, size):
            batch = ordered[first : first + size]
            yield tuple(batch[i] for i in rng.permutation(len(batch)))

    found: list[tuple[str, tuple[Source, ...]]] = []
    for fold in range(FOLDS):
        clips, loops, wholes = (
            [s for s in sources if s.fold == fold and s.kind == kind] for kind in ("clip", "loop", "whole")
        )
        found += [("show", batch) for batch in batches(clips, 12, lambda source: source.group)]
        found += [("show", batch) for batch in batches(clips[::4] + wholes[::2], 8, lambda _: 0)]
        found += [("show", batch) for batch in batches(clips[1::4], 4, lambda _: 0)]
        found += [("album", batch) for batch in batches(wholes, 3, lambda source: source.group)]
        found += [("single", (source,)) for source in wholes[::3]]
        found += [("set", batch) for batch in batches(loops, 7, lambda source: source.group)]
        for _ in range(2):  # These changes are the hardest, and few.
            found += [
                ("set", batch)
                for batch in batches([s for s in wholes if s.bpm], 5, lambda source: source.bpm + rng.normal(0, 3))
            ]
    for fold in range(FOLDS):  # Long blends between any two genres.
        pool = [source for source in sources if source.fold == fold]
        found += [("set", batch) for batch in batches(pool[::5], 4, lambda _: 0)]
    return [Plan(form, batch, seed, batch[0].fold) for seed, (form, batch) in enumerate(found)]


def render(plan: Plan, load: Load) -> tuple[np.ndarray, np.ndarray]:
    """Samples at RATE, and (changes, 2): the seconds at which each overlap of two tracks starts and ends."""
    rng = np.random.default_rng(plan.seed)
    set_bpm = np.median([source.bpm for source in plan.sources if source.bpm] or [0])
    key_lock = rng.random() < 0.5
    mix, changes = np.empty(0, np.float32), []
    for source in plan.sources:
        piece = _excerpt(load(source.path).astype(np.float32), source.kind, plan.form, rng)
        speed = np.clip(set_bpm / source.bpm, 1 - PITCH_FADER, 1 + PITCH_FADER) if source.bpm else 1.0
        if plan.form != "set":
            # By whole semitones: most records share one tuning, which must not tell them apart here either.
            piece = repitch(piece, 2 ** (rng.integers(-2, 3) / 12))
        elif key_lock:
            transposition = 2 ** (_harmonic_shift(mix, piece) / 12) if len(mix) else 1.0
            piece = _stretched(repitch(piece, transposition), speed / transposition)
        else:
            piece = repitch(piece, speed)
        if source.kind != "loop" and plan.form != "set":
            _modulate(piece, rng)
        piece *= effects.gain(rng.normal(0, 1.5))
        if plan.form == "set" or rng.random() < 0.1:
            _work_the_mixer(piece, rng)
        if len(mix):
            alone = len(mix) - round(RATE * (changes[-1][1] if changes else 0))
            mix, change = _join(mix, piece, plan.form, min(alone, len(piece)) * 3 // 5, rng)
            changes.append(change)
        else:
            mix = piece
    if (chance := rng.random()) < 0.15:
        mix = effects.broadcast(mix, rng)
    elif chance < 0.25:
        mix = effects.mix(effects.room(mix, rng), effects.coloured_noise(len(mix), rng), rng.uniform(20, 35))
    return mix.astype(np.float32), np.reshape(changes, (-1, 2))


def _excerpt(samples: np.ndarray, kind: str, form: str, rng: Generator) -> np.ndarray:
    if kind == "loop" or (kind, form) == ("clip", "set"):
        return np.resize(samples, int(RATE * rng.uniform(60, 150)))
    if form in ("show", "set"):
        seconds = rng.uniform(14, 50) if kind == "clip" else rng.uniform(*((15, 150) if form == "show" else (110, 240)))
        first = rng.integers(max(len(samples) - int(seconds * RATE), 1))
        samples = samples[first : first + int(seconds * RATE)]
    return samples


def _harmonic_shift(mix: np.ndarray, piece: np.ndarray) -> int:
    """The semitones, up to 2 either way, that bring a piece's notes nearest those that the mix ends on."""

    def notes(samples: np.ndarray) -> np.ndarray:
        windows = Extractor(["rms"], step_hops=HOPS_PER_WINDOW).push(samples)
        return sum(chroma(details.pitches).sum(axis=(0, 1)) for found in windows for details in found.details)

    ending, opening = notes(mix[-12 * RATE :]), notes(piece[: 12 * RATE])
    return max(range(-2, 3), key=lambda shift: ending @ np.roll(opening, shift))


def _stretched(samples: np.ndarray, speed: float) -> np.ndarray:
    """At another speed and the same pitch."""
    graph = av.filter.Graph()
    source = graph.add_abuffer(sample_rate=RATE, format="flt", layout="mono")
    graph.link_nodes(source, graph.add("atempo", f"{speed}"), graph.add("abuffersink")).configure()
    frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
    frame.sample_rate = RATE
    graph.push(frame)
    graph.push(None)
    parts = []
    with suppress(EOFError):
        while True:
            parts.append(graph.pull().to_ndarray()[0])
    return np.concatenate(parts)


def _modulate(piece: np.ndarray, rng: Generator) -> None:
    """A bridge or a last chorus in another key, at the same tempo, about one in five minutes."""
    for _ in range(rng.poisson(len(piece) / RATE / 300)):
        first = rng.integers(len(piece) // 3, len(piece) - 3 * RATE)
        part = piece[first : first + int(RATE * rng.uniform(12, 40))]
        ratio = 2 ** (rng.choice([-3, -2, -1, 1, 2, 3]) / 12)
        part[:] = np.resize(_stretched(repitch(part, ratio), 1 / ratio), len(part))


def _work_the_mixer(piece: np.ndarray, rng: Generator) -> None:
    """Filter sweeps, bass kills and breakdowns, about one in 70 s. None is a change of track."""
    for _ in range(rng.poisson(len(piece) / RATE / 70)):
        length = min(int(RATE * rng.choice([4, 8, 8, 12, 16, 30])), len(piece) // 3)
        first = rng.integers(len(piece) - length)
        effect = effects.dj_mixer if rng.random() < 0.7 else effects.without_drums
        piece[first : first + length] = effect(piece[first : first + length], rng)


def _join(
    mix: np.ndarray, piece: np.ndarray, form: str, longest: int, rng: Generator
) -> tuple[np.ndarray, tuple[float, float]]:
    if form == "album" and rng.random() < 0.6:
        gap = np.zeros(int(RATE * rng.uniform(0, 2)), np.float32)
        return np.concatenate((mix, gap, piece)), ((len(mix) + len(gap)) / RATE,) * 2
    is_blend = form == "set" and rng.random() < 0.85
    overlap = min(int(RATE * (2 ** rng.uniform(3, 6) if is_blend else rng.uniform(0.02, 4))), longest)
    if is_blend and rng.random() < 0.7:
        piece = piece[_beat_offset(mix[-overlap:], piece) :]
    outgoing, incoming = mix[-overlap:].copy(), piece[:overlap].copy()
    fade = np.linspace(0, 1, overlap, dtype=np.float32)
    if is_blend and rng.random() < 0.5:  # Both faders stay up for a while, and the bass is swapped in the middle.
        fade = np.minimum(fade * rng.uniform(1, 3), 1)
        incoming[: overlap // 2] = effects.low_cut(incoming[: overlap // 2], rng, 150, 350)
        outgoing[overlap // 2 :] = effects.low_cut(outgoing[overlap // 2 :], rng, 150, 350)
    fade = np.sin(np.pi / 2 * fade)
    joined = np.concatenate((mix[:-overlap], outgoing * fade[::-1] + incoming * fade, piece[overlap:]))
    return joined, ((len(mix) - overlap) / RATE, len(mix) / RATE)


def _beat_offset(outgoing: np.ndarray, incoming: np.ndarray) -> int:
    """How many samples, under a second, to drop from `incoming` so that its onsets fall on those of `outgoing`."""
    frame = RATE // FRAME_RATE
    frames = min(len(outgoing) // frame, 8 * FRAME_RATE)

    def onsets(samples: np.ndarray, count: int) -> np.ndarray:
        return np.maximum(np.diff(samples[: count * frame].reshape(count, frame).std(axis=1)), 0)

    return frame * int(np.correlate(onsets(incoming, frames + FRAME_RATE), onsets(outgoing, frames)).argmax())
