"""The steady state: music, speech, noise or silence."""

import numpy as np

from macroviz.features.grid import HOP_S, WINDOW_S
from macroviz.model.legend import MUSIC, NOISE, SILENCE, SPEECH

SILENCE_DB = -85.0  # Above the dither of 16-bit audio, and far below any music.
_SILENCE_POWER = 10 ** (SILENCE_DB / 10)
_BREAK_POWER = 10 ** (-50 / 10)
_THIRDS = np.array([np.roll(np.arange(30) < 12, start) for start in (0, 9, 18)], np.float32).T / 12

_LIMIT = 3.0  # No single window is trusted beyond these log-odds.
_NEEDED, _NEEDED_FROM_MUSIC = 3.0, 4.5  # Log-odds × seconds for a change.
# Risers and sweeps sound like noise, and vocal samples like speech. After 30 s of music each needs this much more.
_TRUST, _TRUSTED_AFTER_S = {SPEECH: 4.5, NOISE: 18.0}, 30.0


def is_steady_sound(hop_powers: np.ndarray) -> np.ndarray:
    """For each window (windows, 30): is there sound in its first 1.2 s, its middle and its last?"""
    quietest, _, loudest = np.sort(hop_powers @ _THIRDS).T
    return (quietest > _BREAK_POWER * loudest) & (loudest > _SILENCE_POWER)


class Gate:
    """Sums the evidence for each other state, and changes once it is enough. A pause gives no evidence either way."""

    def __init__(self) -> None:
        self.state: int | None = None
        self._evidence = [0.0, 0.0, 0.0]
        self._began = [0.0, 0.0, 0.0]
        self._last_silence_s = 0.0
        self.began = 0.0

    def step(self, time_s: float, level_db: float, steady: bool, scores: list[float]) -> int:
        """`scores` are the window's log-odds for music, speech and noise. `began` then dates the state returned."""
        if level_db < SILENCE_DB:
            self._last_silence_s = time_s
            if self.state != SILENCE:
                self._enter(SILENCE, time_s - WINDOW_S)
        elif self.state is None or self.state == SILENCE:
            # Until sound fills the window, the features describe the edge of the silence and little else.
            if self.state is None or time_s - self._last_silence_s > WINDOW_S - HOP_S / 2:
                began = time_s - WINDOW_S if self.state is None else self._last_silence_s
                self._enter(scores.index(max(scores)), began)
                # One window chose it, so it is easily overturned.
                self._evidence = [_NEEDED / 2 * (other != self.state) for other in range(3)]
        elif steady and (any(self._evidence) or scores[self.state] < max(scores)):
            self._weigh(time_s, scores, self.state)
        assert self.state is not None
        return self.state

    def _weigh(self, time_s: float, scores: list[float], state: int) -> None:
        for other, score in enumerate(scores):
            if other == state:
                continue
            if not self._evidence[other]:
                self._began[other] = time_s - WINDOW_S / 2
            odds = max(min(score - scores[state], _LIMIT), -_LIMIT)
            self._evidence[other] = max(self._evidence[other] + odds * HOP_S, 0.0)
            needed = _NEEDED
            if state == MUSIC:
                needed = _NEEDED_FROM_MUSIC + _TRUST[other] * min(
                    (self._began[other] - self.began) / _TRUSTED_AFTER_S, 1
                )
            if self._evidence[other] > needed:
                self._enter(other, self._began[other])
                return

    def _enter(self, state: int, began: float) -> None:
        self.state, self.began = state, began
        self._evidence, self._began = [0.0] * 3, [began] * 3
