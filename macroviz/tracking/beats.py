"""When the next beat will fall: the grid of beats that best fits the beat curve, carried on into the future.

As in predominant local pulse (Grosche and Müller, 2011), the curve is compared with waves near the tempo. Adding the
waves' harmonics sharpens them into a comb, which places the grid far more finely than the curve's 20 ms frames.
"""

import math

import numpy as np

from macroviz.features.beat_curves import BEAT, CURVE_DELAY_S, CURVE_FRAMES, CURVE_RATE
from macroviz.tracking.step import Step
from macroviz.tracking.tempo import Tempo, new_music_began_s

_MEMORY_S = 3.0  # A beat this old counts 1/e as much as the newest.
_HARMONIC_WEIGHTS = np.array([1, 1, 0.8, 0.6])
_DRIFTS_HZ = np.linspace(-0.15, 0.15, 13)  # Players speed up and slow down: beats per second beside the tempo's.
_DRIFT_COST = 0.2  # The share of the best fit that the furthest drift must gain.
_PHASES = 64
_LOYALTY = 0.2  # The share of the usual fit that is granted to the grid in force.
_USUAL_SMOOTHING = 0.15
_WEAK_BELOW = 0.5  # Of the usual fit. Below it the grid runs on as it was.
_USUAL_KEPT = 0.985  # At each weak step, so that after half a minute weak beats are followed too.
_SAME_TEMPO_WITHIN = 0.12
_SETTLED_WITHIN_S = 0.005  # A grid that moved less than this skips the next step, which saves time.
_OWED_BEATS = 0.1  # A beat that the grid has just moved this far into the past is still given, at once.
_LEAST_NOTICE_S = 0.001

_AGES_S = CURVE_DELAY_S + np.arange(CURVE_FRAMES)[::-1] / CURVE_RATE
_HARMONICS = np.arange(1, len(_HARMONIC_WEIGHTS) + 1)
_TURNS = (2 * np.pi * _AGES_S).astype(np.float32)
# The newest frames fade in too: an edge that cut a beat in half would pull the grid towards the half that is left.
_FADE = np.exp(-_AGES_S / _MEMORY_S) * np.minimum(np.arange(CURVE_FRAMES, 0, -1) / 4, 1)
# (harmonics, drifts, frames): each drift's wave, weighted by age and harmonic.
_DRIFT_WAVES = np.exp(1j * np.multiply.outer(np.outer(_HARMONICS, _DRIFTS_HZ), _TURNS)) * _FADE
_DRIFT_WAVES = (_DRIFT_WAVES * _HARMONIC_WEIGHTS[:, None, None]).astype(np.complex64)
_DRIFT_COSTS = (_DRIFT_COST * np.square(_DRIFTS_HZ / _DRIFTS_HZ[-1]))[:, None].astype(np.float32)
_PHASE_WAVES = np.exp(-2j * np.pi * np.outer(_HARMONICS, np.arange(_PHASES)) / _PHASES).astype(np.complex64)
# (2 × _PHASES,): a bump about a sixth of a beat wide at phase 0, twice over so that any rotation is a slice.
_NEAR = np.exp(6 * (np.cos(2 * np.pi * np.arange(2 * _PHASES) / _PHASES) - 1)).astype(np.float32)


def grid_fits(beat_curve: np.ndarray, beats_per_s: float) -> np.ndarray:
    """(drifts, phases): how well each grid fits (CURVE_FRAMES,). A phase is how far the beat has run by now."""
    angles = _TURNS * beats_per_s
    wave = np.cos(angles) + 1j * np.sin(angles)
    waves = np.empty((len(_HARMONICS), CURVE_FRAMES), np.complex64)
    for harmonic in range(len(waves)):
        np.multiply(waves[harmonic - 1] if harmonic else beat_curve, wave, out=waves[harmonic])
    return ((_DRIFT_WAVES @ waves[:, :, None])[:, :, 0].T @ _PHASE_WAVES).real


class BeatGrid:
    """Beats fall at `beat_s` and every `period_s` from it. Both are NaN while `tempo` has none."""

    def __init__(self, tempo: Tempo) -> None:
        self._tempo = tempo
        self.beat_s = math.nan
        self.period_s = math.nan
        self._usual_fit = 0.0
        self._rests = False

    def step(self, step: Step) -> None:
        if new_music_began_s(step) is not None:
            self._usual_fit = 0.0
        self.hear(step.details_s, step.details.beat_curves)

    def hear(self, time_s: float, curves: np.ndarray) -> None:
        """`curves` is (CURVE_FRAMES, 6), and ends at `time_s`."""
        bpm = self._tempo.bpm
        if math.isnan(bpm):
            self.beat_s = self.period_s = math.nan
            return
        if self._rests:
            self._rests = False
            return
        fits = grid_fits(curves[:, BEAT], bpm / 60)
        best_fit = float(fits.max())
        scores = fits - best_fit * _DRIFT_COSTS
        if abs(self.period_s * bpm / 60 - 1) < _SAME_TEMPO_WITHIN:
            phase = (time_s - self.beat_s) / self.period_s % 1
            if self._tempo.is_held or best_fit < _WEAK_BELOW * self._usual_fit:
                self._usual_fit *= _USUAL_KEPT
                self.period_s = 60 / bpm
                self.beat_s = time_s - phase * self.period_s
                return
            self._usual_fit += _USUAL_SMOOTHING * (best_fit - self._usual_fit)
            scores += _LOYALTY * self._usual_fit * _NEAR[_PHASES - round(phase * _PHASES) :][:_PHASES]
        else:
            self._usual_fit = best_fit

        drift, place = divmod(int(scores.argmax()), _PHASES)
        before, top, after = fits[drift].take((place - 1, place, place + 1), mode="wrap").tolist()
        shift = (before - after) / min(2 * (before - 2 * top + after), -1e-9)  # To the top of their parabola.
        period_s = 1 / (bpm / 60 + float(_DRIFTS_HZ[drift]))
        beat_s = time_s - (place + min(max(shift, -2), 2)) / _PHASES * period_s
        self._rests = abs(math.remainder(beat_s - self.beat_s, self.period_s)) < _SETTLED_WITHIN_S
        self.beat_s = beat_s
        self.period_s = period_s


class NextBeat:
    """Fills `next_beat` from the grid, so that a grid which moves a little neither repeats a beat nor skips one."""

    def __init__(self, grid: BeatGrid) -> None:
        self._grid = grid
        self._next_s = math.nan
        self._last_s = -math.inf

    def step(self, step: Step) -> None:
        step.reading["next_beat"] = self.after(step.time_s)

    def after(self, time_s: float) -> float:
        beat_s, period_s = self._grid.beat_s, self._grid.period_s
        if self._next_s <= time_s:
            self._last_s = self._next_s
        if math.isnan(beat_s):
            self._next_s = math.nan
            return math.nan
        from_s = max(time_s - _OWED_BEATS * period_s, self._last_s + 0.5 * period_s)
        on_grid_s = beat_s + math.ceil((from_s - beat_s) / period_s) * period_s
        self._next_s = round(max(on_grid_s, time_s + _LEAST_NOTICE_S), 3)
        return self._next_s
