"""Unbroken stretches of one state, each dated from when it began and not from when it was noticed."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from macroviz.features.grid import WINDOW_S

_GAP_S = 1.5  # Above the second between coarse readings, and below the window that a restart has to fill.
SHORTEST_RUN_S = 2.0


@dataclass(frozen=True, slots=True)
class Run:
    """`state` indexes STATES."""

    start_s: float
    end_s: float
    state: int


def find_runs(records: np.ndarray) -> tuple[list[Run], list[float]]:
    """The runs, which touch unless the readings have a gap, and when the genre changed or listening restarted.

    `records` is (readings,), of `record_type`. Times are in seconds.
    """
    if not len(records):
        return [], []
    time, since, states = (np.ascontiguousarray(records[name]) for name in ("time", "since", "state"))
    gaps = np.diff(time) > _GAP_S
    edges = [0, *(np.flatnonzero(gaps | (np.diff(since) != 0) | (np.diff(states) != 0)) + 1).tolist(), len(records)]
    runs: list[Run] = []
    genre_changes_s = []
    start_s = 0.0
    for first, stop in pairwise(edges):
        if first == 0 or gaps[first - 1]:
            start_s = round(float(max(start_s, since[first], time[first] - WINDOW_S)), 1)
        if first and states[first] == states[first - 1]:
            genre_changes_s.append(start_s)
        is_last = stop == len(records) or gaps[stop - 1]
        end_s = round(float(time[stop - 1] if is_last else min(since[stop], time[stop - 1] + _GAP_S)), 1)
        if end_s > start_s:
            _append(runs, Run(start_s, end_s, int(states[first])))
            start_s = end_s
    return runs, genre_changes_s


def _append(runs: list[Run], run: Run) -> None:
    """A run that is too short to mean anything goes to the one before it or, after a gap, to the one after it."""
    if not runs or runs[-1].end_s != run.start_s:
        runs.append(run)
    elif runs[-1].state == run.state or run.end_s - run.start_s < SHORTEST_RUN_S:
        runs[-1] = replace(runs[-1], end_s=run.end_s)
    elif runs[-1].end_s - runs[-1].start_s < SHORTEST_RUN_S:
        runs[-1] = replace(run, start_s=runs[-1].start_s)
    else:
        runs.append(run)
