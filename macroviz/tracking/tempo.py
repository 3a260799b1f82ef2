"""The steady tempo: every 2 s a small network votes on the candidates, and the votes are added up."""

import math

import numpy as np

from macroviz.errors import MacrovizError
from macroviz.features.beat_curves import BEAT, CURVE_FRAMES, CURVE_RATE
from macroviz.features.grid import WINDOW_S
from macroviz.features.memory import Named
from macroviz.features.trained import trained_arrays
from macroviz.tracking.pulse import CANDIDATES_BPM, RANGE_BPM, Pulse
from macroviz.tracking.step import Step

DECIDE_EVERY_S = 2.0
_HURRIED_EVERY_S = 1.0  # While new music begins, or a clear tempo moves.
HOLD_S = 32.0  # The longest breakdown that keeps its tempo: 16 bars at 120 bpm.
_RANGE_SLACK = 1.01  # A set at 120 bpm is within a range that starts at 120, though it may measure 119.9.

# A vote is the natural logarithm of a candidate's probability against that of the best within the range.
_VOTES_KEPT = 0.87  # From one decision to the next: a memory of about 15 s.
_VOTES_KEPT_FOR_NEW_MUSIC = 0.1  # Enough to keep the octave through a beatmatched blend.
_LOWEST_VOTE = -4.0
_LOYALTY = 0.15  # Added to each vote for the tempo on show, which keeps it from flipping between half and double.
_REFUTED_BELOW = -3.0
_REFUTATIONS = 2  # So many in a row, by an unrelated tempo, mean that other music has begun.
# A riff or a half-time passage suggests these multiples of the tempo, so they refute nothing.
_DOTTED = (2 / 3, 3 / 4, 4 / 3, 3 / 2)
_RELATED = (1 / 3, 1 / 2, 1, 2, 3, *_DOTTED)
_RELATED_WITHIN = 0.02

# Clarity is as Pulse.refine gives it.
_SHOW_ABOVE = 0.1
_HIDE_BELOW = 0.04
_HOLD_ABOVE = 0.4  # Only so clear a pulse is exact enough to be carried through a breakdown.
_OTHER_MUSIC_ABOVE = 0.3  # An unrelated tempo that is this clear ends a breakdown.
_CLARITY_SMOOTHING = 0.4  # The share of each new measurement.

# A measurement this near the tempo on show moves it only part of the way, which averages out its error.
_SAME_WITHIN = 0.04
_JITTER = 0.003  # Up to here it moves least. Further off, or in new music, it moves by the measurement's clarity.
_LEAST_MOVE = 0.3
_MOST_MOVE = 0.7

# A breakdown shows in the height of the beat curve's recent peaks, as a share of their usual height.
_RECENT_FRAMES = 2 * CURVE_RATE
_BREAKDOWN_HEIGHTS = (0.75, 0.85)  # It begins below the first, and ends above the second.
_RIFF_HEIGHTS = (0.96, 1.02)  # The same where a dotted riff is left, whose notes pass for beats.
_USUAL_SMOOTHING = 0.25


def new_music_began_s(step: Step) -> float | None:
    """On the step that notices another track or genre, when that began."""
    return step.genre_began_s if step.track_began_s is None else step.track_began_s


def checked_range(tempo_range: tuple[float, float] | None) -> tuple[float, float]:
    """The lowest and highest bpm to report. None stands for all that can be measured."""
    low, high = RANGE_BPM if tempo_range is None else tempo_range
    if not RANGE_BPM[0] <= low < high <= RANGE_BPM[1]:
        raise MacrovizError("the tempo range must rise, within {:.0f} to {:.0f} bpm".format(*RANGE_BPM))
    return low, high


def candidate_scores(clues: np.ndarray, network: Named) -> np.ndarray:
    """(candidates,) log-probabilities, but for a constant, from Pulse.clues."""
    return np.maximum(clues @ network["hidden"] + network["hidden_bias"], 0) @ network["output"]


def _is_near(ratio: float, multiples: tuple[float, ...]) -> bool:
    return any(abs(ratio / multiple - 1) < _RELATED_WITHIN for multiple in multiples)


class Tempo:
    """Fills `bpm`, which is NaN while there is no clear pulse within the range. In a breakdown it `is_held`."""

    def __init__(self, tempo_range: tuple[float, float] | None, network: Named | None = None) -> None:
        self._network = network or trained_arrays("tempo")
        self.bpm = math.nan
        self.is_held = False
        self._votes = np.zeros(len(CANDIDATES_BPM))
        self._choice = 0
        self._refutations = 0
        self._clarity = 0.0
        self._usual_height = 0.0
        self._pulse: Pulse | None = None  # The last one measured.
        self._measured_s = -math.inf
        self._began_s = math.inf  # When this music began. What came before is left out.
        self.set_range(tempo_range)

    def set_range(self, tempo_range: tuple[float, float] | None) -> None:
        """Takes effect at the next step, in a breakdown too. The votes so far still count."""
        low, high = checked_range(tempo_range)
        self._low = low / _RANGE_SLACK
        self._high = high * _RANGE_SLACK
        self._outside = np.where(CANDIDATES_BPM.clip(self._low, self._high) == CANDIDATES_BPM, 0, -np.inf)
        self._due_s = -math.inf

    def step(self, step: Step) -> None:
        if (began_s := new_music_began_s(step)) is not None:
            self._began_s = began_s
            self._votes *= _VOTES_KEPT_FOR_NEW_MUSIC
            self._clarity = min(self._clarity, _HOLD_ABOVE)
            self._usual_height = 0.0
            self._due_s = -math.inf
        self.hear(step.time_s, step.details.beat_curves)
        step.reading["bpm"] = self.bpm

    def hear(self, time_s: float, curves: np.ndarray) -> None:
        """`curves` is (CURVE_FRAMES, 6), and ends at `time_s`."""
        if time_s < self._due_s - 1e-6:
            return
        self._due_s = time_s + DECIDE_EVERY_S
        self._began_s = min(self._began_s, time_s - WINDOW_S)
        pulse = Pulse(curves[-round(min((time_s - self._began_s) * CURVE_RATE, len(curves))) :])
        scores = candidate_scores(pulse.clues(), self._network)
        height = float(curves[-_RECENT_FRAMES:, BEAT].max())
        can_hold = self._clarity > _HOLD_ABOVE and time_s - self._measured_s < HOLD_S
        self.is_held = can_hold and self._is_in_a_breakdown(height, pulse, scores)
        if self._pulse and self.is_held:
            if not self._low <= self.bpm <= self._high:
                self._show(*self._choose(self._pulse))
            return
        self._measured_s = time_s
        self._usual_height += (_USUAL_SMOOTHING if self._usual_height else 1) * (height - self._usual_height)
        self._vote(scores)
        bpm, clarity = self._choose(pulse)
        self._clarity += (_CLARITY_SMOOTHING if self._pulse else 1) * (clarity - self._clarity)
        is_moving = self._clarity > _HOLD_ABOVE and (self._refutations or abs(bpm / self.bpm - 1) > _JITTER)
        is_new = time_s - self._began_s < CURVE_FRAMES / CURVE_RATE
        if is_moving or is_new:
            self._due_s = time_s + _HURRIED_EVERY_S
        self._pulse = pulse
        self._show(bpm, clarity, is_new=is_new)

    def _is_in_a_breakdown(self, height: float, pulse: Pulse, scores: np.ndarray) -> bool:
        """Whether the drums have gone and left nothing clear, or only a riff, to measure."""
        best_bpm = float(CANDIDATES_BPM[scores.argmax()])
        is_riff = _is_near(best_bpm / self.bpm, _DOTTED)
        begins_below, ends_above = _RIFF_HEIGHTS if is_riff else _BREAKDOWN_HEIGHTS
        if height >= (ends_above if self.is_held else begins_below) * self._usual_height:
            return False
        return _is_near(best_bpm / self.bpm, _RELATED) or pulse.refine(best_bpm)[1] < _OTHER_MUSIC_ABOVE

    def _choose(self, pulse: Pulse) -> tuple[float, float]:
        """The tempo with the most votes within the range, and its clarity."""
        self._choice = int((self._votes + self._outside).argmax())
        bpm, clarity = pulse.refine(float(CANDIDATES_BPM[self._choice]))
        # A range may leave only a tempo such as 8/7 of the true one, which meets it now and then.
        is_plausible = _is_near(float(CANDIDATES_BPM[self._choice] / CANDIDATES_BPM[self._votes.argmax()]), _RELATED)
        return bpm, clarity if is_plausible else clarity / 2

    def _show(self, bpm: float, clarity: float, *, is_new: bool = False) -> None:
        if (change := abs(bpm / self.bpm - 1)) < _SAME_WITHIN:
            move = _LEAST_MOVE if change < _JITTER and not is_new else min(max(clarity, _LEAST_MOVE), _MOST_MOVE)
            bpm = self.bpm + move * (bpm - self.bpm)
        elif clarity < _SHOW_ABOVE:
            bpm = self.bpm  # Another tempo must be clear in itself to take over.
        is_clear = self._clarity > (_SHOW_ABOVE if math.isnan(self.bpm) else _HIDE_BELOW)
        self.bpm = bpm if is_clear and self._low <= bpm <= self._high else math.nan

    def _vote(self, scores: np.ndarray) -> None:
        best = int((scores + self._outside).argmax())
        votes = scores - scores.max()
        chosen = slice(max(self._choice - 1, 0), self._choice + 2)
        ratio = float(CANDIDATES_BPM[best] / CANDIDATES_BPM[self._choice])
        is_refuted = votes[chosen].max() - votes[best] < _REFUTED_BELOW and not _is_near(ratio, _RELATED)
        self._refutations = self._refutations + 1 if is_refuted else 0
        self._votes *= 0 if self._refutations >= _REFUTATIONS else _VOTES_KEPT
        self._votes += np.maximum(votes - votes[best], _LOWEST_VOTE)
        if not math.isnan(self.bpm):
            self._votes[chosen] += _LOYALTY
