"""Joins the steady state, genre, tempo and character, and tells of their changes."""

import math

import numpy as np

from macroviz.features.extractor import Windows
from macroviz.features.grid import HOP_S, HOPS_PER_STEP, HOPS_PER_WINDOW, WINDOW_S
from macroviz.model.legend import MUSIC, NOISE, STATES
from macroviz.model.scorer import Model, Scores
from macroviz.tracking.character import Character
from macroviz.tracking.events import Event
from macroviz.tracking.gate import Gate, is_steady_sound
from macroviz.tracking.readings import record_type
from macroviz.tracking.steady_genre import SteadyGenre
from macroviz.tracking.tempo import Tempo

_LEAST_DB = -120.0
_NAN = math.nan
_SHORTEST_SECTION_S = 0.5
_INTERRUPTION_S = 20.0


class Tracker:
    """Fed the windows of one unbroken stretch of sound, in order."""

    def __init__(self, model: Model, start_s: float, tempo_range: tuple[float, float] | None) -> None:
        self._model, self._tempo_range = model, tempo_range
        self._hop = round(start_s / HOP_S) + HOPS_PER_WINDOW
        self._since = self._start_s = round(start_s, 1)
        self._gate = Gate()
        self._state: int | None = None
        self._label = ""  # The last genre or state announced.
        self._events: list[Event] = []
        self._start_music()

    def track(self, windows: Windows, scores: Scores) -> tuple[np.ndarray, list[Event]]:
        """A record for each window, and the events among them."""
        levels = np.maximum(10 * np.log10(windows.hop_powers.sum(axis=1) / HOPS_PER_WINDOW), _LEAST_DB).tolist()
        steady, odds = is_steady_sound(windows.hop_powers).tolist(), scores.gate.tolist()
        logliks, weights, genres = scores.logliks.tolist(), scores.weights.tolist(), scores.genres.argmax(1).tolist()
        blank = [_NAN] * len(logliks[0])
        rows = []
        for i, level in enumerate(levels):
            time_s = round(self._hop * HOP_S, 1)
            if (state := self._gate.step(time_s, level, steady[i], odds[i])) != self._state:
                self._enter(state, time_s)
            if state == MUSIC:
                if steady[i] and (self._hop % HOPS_PER_STEP == 0 or self._stepped_s < 0):
                    self._step(time_s, windows, scores, i)
                genre = self._genre
                numbers = logliks[i], weights[i], genre.confidence, genre.runner_up_confidence, self._tempo.bpm
                names = genres[i], genre.genre, genre.runner_up, genre.heading
            else:
                numbers, names = (blank, blank, _NAN, _NAN, _NAN), (-1, -1, -1, -1)
            rows.append((time_s, self._since, level, *numbers, state, *names))
            self._hop += 1
        events, self._events = self._events, []
        return np.array(rows, record_type(len(blank))), events

    def _start_music(self) -> None:
        self._genre = SteadyGenre(len(self._model.legend.genres), self._model.steady_calibration)
        self._tempo = Tempo(self._tempo_range)
        self._character = Character(self._model.legend.axes)
        self._stepped_s = -math.inf

    def _enter(self, state: int, time_s: float) -> None:
        # Music that a short noise interrupted is most likely still the same.
        goes_on = self._state == NOISE and time_s - self._stepped_s < _INTERRUPTION_S
        if self._state is not None:
            self._begin_section(self._gate.began)
        self._state = state
        if state != MUSIC:
            self._announce(STATES[state], time_s)
        elif not goes_on:
            self._start_music()  # The transition is announced once the genre is known.

    def _step(self, time_s: float, windows: Windows, scores: Scores, row: int) -> None:
        # While the gate makes up its mind, talk would pass for hip-hop.
        is_music = scores.gate[row].argmax() == MUSIC or self._stepped_s < 0
        self._stepped_s, genre = time_s, self._genre
        if is_music and genre.step(time_s, scores.genres[row], scores.signatures[row], windows.periodicity[row]):
            self._begin_section(genre.began)
            self._tempo, self._character = Tempo(self._tempo_range), Character(self._model.legend.axes)
        if genre.genre >= 0:
            self._announce(self._model.legend.genres[genre.genre], time_s)
        elif self._label in STATES and time_s - self._since > 4 * WINDOW_S:
            self._announce(STATES[MUSIC], time_s)
        self._tempo.step(time_s, windows.onsets[row], float(windows.pace[row]))
        if event := self._character.step(time_s, scores.weights[row], genre_in_doubt=genre.heading >= 0):
            self._events.append(event)

    def _begin_section(self, began: float) -> None:
        self._since = round(max(began, self._since + _SHORTEST_SECTION_S), 1)

    def _announce(self, label: str, time_s: float) -> None:
        """The first section has no transition, however late or often it is named."""
        named_late = self._label == STATES[MUSIC] and label not in STATES
        if self._since > self._start_s and self._label and label != self._label and not named_late:
            self._events.append(Event("transition", time_s, min(self._since, time_s), self._label, label))
        self._label = label
