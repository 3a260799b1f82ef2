"""Stretches of one state, genre and style."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from macroviz.model.legend import MUSIC, STATES, hex_colors
from macroviz.tracking.runs import Run
from macroviz.tracking.settling import Track, settled_tempo


@dataclass(frozen=True, slots=True)
class Section:
    """A stretch of one state, genre and style, from `start` to `end` in seconds. What does not apply is empty or None.

    `bpm` is its commonest tempo. `weights` has a mean for each axis, and they sum to 1; `color` is their `#rrggbb`.
    """

    start: float
    end: float
    state: str
    genre: str = ""
    color: str = ""
    bpm: float | None = None
    weights: tuple[float, ...] = ()
    style: str = ""

    @property
    def label(self) -> str:
        """Its genre, or else its state."""
        return self.genre or self.state


def sections_of(runs: Sequence[Run], tracks: Sequence[Track]) -> Iterator[Section]:
    """A run of music is divided where the genre or style of its tracks changes. The tracks cover the music."""
    first = 0
    for run in runs:
        if run.state != MUSIC:
            yield Section(run.start_s, run.end_s, STATES[run.state])
            continue
        while tracks[first].end <= run.start_s:
            first += 1
        stop = first + 1
        while tracks[stop - 1].end < run.end_s:
            stop += 1
        for (genre, style), group in groupby(tracks[first:stop], lambda track: (track.genre, track.style)):
            alike = list(group)
            start_s, end_s = max(alike[0].start, run.start_s), min(alike[-1].end, run.end_s)
            weights = mean_weights(alike)
            color = alike[0].color if len(alike) == 1 else hex_colors([weights])[0] if weights else ""
            yield Section(start_s, end_s, STATES[MUSIC], genre, color, commonest_tempo(alike), weights, style)


def mean_weights(tracks: Sequence[Track]) -> tuple[float, ...]:
    """Each track counts by its length. Empty if none has weights."""
    heard = [track for track in tracks if track.weights]
    if len(heard) < 2:
        return heard[0].weights if heard else ()
    return tuple((_time_shares(heard) @ [track.weights for track in heard]).round(4).tolist())


def commonest_tempo(tracks: Sequence[Track]) -> float | None:
    """Each track counts by its length."""
    if len(tracks) < 2:
        return tracks[0].bpm if tracks else None
    return settled_tempo(np.array([track.bpm for track in tracks], float), _time_shares(tracks))


def _time_shares(tracks: Sequence[Track]) -> np.ndarray:
    lengths_s = np.array([track.end - track.start for track in tracks])
    return lengths_s / lengths_s.sum()
