"""The steady tempo."""

from functools import cache
from importlib.resources import files

import numpy as np

from macroviz.errors import MacrovizError
from macroviz.features.grid import FRAME_RATE
from macroviz.model.network import Network
from macroviz.tracking.pulse import CANDIDATES_BPM, PERIODS, RANGE_BPM, Pulse

DECIDE_EVERY_S = 2.0
_SETTLED_S = 15.0
_LOYALTY = 0.8  # Log-odds in favour of the tempo on show, which keep it from flipping between half and double.
_SHOW_ABOVE, _HIDE_BELOW = 0.05, 0.04  # Mean autocorrelation at the beat's multiples.
_SLACK = 1.01  # A set at 120 bpm is within a range that starts at 120, though it may measure 119.9.


@cache
def _judge() -> Network:
    """From a candidate's clues to its log-odds. `scripts/fit_tempo.py` fits it."""
    with (files("macroviz.trained_models") / "tempo.npz").open("rb") as file:
        arrays = dict(np.load(file))
    return Network((arrays["first"], arrays["second"]), (arrays["first_bias"], arrays["second_bias"]))


class Tempo:
    """`bpm` is NaN while there is no clear pulse within the range."""

    def __init__(self, tempo_range: tuple[float, float] | None) -> None:
        low, high = tempo_range or RANGE_BPM
        if not RANGE_BPM[0] <= low < high <= RANGE_BPM[1]:
            raise MacrovizError("the tempo range must rise, within {:.0f} to {:.0f} bpm".format(*RANGE_BPM))
        self._low, self._high = low / _SLACK, high * _SLACK
        self._bias = np.where(CANDIDATES_BPM.clip(self._low, self._high) == CANDIDATES_BPM, 0, -1e3)
        self._pulse = Pulse()
        self._decided_s, self._choice = -1e3, 0
        self.bpm = np.nan

    def step(self, time_s: float, onsets: np.ndarray, pace: float) -> None:
        """`onsets` are those of the window that ends at `time_s`."""
        new_frames = round((time_s - self._decided_s) * FRAME_RATE)
        if new_frames < DECIDE_EVERY_S * FRAME_RATE:
            return
        self._decided_s = time_s
        self._pulse.add(onsets[:, -new_frames:], pace)
        scores = _judge()(self._pulse.clues())[:, 0] + self._bias
        shown, settled = self.bpm == self.bpm, min(self._pulse.heard / FRAME_RATE / _SETTLED_S, 1)
        if shown:
            scores[max(self._choice - 2, 0) : self._choice + 3] += _LOYALTY * settled
        self._choice = int(scores.argmax())
        period, clarity = self._pulse.refine(float(PERIODS[self._choice]))
        # Chance peaks stand higher in a short average.
        clear = clarity * settled**0.75 > (_HIDE_BELOW if shown else _SHOW_ABOVE)
        bpm = 60 * FRAME_RATE / period
        self.bpm = bpm if clear and self._low <= bpm <= self._high else np.nan
