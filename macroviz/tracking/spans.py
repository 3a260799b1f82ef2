"""Dividing the music into tracks, in hindsight."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from macroviz.model.legend import MUSIC, SILENCE
from macroviz.tracking.boundaries import Boundary, choose, is_near, possible_boundaries
from macroviz.tracking.recurrent import shipped_networks
from macroviz.tracking.runs import SHORTEST_RUN_S, Run

_LONGEST_INTERRUPTION_S = 20.0  # Of talk or noise, after which the same track may go on.
_INTERRUPTION_REACH_S = 8.0  # The state lags the sound, so a change of track may be placed this far outside one.


@dataclass(frozen=True, slots=True)
class Span:
    """The time of one track. It overlaps the one before for `blend_s`, of which `start_s` is the middle."""

    start_s: float
    end_s: float
    blend_s: float = 0.0


def track_spans(
    runs: Sequence[Run], seconds: np.ndarray, genre_changes_s: list[float], titles_s: list[float]
) -> list[Span]:
    """They cover the runs of music, whose readings on whole seconds are `seconds`."""
    music = [index for index, run in enumerate(runs) if run.state == MUSIC]
    music_runs = [runs[index] for index in music]
    edges_s = [edge_s for run in music_runs for edge_s in (run.start_s, run.end_s)]
    times, evidence = seconds["time"], seconds["evidence"].astype(np.float32)
    judged = np.isfinite(evidence[:, 0])
    if not judged.any():  # A journal of format 1 has no evidence, so only its genres and states divide it.
        changes = [Boundary(time_s) for time_s in genre_changes_s]
        return _divide(music_runs, choose(changes, [], edges_s, SHORTEST_RUN_S), set())

    interrupted = {
        runs[after]: runs[before] for before, after in pairwise(music) if _is_interruption(runs[before : after + 1])
    }
    restarts_s = [run.start_s for run in music_runs if run not in interrupted]
    is_last = np.diff(np.searchsorted(restarts_s, times[judged]), append=-1) != 0
    possible = possible_boundaries(shipped_networks().backwards, times[judged], evidence[judged], is_last)
    possible_s = [boundary.time_s for boundary in possible]

    def goes_on(before: Run, after: Run) -> bool:
        half_s = (after.start_s - before.end_s) / 2
        return not is_near(possible_s, before.end_s + half_s, half_s + _INTERRUPTION_REACH_S)

    boundaries = choose(possible, sorted(genre_changes_s + titles_s), edges_s)
    return _divide(music_runs, boundaries, {after for after, before in interrupted.items() if goes_on(before, after)})


def _is_interruption(runs: Sequence[Run]) -> bool:
    """Whether only a little talk or noise lies between the first and the last of these."""
    unbroken = all(before.end_s == after.start_s and before.state != SILENCE for before, after in pairwise(runs))
    return unbroken and runs[-1].start_s - runs[0].end_s < _LONGEST_INTERRUPTION_S


def _divide(music: Sequence[Run], boundaries: Sequence[Boundary], going_on: set[Run]) -> list[Span]:
    """Each run starts a track, unless the last one is `going_on` in it, and so does each boundary."""
    boundaries_s = [boundary.time_s for boundary in boundaries]
    spans: list[Span] = []
    for run in music:
        if run not in going_on:
            spans.append(Span(run.start_s, run.end_s))
        for boundary in boundaries[bisect_right(boundaries_s, run.start_s) : bisect_left(boundaries_s, run.end_s)]:
            spans[-1] = replace(spans[-1], end_s=boundary.time_s)
            spans.append(Span(boundary.time_s, run.end_s, boundary.blend_s))
        spans[-1] = replace(spans[-1], end_s=run.end_s)
    return spans
