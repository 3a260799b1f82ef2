"""Where one track gives way to the next, judged from the evidence on both sides."""

from bisect import bisect_right, insort
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from macroviz.tracking.recurrent import Lstm, LstmState

SHORTEST_TRACK_S = 12.0
# The backward network runs over pieces of the timeline side by side. Each starts from the seconds that follow it.
_PIECE_S = 192
_RUN_UP_S = 64
LOOK_AHEAD_S = _PIECE_S + _RUN_UP_S
_SMOOTHING = np.full(5, 1 / 5, np.float32)
_PEAK_REACH_S = 8
_SURE = 0.75  # The probability that makes a boundary.
_POSSIBLE = 0.15  # Enough, near a hint.
_HINT_REACH_S = 10.0
_SHORTEST_BLEND_S = 5.0  # Through a window of 3 s, anything shorter looks like a cut.


@dataclass(frozen=True, slots=True, order=True)
class Boundary:
    """Two tracks overlap for `blend_s`, and `time_s` is the middle of that."""

    time_s: float
    blend_s: float = 0.0
    probability: float = 1.0


def possible_boundaries(network: Lstm, times: np.ndarray, evidence: np.ndarray, is_last: np.ndarray) -> list[Boundary]:
    """From the music's whole seconds `times` (rows,) and their `evidence` (rows, EVIDENCE_SIZE), in order of time.

    `is_last` (rows,) marks each second after which the music does not go on.
    """
    if len(times) < len(_SMOOTHING):
        return []
    log_odds, to_middle_s, log_blend = _backwards(network, times, evidence, is_last)
    probability = np.convolve((1 + np.tanh(log_odds / 2)) / 2, _SMOOTHING, "same")
    rows = np.flatnonzero(probability > _POSSIBLE)
    around = (rows[:, None] + np.arange(-_PEAK_REACH_S, _PEAK_REACH_S + 1)).clip(0, len(times) - 1)
    peaks = around[probability[rows] >= probability[around].max(axis=1)]
    near = peaks[:, _PEAK_REACH_S - 2 : _PEAK_REACH_S + 3]
    middles_s = np.sort(times[near] + to_middle_s[near])[:, 2].round(1)  # `np.median` takes 15 ms to import its parts.
    blends_s = np.expm1(log_blend[near].mean(axis=1, dtype=float)).round()
    blends_s[blends_s < _SHORTEST_BLEND_S] = 0
    return sorted(map(Boundary, middles_s.tolist(), blends_s.tolist(), probability[near[:, 2]].tolist()))


def _backwards(network: Lstm, times: np.ndarray, evidence: np.ndarray, is_last: np.ndarray) -> np.ndarray:
    """(outputs, rows). Pieces are cut by the clock, so that no result depends on where the readings start."""
    is_first = np.diff(times // _PIECE_S, prepend=-np.inf) > 0
    firsts, piece = np.flatnonzero(is_first), is_first.cumsum() - 1
    steps = min(LOOK_AHEAD_S, len(times))
    rows = np.minimum(np.arange(steps)[:, None] + firsts, len(times) - 1)  # (steps, pieces)
    inputs = evidence[rows].transpose(0, 2, 1)
    ends = is_last[rows]
    memory = LstmState(network, len(firsts))
    outputs = np.empty((steps, len(network.output), len(firsts)), np.float32)
    for step, any_ends in reversed(list(enumerate(ends.any(axis=1).tolist()))):
        if any_ends:
            memory.forget(ends[step])
        memory.inputs[:] = inputs[step]
        outputs[step] = memory.step()
    return outputs[np.arange(len(times)) - firsts[piece], :, piece].T


def choose(
    possible: Sequence[Boundary],
    hints_s: Sequence[float],
    edges_s: Sequence[float],
    shortest_s: float = SHORTEST_TRACK_S,
) -> list[Boundary]:
    """Those that are likely enough, and that leave no track shorter than `shortest_s`, in order of time.

    `hints_s` are the times of other signs of a change, such as a new title, and `edges_s` are where music starts or
    stops. Both are in order.
    """
    chosen, taken_s = [], list(edges_s)
    for boundary in sorted(possible, key=lambda boundary: -boundary.probability):
        is_hinted = is_near(hints_s, boundary.time_s, _HINT_REACH_S + boundary.blend_s / 2)
        if (boundary.probability > _SURE or is_hinted) and not is_near(taken_s, boundary.time_s, shortest_s):
            chosen.append(boundary)
            insort(taken_s, boundary.time_s)
    return sorted(chosen)


def is_near(times_s: Sequence[float], time_s: float, reach_s: float) -> bool:
    """Whether any of the rising `times_s` lies within reach of `time_s`."""
    first = bisect_right(times_s, time_s - reach_s)
    return first < len(times_s) and times_s[first] < time_s + reach_s
