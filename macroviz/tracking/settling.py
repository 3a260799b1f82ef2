"""One genre, style, tempo, key and energy for a whole track, from readings that took time to find them."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from macroviz.features.grid import WINDOW_S
from macroviz.model.legend import MUSIC, STATES, Legend, hex_colors
from macroviz.tracking.columns import on_whole_seconds
from macroviz.tracking.key_names import KEYS
from macroviz.tracking.spans import Span

# The steady columns start a track with the last one's values or a first guess, so later readings have more say.
_STALE_S = 5.0
_SURE_AFTER_S = 40.0
_LEAST_SAY = 0.01
_LEAST_SHARE = 0.25  # A value that shows for less of a track is not that track's.
_TEMPO_STEPS = 48  # To the octave.
_SAME_TEMPO = 0.04  # Octaves: 3%.
_OTHER_OCTAVE_SAY = 0.9


@dataclass(frozen=True, slots=True)
class Track:
    """One piece of music, from `start` to `end` in seconds. What is not known is empty or None.

    `blend` is how many seconds it overlaps the track before; `start` is the middle of those. `number` counts from 1.
    `bpm` is in beats a minute, `energy` from 0 to 10, and `key` like `F# major`. `weights` has a mean for each axis,
    and they sum to 1; `color` is their `#rrggbb`.
    """

    number: int
    start: float
    end: float
    blend: float
    genre: str
    style: str
    bpm: float | None
    key: str
    energy: float | None
    color: str
    weights: tuple[float, ...]
    title: str

    @property
    def label(self) -> str:
        """Its genre, or else `music`."""
        return self.genre or STATES[MUSIC]


def music_seconds(records: np.ndarray, start_s: float, end_s: float) -> np.ndarray:
    """The readings of music, on whole seconds, whose windows have their middles in this stretch."""
    first, stop = (bisect_left(records["time"], time_s + WINDOW_S / 2) for time_s in (start_s, end_s))
    part = records[first:stop]
    return part.compress(on_whole_seconds(part["time"]) & (part["state"] == MUSIC))


def divide(seconds: np.ndarray, spans: Sequence[Span]) -> list[np.ndarray]:
    """The `music_seconds` of each span, from those of them all."""
    edges_s = np.reshape([(span.start_s, span.end_s) for span in spans], (-1, 2))
    return [seconds[first:stop] for first, stop in seconds["time"].searchsorted(edges_s + WINDOW_S / 2).tolist()]


def settle(seconds: np.ndarray, legend: Legend, span: Span, number: int, title: str) -> Track:
    """`seconds` are the span's `music_seconds`."""
    if not len(seconds):
        return Track(number, span.start_s, span.end_s, span.blend_s, "", "", None, "", None, "", (), title)
    alone_s = seconds["time"] - (span.start_s + span.blend_s / 2 + _STALE_S)
    say = np.minimum(np.maximum(alone_s / _SURE_AFTER_S, _LEAST_SAY), 1)
    say /= say.sum()
    genre = _genre(seconds, say, legend)
    keys = _shares(seconds["key"], say, len(KEYS))
    energies = seconds["energy"][np.isfinite(seconds["energy"])].tolist()
    weights = tuple((seconds["weights"].sum(axis=0, dtype=float) / len(seconds)).round(4).tolist())
    return Track(
        number=number,
        start=span.start_s,
        end=span.end_s,
        blend=span.blend_s,
        genre=genre,
        style=_style(seconds, say, legend, genre),
        bpm=settled_tempo(seconds["bpm"], say),
        key=KEYS[keys.argmax()] if keys.sum() > _LEAST_SHARE else "",
        energy=round(sum(energies) / len(energies), 1) if energies else None,
        color=hex_colors([weights])[0],
        weights=weights,
        title=title,
    )


def _shares(indexes: np.ndarray, say: np.ndarray | None, names: int) -> np.ndarray:
    """(names,): how much of the say each name has. Without `say`, each reading has an equal one."""
    totals = np.bincount(indexes + 1, say, names + 1)[1:]
    return totals / len(indexes) if say is None else totals


def _genre(seconds: np.ndarray, say: np.ndarray, legend: Legend) -> str:
    """The steady genre knows when to doubt, and single windows carry nothing over from the last track. Both vote."""
    if say @ (seconds["genre"] >= 0) < _LEAST_SHARE:
        return ""
    steady = _shares(seconds["genre"], say * seconds["confidence"], len(legend.genres))
    return legend.genres[(steady + _shares(seconds["segment_genre"], None, len(legend.genres))).argmax()]


def _style(seconds: np.ndarray, say: np.ndarray, legend: Legend, genre: str) -> str:
    if genre not in legend.style_parents:
        return ""
    belongs = np.array([parent == genre for parent in legend.style_parents])
    steady = _shares(seconds["style"], say, len(belongs)) * belongs
    if steady.sum() < _LEAST_SHARE:
        return ""
    return legend.styles[(steady + _shares(seconds["segment_style"], None, len(belongs)) * belongs).argmax()]


def settled_tempo(tempi: np.ndarray, say: np.ndarray) -> float | None:
    """The tempo with the most say, where half and double speak for it too. `say` sums to 1, and `tempi` may be NaN.

    Both are (readings,), and tempi are in bpm.
    """
    known = np.isfinite(tempi)
    octaves, say = np.log2(tempi[known], dtype=float), say[known]
    if say.sum() < _LEAST_SHARE:
        return None
    steps = np.rint(octaves * _TEMPO_STEPS).astype(int)
    votes = np.convolve(np.bincount(steps, say), [0.9, 1, 0.9], "same")
    in_any_octave = np.bincount(np.arange(len(votes)) % _TEMPO_STEPS, votes)[steps % _TEMPO_STEPS]
    best = octaves[((1 - _OTHER_OCTAVE_SAY) * votes[steps] + _OTHER_OCTAVE_SAY * in_any_octave).argmax()]
    offsets = (octaves - best + 0.5) % 1 - 0.5
    say = say * (np.abs(offsets) < _SAME_TEMPO)
    return round(float(2 ** (best + offsets @ say / say.sum())), 1)
