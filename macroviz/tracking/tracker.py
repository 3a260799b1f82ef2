"""Runs the trackers over scored windows, and gathers their columns and events."""

import math
from collections.abc import Sequence

import numpy as np

from macroviz.features.extractor import Windows
from macroviz.features.grid import HOP_S, HOPS_PER_STEP, HOPS_PER_WINDOW
from macroviz.model.axis_names import genre_axes
from macroviz.model.legend import MUSIC, NOISE
from macroviz.model.scorer import Model, Scores
from macroviz.tracking.beats import BeatGrid, NextBeat
from macroviz.tracking.character import Character
from macroviz.tracking.columns import COLUMNS, empty_records, record_type
from macroviz.tracking.energy import Energy
from macroviz.tracking.events import Event
from macroviz.tracking.gate import Gate, is_steady_sound
from macroviz.tracking.genre import Genre, Style
from macroviz.tracking.key import Key
from macroviz.tracking.recurrent import shipped_networks
from macroviz.tracking.step import ColumnTracker, Step
from macroviz.tracking.tempo import Tempo
from macroviz.tracking.track_change import TrackChange
from macroviz.tracking.track_number import TrackNumber
from macroviz.tracking.transitions import Transitions

_LEAST_DB = -120.0
_INTERRUPTION_S = 20.0  # Music that noise interrupted for less than this is most likely still the same.
_HOPS_PER_SECOND = round(1 / HOP_S)
_STEPPED = [column for column in COLUMNS if column.type and column.per_axis is None]  # What a tracker can write.
_NO_READING = {c.name: c.empty if c.width == 1 else (c.empty,) * c.width for c in _STEPPED}
_READING_TYPE = np.dtype([(column.name, column.type, column.shape(axes=0)) for column in _STEPPED])


class Tracker:
    """Fed the windows of one unbroken stretch of sound, in order. `feature_names` are those of their features."""

    def __init__(
        self,
        model: Model,
        feature_names: Sequence[str],
        start_s: float,
        tempo_range: tuple[float, float] | None,
        first_track: int = 1,
    ) -> None:
        self._model = model
        self._feature_names = feature_names
        self._tempo_range = tempo_range
        self._first_hop = self._hop = round(start_s / HOP_S) + HOPS_PER_WINDOW
        self._gate = Gate()
        self._state: int | None = None
        self._transitions = Transitions(model.legend, start_s)
        self._track_change = TrackChange(shipped_networks())
        self._track_number = TrackNumber(first_track, self._track_change)
        self._events: list[Event] = []
        self._start_music()

    def set_tempo_range(self, tempo_range: tuple[float, float] | None) -> None:
        self._tempo.set_range(tempo_range)
        self._tempo_range = tempo_range

    def _start_music(self) -> None:
        model = self._model
        self._tempo = Tempo(self._tempo_range)
        grid = BeatGrid(self._tempo)
        # In the order in which they run: every STEP_S while the sound is steady, and then on every reading.
        self._each_step: list[ColumnTracker] = [
            Genre(model),
            Style(model),
            self._track_number,
            self._tempo,
            grid,
            Key(),
            Energy(self._feature_names),
            Character(model.legend.axes, genre_axes(model.legend)),
        ]
        self._each_reading: list[ColumnTracker] = [NextBeat(grid)]
        self._track_number.start_music(self._transitions.since)
        self._reading = dict(_NO_READING)
        self._stepped_s = -math.inf

    def _window_columns(self, windows: Windows, scores: Scores) -> dict[str, np.ndarray]:
        """The columns that need no memory, for all the windows at once."""
        columns = {"logliks": scores.logliks, "weights": scores.weights, "segment_genre": scores.genres.argmax(axis=1)}
        columns["bands"] = windows.bands
        if self._model.styles:
            columns["segment_style"] = scores.kinds[:, scores.genres.shape[1] :].argmax(axis=1)
        return columns

    def track(self, windows: Windows, scores: Scores) -> tuple[np.ndarray, list[Event]]:
        """Records (windows,) of `record_type`, and the events among them."""
        levels = np.maximum(10 * np.log10(windows.hop_powers.sum(axis=1) / HOPS_PER_WINDOW), _LEAST_DB).tolist()
        steady = is_steady_sound(windows.hop_powers).tolist()
        odds = scores.gate.tolist()
        rows = []
        for row, level_db in enumerate(levels):
            time_s = self._hop / _HOPS_PER_SECOND
            if (state := self._gate.step(time_s, level_db, steady[row], odds[row])) != self._state:
                self._enter(state, time_s)
            reading = self._reading if state == MUSIC else dict(_NO_READING)
            if state == MUSIC:
                self._follow_music(Step(time_s, windows, scores, row, reading, self._events), steady[row])
            reading.update(time=time_s, since=self._transitions.since, state=state, level_db=level_db)
            rows.append(tuple(reading.values()))
            self._hop += 1

        records = empty_records(len(rows), record_type(len(self._model.legend.axes)))
        records[list(_NO_READING)] = np.array(rows, _READING_TYPE)
        music = records["state"] == MUSIC
        of_music = slice(None) if music.all() else music  # A slice is several times as quick.
        for name, values in self._window_columns(windows, scores).items():
            records[name][of_music] = values[of_music]
        events, self._events = self._events, []
        return records, events

    def _enter(self, state: int, time_s: float) -> None:
        goes_on = self._state == NOISE and time_s - self._stepped_s < _INTERRUPTION_S
        if self._state is not None:
            self._transitions.begin_section(self._gate.began)
        self._state = state
        if state != MUSIC:
            self._events += self._transitions.announce(time_s, state)
        elif not goes_on:
            self._start_music()  # The transition is announced once the genre is known.

    def _follow_music(self, step: Step, steady: bool) -> None:
        if self._hop % _HOPS_PER_SECOND == 0:  # Steady or not: a gap between two songs is a clue.
            self._track_change.step(step)
        if steady and ((self._hop - self._first_hop) % HOPS_PER_STEP == 0 or self._stepped_s < 0):
            self._stepped_s = step.time_s
            noticed_from = len(self._events)
            for tracker in self._each_step:
                tracker.step(step)
            if step.genre_began_s is not None:
                self._transitions.begin_section(step.genre_began_s)
            transition = self._transitions.announce(step.time_s, MUSIC, step.reading["genre"])
            self._events[noticed_from:noticed_from] = transition
        for tracker in self._each_reading:
            tracker.step(step)
