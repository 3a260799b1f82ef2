"""Which tracks sound like one, which of those mix well after it, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from macroviz.library.catalogue import NO_KEY, Catalogue, LibraryTrack
from macroviz.library.words import plain_name
from macroviz.model.axis_names import genre_axes, move_words
from macroviz.model.legend import Legend
from macroviz.tracking.key_names import KEYS, camelot, camelot_steps

TEMPO_REACH = 0.06  # The narrowest range of a DJ player's pitch fader.
KEY_STEPS = np.array([[camelot_steps(first, second) for second in KEYS] for first in KEYS])

_TEMPO_COST = 0.05  # In cosine, at the end of the reach: of two that sound as alike, the nearer in tempo comes first.
_SAME_SOUND = 0.9999  # The cosine from which two files hold one recording.
# The first 30 s of a track lie this near the whole of it in 9 of 10 training tracks, and never as near another of them.
_SAME_TRACK = 0.92
_COPY_SPREAD = 0.002  # In cosine, between one recording's files in different formats.
_SOME_ENERGY = 0.5
_MUCH_ENERGY = 1.5
_OTHER_CHARACTER = 0.15  # The gain in one axis' weight that is worth a word.


@dataclass(frozen=True, eq=False)
class Seed:
    """What matches are sought for: a track, or whatever is playing.

    `track_id` is None unless it is known to be in the library. `is_heard` is for sound that is playing, which may be
    one of the library's tracks all the same, and `title` is what a station or a CUE sheet calls it.
    """

    model: str
    vector: np.ndarray
    bpm: float | None = None
    key: str = ""
    energy: float | None = None
    weights: tuple[float, ...] = ()
    track_id: int | None = None
    missing: bool = False
    is_heard: bool = False
    title: str = ""

    @classmethod
    def of_row(cls, catalogue: Catalogue, row: int) -> "Seed":
        track, vector = catalogue.track(row), catalogue["vector"][row].copy()
        return cls(track.model, vector, track.bpm, track.key, track.energy, track.weights, track.id, track.missing)


@dataclass(frozen=True, slots=True)
class Match:
    """`similarity` is the cosine between the two sounds, at most 1. `reason` is in words."""

    track: LibraryTrack
    similarity: float
    reason: str


def sounds_like(catalogue: Catalogue, seed: Seed, count: int, among: np.ndarray | None = None) -> list[Match]:
    """The nearest tracks, best first. `among` limits them to some rows."""
    rows, similarity = _candidates(catalogue, seed, among)
    return [
        Match(track, alike, " · ".join(filter(None, [_likeness_words(alike), track.label])))
        for track, alike in _best(catalogue, rows, similarity, similarity, count)
    ]


def fits_next(catalogue: Catalogue, seed: Seed, count: int, among: np.ndarray | None = None) -> list[Match]:
    """Those within a step on the Camelot wheel and within TEMPO_REACH, if the seed has a key and a tempo."""
    rows, similarity = _candidates(catalogue, seed, among)
    fits, cost = ~_is_the_seed(seed, similarity), np.zeros(len(rows))
    if seed.key:
        keys = catalogue["key"][rows]
        fits &= (keys != NO_KEY) & (KEY_STEPS[KEYS.index(seed.key), keys] <= 1)
    if seed.bpm:
        reach = np.abs(tempo_change(seed.bpm, catalogue["bpm"][rows])) / TEMPO_REACH
        fits &= reach <= 1
        cost = _TEMPO_COST * reach
    best = _best(catalogue, rows[fits], similarity[fits], (similarity - cost)[fits], count)
    return [
        Match(track, alike, reason(seed, track, catalogue.legends[seed.model]) or _likeness_words(alike))
        for track, alike in best
        if not seed.title or plain_name(track.name) != plain_name(seed.title)
    ]


def tempo_change(from_bpm: float | np.ndarray, to_bpm: float | np.ndarray) -> np.ndarray:
    """As a share of `from_bpm`, after halving or doubling `to_bpm` if that is nearer. NaN if either is."""
    return to_bpm / 2.0 ** _octaves(from_bpm, to_bpm) / from_bpm - 1


def mixes(before: LibraryTrack, after: LibraryTrack) -> bool:
    """Whether neither the keys nor the tempi are known to clash."""
    keys_clash = before.key and after.key and camelot_steps(before.key, after.key) > 1
    tempi_clash = before.bpm and after.bpm and abs(tempo_change(before.bpm, after.bpm)) > TEMPO_REACH
    return not (keys_clash or tempi_clash)


def transitions(catalogue: Catalogue, tracks: Sequence[LibraryTrack]) -> list[str]:
    """The reason by which each track follows the one before it, marked if they clash. The first is empty."""
    words = [""]
    for before, after in pairwise(tracks):
        said = reason(before, after, catalogue.legends[after.model]) if before.model == after.model else ""
        words.append(said if mixes(before, after) else f"clash: {said}".removesuffix(": "))
    return words[: len(tracks)]


def reason(before: Seed | LibraryTrack, after: LibraryTrack, legend: Legend) -> str:
    """How one track follows another, such as "8A → 9A · +1 BPM · a little more energy"."""
    mood = _energy_words(before.energy, after.energy) or _character_words(before.weights, after.weights, legend)
    return " · ".join(filter(None, [_key_words(before.key, after.key), _tempo_words(before.bpm, after.bpm), mood]))


def _candidates(catalogue: Catalogue, seed: Seed, among: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The rows that may be compared with the seed, and each one's cosine."""
    if seed.model not in catalogue.models or not seed.vector.any():
        return np.empty(0, np.intp), np.empty(0)
    allowed = catalogue.has_sound & catalogue.is_by(seed.model) & (catalogue["id"] != (seed.track_id or -1))
    if not seed.missing:  # With the whole drive away, one can still prepare.
        allowed &= ~catalogue["missing"]
    rows = np.flatnonzero(allowed) if among is None else among[allowed[among]]
    vector = np.zeros(catalogue["vector"].shape[1], np.float32)
    vector[: len(seed.vector)] = (seed.vector / np.linalg.norm(seed.vector))[: len(vector)]
    # Not `@`: BLAS would wake a pool of threads for it.
    return rows, np.einsum("rd,d->r", catalogue["vector"], vector)[rows]


def _is_the_seed(seed: Seed, similarity: np.ndarray) -> np.ndarray:
    """Which candidates hold the seed's own recording. Of sound that is heard, that is the nearest, if very near."""
    if seed.is_heard:
        return similarity >= max(_SAME_TRACK, similarity.max(initial=0) - _COPY_SPREAD)
    return similarity >= _SAME_SOUND


def _best(
    catalogue: Catalogue, rows: np.ndarray, similarity: np.ndarray, score: np.ndarray, count: int
) -> list[tuple[LibraryTrack, float]]:
    best = np.argpartition(-score, count)[:count] if count < len(rows) else np.arange(len(rows))
    best = best[np.lexsort([rows[best], -score[best]])]
    return list(zip(catalogue.tracks(rows[best]), similarity[best].clip(max=1).tolist(), strict=True))


def _octaves(from_bpm: float | np.ndarray, to_bpm: float | np.ndarray) -> np.ndarray:
    return np.asarray(np.log2(to_bpm / from_bpm)).round().clip(-1, 1)


def _likeness_words(similarity: float) -> str:
    return f"{max(similarity, 0):.0%} alike"


def _key_words(before: str, after: str) -> str:
    if not before or not after:
        return ""
    if before == after:
        return "same key"
    if camelot(before)[:-1] == camelot(after)[:-1]:
        return f"relative {after.split()[1]}"
    return f"{camelot(before)} → {camelot(after)}"


def _tempo_words(before: float | None, after: float | None) -> str:
    if not before or not after:
        return ""
    change = round(float(before * tempo_change(before, after)))
    pace = {-1: "half time", 0: "", 1: "double time"}[int(_octaves(before, after))]
    difference = f"{change:+} BPM".replace("-", "−") if change else ""
    return ", ".join(filter(None, [pace, difference])) or "same tempo"


def _energy_words(before: float | None, after: float | None) -> str:
    if before is None or after is None or abs(after - before) < _SOME_ENERGY:
        return ""
    words = "more energy" if after > before else "calmer"
    return words if abs(after - before) >= _MUCH_ENERGY else f"a little {words}"


def _character_words(before: tuple[float, ...], after: tuple[float, ...], legend: Legend) -> str:
    if not before or not after:
        return ""
    gains = np.subtract(after, before)
    axis = legend.axes[gains.argmax()]
    return move_words(axis, gained=True, is_genre=axis in genre_axes(legend)) if gains.max() >= _OTHER_CHARACTER else ""
