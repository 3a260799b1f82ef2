"""Changes of character: sustained moves of the dot, whatever the genre does."""

from collections import deque
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from macroviz.features.grid import STEP_S, WINDOW_S
from macroviz.model.axis_names import move_words
from macroviz.tracking.events import Event
from macroviz.tracking.step import Step

_SUSTAINED_S = 7.0
_SETTLING_S = 8.0
_MEMORY_S = 30.0
_WAIT_S = 2.0
_WAIT_IN_DOUBT_S = 6.0  # While a change of genre is building.
_MOVE = 0.22  # Of one axis' weight.


class Character:
    """Reports when an axis' weight has stayed away from its usual value, on one side, for 7 s."""

    def __init__(self, axes: tuple[str, ...], genre_axes: Collection[str] = ()) -> None:
        self._axes = axes
        self._genre_axes = genre_axes
        self._forget()

    def _forget(self) -> None:
        self._usual = np.zeros(len(self._axes))
        self._heard_s = 0.0
        self._away: deque[tuple[float, np.ndarray]] = deque(maxlen=round(_SUSTAINED_S / STEP_S))
        self._waiting: Event | None = None

    def step(self, step: Step) -> None:
        """A move waits before it is told, and is dropped if it turns out to be a change of genre."""
        if step.genre_began_s is not None:
            self._forget()
        self._waiting = move = self._find_move(step.time_s, step.scores.weights[step.row]) or self._waiting
        if move and step.time_s - move.time >= (_WAIT_IN_DOUBT_S if step.reading["heading"] >= 0 else _WAIT_S):
            self._waiting = None
            step.events.append(replace(move, time=step.time_s))

    def _find_move(self, time_s: float, weights: np.ndarray) -> Event | None:
        offsets = weights - self._usual
        if self._heard_s < _SETTLING_S or max(map(abs, offsets.tolist())) < _MOVE / 2:
            self._away.clear()
            self._heard_s += STEP_S
            self._usual += offsets * (STEP_S / min(self._heard_s, _MEMORY_S))
            return None
        self._away.append((time_s, offsets))
        if len(self._away) != self._away.maxlen:
            return None
        moves = np.sort([offsets for _, offsets in self._away], axis=0)
        typical = moves[len(moves) // 2]
        axis = int(np.abs(typical).argmax())
        if abs(typical[axis]) < _MOVE or moves[1, axis] * moves[-2, axis] <= 0:
            self._usual += offsets * (STEP_S / _MEMORY_S)
            return None
        began = self._away[0][0] - WINDOW_S / 2
        self._usual, self._heard_s = self._usual + moves.mean(axis=0), _SETTLING_S
        self._away.clear()
        return Event("character", time_s, began=round(began, 1), text=self._words(typical))

    def _words(self, move: np.ndarray) -> str:
        # What one axis loses another gains. The top one, Groovy, speaks first when it has moved nearly as far.
        axis = 0 if abs(move[0]) > 0.7 * np.abs(move).max() else int(np.abs(move).argmax())
        name = self._axes[axis]
        return move_words(name, gained=bool(move[axis] > 0), is_genre=name in self._genre_axes)
