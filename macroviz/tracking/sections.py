"""Stretches of one state and genre."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from macroviz.features.grid import HOP_S, WINDOW_S
from macroviz.model.legend import STATES, Legend, hex_colors


@dataclass(frozen=True, slots=True)
class Section:
    """Seconds, and the mean weights and median tempo in between. What does not apply is empty or None."""

    start: float
    end: float
    state: str
    genre: str
    color: str
    bpm: float | None
    weights: tuple[float, ...]
    style: str = ""

    @property
    def label(self) -> str:
        return self.genre or self.state


def find_sections(records: np.ndarray, legend: Legend) -> list[Section]:
    """One section for each value of `since`. It ends where the next began, or where a gap in the readings does."""
    if not len(records):
        return []
    time, since = np.ascontiguousarray(records["time"]), records["since"]
    gaps = np.diff(time) > 1.5 * HOP_S
    edges = [0, *(np.flatnonzero(gaps | (np.diff(since) != 0)) + 1).tolist(), len(records)]
    sections = []
    start = 0.0
    for first, stop in pairwise(edges):
        if first == 0 or gaps[first - 1]:
            start = max(start, since[first], time[first] - WINDOW_S)
        end = time[stop - 1] if stop == len(records) or gaps[stop - 1] else min(since[stop], time[stop - 1])
        if end <= start:
            continue
        # A reading describes the middle of its window, so the noticing of a change does not colour the section before.
        inside = slice(*np.searchsorted(time, [start + WINDOW_S / 2, end + WINDOW_S / 2]))
        sections.append(_section(start, end, records[first:stop], records[inside], legend))
        start = end
    return sections


def _section(start: float, end: float, labelled: np.ndarray, heard: np.ndarray, legend: Legend) -> Section:
    state = STATES[labelled["state"][-1]]
    named = labelled["genre"][labelled["genre"] >= 0]
    weights = heard["weights"][np.isfinite(heard["weights"][:, 0])]
    tempi = labelled["bpm"][np.isfinite(labelled["bpm"])]
    mean = tuple(weights.mean(axis=0, dtype=float).round(4).tolist()) if state == "music" and len(weights) else ()
    return Section(
        start=round(float(start), 1),
        end=round(float(end), 1),
        state=state,
        genre=legend.genres[named[-1]] if len(named) else "",
        color=hex_colors([mean])[0] if mean else "",
        # A tempo that shows for a moment of a long section is not that section's.
        bpm=round(float(np.median(tempi)), 1) if len(tempi) > len(labelled) / 4 else None,
        weights=mean,
    )
