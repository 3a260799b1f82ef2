"""The steady tempo: each second a small network votes on the candidates, and the votes are added up."""

import math

import numpy as np

from macroviz.errors import MacrovizError
from macroviz.features.beat_curves import BEAT, CURVE_RATE
from macroviz.features.memory import Named
from macroviz.features.trained import trained_arrays
from macroviz.tracking.pulse import CANDIDATES_BPM, RANGE_BPM, Pulse
from macroviz.tracking.step import Step

DECIDE_EVERY_S = 1.0
HOLD_S = 32.0  # The longest breakdown that keeps its tempo: 16 bars at 120 bpm.
_RANGE_SLACK = 1.01  # A set at 120 bpm is within a range that starts at 120, though it may measure 119.9.

# Votes are natural logarithms of probabilities against the best candidate's, so 0 at most.
_VOTES_KEPT = 0.92  # From one decision to the next: a memory of about 12 s.
_LOWEST_VOTE = -4.0
_LOYALTY = 0.15  # Added to each vote for the tempo on show, which keeps it from flipping between half and double.
_REFUTED_BELOW = -3.0
_REFUTATIONS = 2  # So many in a row, by an unrelated tempo, mean that other music has begun.
# A riff or a half-time passage suggests these multiples of the tempo, so they refute nothing.
_RELATED = (1 / 3, 1 / 2, 2 / 3, 3 / 4, 4 / 3, 3 / 2, 2, 3)
_SAME_WITHIN = 0.03

# Clarity is the height of the beat curve's autocorrelation at the beat's multiples.
_SHOW_ABOVE = 0.16
_HIDE_BELOW = 0.1
_HOLD_ABOVE = 0.4  # Only so clear a pulse is exact enough to be carried through a breakdown.
_SMOOTHING = 0.3  # The share of each new measurement in the clarity, and in a tempo that has hardly moved.
_HARDLY_MOVED = 0.004

_RECENT_FRAMES = 2 * CURVE_RATE
_BREAKDOWN_BELOW = 0.5  # Of the usual height of the beat curve.
_USUAL_SMOOTHING = 0.15


def checked_range(tempo_range: tuple[float, float] | None) -> tuple[float, float]:
    """The lowest and highest bpm to report. None stands for all that can be measured."""
    low, high = RANGE_BPM if tempo_range is None else tempo_range
    if not RANGE_BPM[0] <= low < high <= RANGE_BPM[1]:
        raise MacrovizError("the tempo range must rise, within {:.0f} to {:.0f} bpm".format(*RANGE_BPM))
    return low, high


def candidate_scores(clues: np.ndarray, network: Named) -> np.ndarray:
    """(candidates,) log-probabilities, but for a constant, from Pulse.clues."""
    return np.maximum(clues @ network["hidden"] + network["hidden_bias"], 0) @ network["output"]


class Tempo:
    """Fills `bpm`, which is NaN while there is no clear pulse within the range."""

    def __init__(self, tempo_range: tuple[float, float] | None, network: Named | None = None) -> None:
        self._network = network or trained_arrays("tempo")
        self.bpm = math.nan
        self._votes = np.zeros(len(CANDIDATES_BPM))
        self._choice = 0
        self._refutations = 0
        self._clarity = 0.0
        self._usual_height = 0.0
        self.set_range(tempo_range)

    def set_range(self, tempo_range: tuple[float, float] | None) -> None:
        """Takes effect at the next step, in a breakdown too. The votes so far still count."""
        low, high = checked_range(tempo_range)
        self._low, self._high = low / _RANGE_SLACK, high * _RANGE_SLACK
        self._outside = np.where(CANDIDATES_BPM.clip(self._low, self._high) == CANDIDATES_BPM, 0, -np.inf)
        self._decided_s = self._measured_s = -math.inf

    def step(self, step: Step) -> None:
        if step.genre_began_s is not None or step.track_began_s is not None:
            # What was heard before no longer counts, but its tempo stays on show until the next decision.
            self._votes *= 0.1
            self._usual_height = 0.0
        self.hear(step.time_s, step.windows.beat_curves[step.row])
        step.reading["bpm"] = self.bpm

    def hear(self, time_s: float, curves: np.ndarray) -> None:
        """`curves` is (CURVE_FRAMES, 6), and ends at `time_s`."""
        if time_s - self._decided_s < DECIDE_EVERY_S - 1e-6:
            return
        self._decided_s = time_s
        height = float(curves[-_RECENT_FRAMES:, BEAT].max())
        can_hold = self._clarity > _HOLD_ABOVE and time_s - self._measured_s < HOLD_S
        if can_hold and height < _BREAKDOWN_BELOW * self._usual_height:
            return
        is_first = time_s - self._measured_s >= HOLD_S
        self._measured_s = time_s
        share = 1 if is_first else _USUAL_SMOOTHING
        self._usual_height += share * (height - self._usual_height)

        pulse = Pulse(curves)
        self._vote(candidate_scores(pulse.clues(), self._network))
        bpm, clarity = pulse.refine(float(CANDIDATES_BPM[self._choice]))
        self._clarity += (1 if is_first else _SMOOTHING) * (clarity - self._clarity)
        if abs(bpm / self.bpm - 1) < _HARDLY_MOVED:
            bpm = self.bpm + _SMOOTHING * (bpm - self.bpm)
        is_clear = self._clarity > (_SHOW_ABOVE if math.isnan(self.bpm) else _HIDE_BELOW)
        self.bpm = bpm if is_clear and self._low <= bpm <= self._high else math.nan

    def _vote(self, scores: np.ndarray) -> None:
        best = int((scores + self._outside).argmax())
        votes = scores - scores.max()
        chosen = slice(max(self._choice - 1, 0), self._choice + 2)
        ratio = float(CANDIDATES_BPM[best] / CANDIDATES_BPM[self._choice])
        is_related = any(abs(ratio / related - 1) < _SAME_WITHIN for related in _RELATED)
        is_refuted = votes[chosen].max() - votes[best] < _REFUTED_BELOW and not is_related
        self._refutations = self._refutations + 1 if is_refuted else 0
        self._votes *= 0 if self._refutations >= _REFUTATIONS else _VOTES_KEPT
        self._votes += np.maximum(votes - votes[best], _LOWEST_VOTE)
        if not math.isnan(self.bpm):
            self._votes[chosen] += _LOYALTY
        self._choice = int((self._votes + self._outside).argmax())
