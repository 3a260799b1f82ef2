"""How the beat curves of the last 8 s repeat, and what that says for each possible tempo.

A tempo shows both in the autocorrelation, which also peaks at its half and its third, and in the spectrum, which
also peaks at its double and its triple. Read together they leave one (Peeters, 2007).
"""

import numpy as np

from macroviz.features.beat_curves import BEAT, CURVE_FRAMES, CURVE_RATE, ONSETS, PHASE

RANGE_BPM = (40.0, 260.0)
CANDIDATES_BPM = np.geomspace(*RANGE_BPM, 131)  # 1.4% apart.

_FFT_SIZE = 1024  # Over twice CURVE_FRAMES, so that no lag wraps around.
_LAG_RATE = 2 * CURVE_RATE  # The autocorrelation is interpolated to lags of 10 ms.
_LAGS = 500
_LEAST_POWER = 1e-3  # Keeps a flat curve's chance ripples from being scaled up into a pulse.
_SURE_PHASE = 0.35  # The RMS size of the phase from which the network is believed. Noise gives about 0.17.
_MOST_MULTIPLES = 8
_PEAK_REACH = 3  # Lags to each side of a multiple of the period, within which its peak is looked for.

# (rows, curves): the spectra are pooled into five rows: the beat, the phase, and the onsets of three bands.
_POOL = np.zeros((5, 6), np.float32)
_POOL[0, BEAT] = 1
_POOL[1, PHASE] = 1
_POOL[2:, ONSETS] = np.eye(3)

# The oldest frames fade in slowly and the newest hardly fade, so that a new track soon outweighs the last.
_TAPER = np.interp(np.arange(CURVE_FRAMES), [0, 0.6 * CURVE_FRAMES, CURVE_FRAMES - 10, CURVE_FRAMES], [0.1, 1, 1, 0])
_TAPER = _TAPER.astype(np.float32)
# (_LAGS,): the share of the tapered curve that still overlaps itself at each lag.
_OVERLAP = np.fft.irfft(np.abs(np.fft.rfft(_TAPER, _FFT_SIZE)) ** 2, 2 * _FFT_SIZE)[:_LAGS]
_OVERLAP /= _OVERLAP[0]

# (places, candidates): where each candidate is looked for. Lags are in beats, and frequencies in cycles per beat.
_BEATS = [1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4, 1, 3 / 2, 2, 3, 4]
_LAG_INDEX = np.rint(np.outer(_BEATS, 60 * _LAG_RATE / CANDIDATES_BPM)).astype(int).clip(max=_LAGS - 1)
_CYCLES = [1 / 2, 1, 2, 3, 4]
_BIN_INDEX = np.rint(np.outer(_CYCLES, CANDIDATES_BPM / 60 * _FFT_SIZE / CURVE_RATE)).astype(int)
_OCTAVES = np.log2(CANDIDATES_BPM / 120).astype(np.float32)
_PLACE = np.array([2 * _OCTAVES, 2 * _OCTAVES**2])


class Pulse:
    """The repetition in beat curves (frames, 6), of CURVE_FRAMES at most."""

    def __init__(self, curves: np.ndarray) -> None:
        taper = _TAPER[-len(curves) :]
        phase = curves[:, PHASE]
        self._belief = min(float(np.vdot(phase, phase)) / len(curves) / _SURE_PHASE**2, 1) ** 0.5
        padded = np.zeros((curves.shape[1], _FFT_SIZE), np.float32)
        tapered = np.subtract(curves.T, (taper @ curves / taper.sum())[:, None], out=padded[:, : len(curves)])
        tapered *= taper
        spectra = _POOL @ np.square(np.abs(np.fft.rfft(padded, norm="forward")))
        self._powers = spectra.sum(axis=1, keepdims=True) * 8 + _LEAST_POWER  # (rows, 1), near each row's variance.
        self._spectra = spectra * (4 / self._powers)
        # (rows, _LAGS), with nearly 1 at lag 0.
        self._correlations = np.fft.irfft(self._spectra, 2 * _FFT_SIZE, norm="forward")[:, :_LAGS]

    def clues(self) -> np.ndarray:
        """(candidates, 82), the tempo network's input.

        For each row: its autocorrelation at parts and multiples of the candidate's beat, its spectrum at the beat's
        harmonics, and its strength. Then how far the candidate lies from 120 bpm.
        """
        found = (
            2 * self._correlations.take(_LAG_INDEX, axis=1),
            5 * np.sqrt(self._spectra.take(_BIN_INDEX, axis=1)),
            np.sqrt(self._powers).repeat(len(CANDIDATES_BPM), axis=1),
            _PLACE,
        )
        return np.concatenate(found, axis=None).reshape(-1, len(CANDIDATES_BPM)).T

    def refine(self, bpm: float) -> tuple[float, float]:
        """The tempo near `bpm` that best fits the beat curve's peaks of autocorrelation, and its clarity.

        Each peak is placed by a parabola. The period is the least-squares slope of the peaks' lags against their
        multiples, weighted by height. The clarity is their mean height, lowered where the network doubts the phase:
        1 for a metronome, and under 0.1 by chance.
        """
        correlation = (self._correlations[0] / _OVERLAP).tolist()
        period = 60 * _LAG_RATE / bpm
        multiples = range(1, min(int(0.8 * _LAGS / period), _MOST_MULTIPLES) + 1)
        products = squares = heights = 0.0
        for multiple in multiples:
            centre = round(multiple * period)
            lag = max(range(centre - _PEAK_REACH, centre + _PEAK_REACH + 1), key=correlation.__getitem__)
            before, top, after = correlation[lag - 1 : lag + 2]
            if top > max(before, after, 0):
                products += top * multiple * (lag + (before - after) / (before - 2 * top + after) / 2)
                squares += top * multiple * multiple
                heights += top
                period = products / squares
        return 60 * _LAG_RATE / period, self._belief * heights / len(multiples)
