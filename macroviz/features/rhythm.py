"""What repeats within a window: modulation, the periodicity of onsets, and exact loops."""

import numpy as np

from macroviz.features import banks
from macroviz.features.frames import MEL_TO_BANDS, Frames, log_of
from macroviz.features.grid import FRAME_RATE, HOP, RATE, WINDOW_S
from macroviz.features.memory import Named

_FRAMES, _SIZE = int(WINDOW_S * FRAME_RATE), 512
LAGS = 210  # Frames. Longer lags would wrap around in the transform.
_RATES = banks.triangles([0, 0.5, 1.2, 2.2, 3.8, 6.5, 11, 19, 32, 50], np.fft.rfftfreq(_SIZE, 1 / FRAME_RATE))
_PACE = np.tile(np.array([-1, -1, 0, 0, 0, 1, 1, 0], np.float32) / 4, 2)
_TAPER = np.sqrt(banks.hann(_FRAMES))
_OVERLAP = (1 - np.arange(LAGS) / _FRAMES).astype(np.float32)
_LAG_EDGES = [8, 20, 45, 100]
_CEPSTRAL = 7
ALL_ONSETS = 8  # A row of the periodicity.

# The bass waveform at 500 Hz, where a drum machine repeats itself sample for sample and a drummer does not.
_THINNING = 32
_BASS_FILTER = np.hanning(2 * _THINNING + 2)[1:-1].reshape(2, -1).T.astype(np.float32)
_BASS_LAG_EDGES, _BASS_LAGS, _BASS_SIZE = [15, 50, 125, 300, 600], 1050, 2560
_BASS_OVERLAP = (1 - np.arange(_BASS_LAGS) / (WINDOW_S * RATE / _THINNING)).astype(np.float32)

# Rows of the stacked curves: band levels, band onsets, cepstral steps. Their spectra are pooled into 8 onset bands,
# all onsets, and all cepstral steps.
_POOL = np.zeros((10, 16 + _CEPSTRAL), np.float32)
_POOL[:8, 8:16], _POOL[8, 8:16], _POOL[9, 16:] = np.eye(8), 1, 1


def _autocorrelation(power: np.ndarray, lags: int) -> np.ndarray:
    products = np.fft.irfft(power)[..., :lags]
    return products / (products[..., :1] + 1e-12)


class Rhythm:
    """`periodicity` is (windows, 10, LAGS): autocorrelations of 8 bands' onsets, of all onsets, and of the timbre.

    `pace` is (windows,): how much more the bass flutters (7 to 30 Hz) than it swells (below 2 Hz), as a logarithm.
    """

    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        both = np.concatenate((frames.log_mel, frames.mfcc[:, :_CEPSTRAL]), axis=1)
        steps = both - frames.earlier("onsets", both, 2)[0]
        self._onsets = np.maximum(steps[:, :40], 0) @ MEL_TO_BANDS
        curves = frames.windows("curves", np.concatenate((frames.log_bands, self._onsets, steps[:, 40:]), axis=1))
        padded = np.zeros((len(curves), curves.shape[2], _SIZE), np.float32)
        mean = np.full(_FRAMES, 1 / _FRAMES, np.float32) @ curves
        np.subtract(curves.transpose(0, 2, 1), mean[:, :, None], out=padded[:, :, :_FRAMES])
        padded[:, :8, :_FRAMES] *= _TAPER
        self._power = np.square(np.abs(np.fft.rfft(padded, norm="forward")))
        self._correlation = _autocorrelation(_POOL @ self._power, LAGS)
        self.periodicity = self._correlation / _OVERLAP
        modulation = self._power[:, :8] @ _RATES + 1e-8
        self._modulation = np.log(modulation / modulation.sum(axis=2, keepdims=True)).reshape(-1, 64)
        self.pace = self._modulation[:, :16] @ _PACE

    def repetition(self) -> Named:
        beyond = self.periodicity[:, :, 10:]
        peaks = np.maximum.reduceat(self.periodicity, _LAG_EDGES, axis=2)
        return {
            "modulation": self._modulation,
            "onset_period": peaks[:, :9].reshape(-1, 36),
            "timbre_period": np.log(np.maximum(peaks[:, 9], 0) + 0.03),
            "period_depth": log_of(np.sqrt(np.vecdot(beyond, beyond) / (LAGS - 10))),
            "period_trough": beyond.min(axis=2),
            "bass_loop": self._bass_loop(),
        }

    def _bass_loop(self) -> np.ndarray:
        frames = self._frames
        halves = frames.samples[-frames.hops * HOP - _THINNING :].reshape(-1, _THINNING) @ _BASS_FILTER
        bass = frames.windows("bass wave", halves[:-1, 0] + halves[1:, 1]) / np.sqrt(frames.power)
        # Magnitude in place of power flattens the spectrum, so that one held note does not count as a loop.
        likeness = _autocorrelation(np.abs(np.fft.rfft(bass, _BASS_SIZE, norm="forward")), _BASS_LAGS)
        return log_of(np.maximum.reduceat(np.abs(likeness) / _BASS_OVERLAP, _BASS_LAG_EDGES, axis=1))

    def pulse(self) -> Named:
        """The paper's three: the top autocorrelation peak from 40 to 200 bpm, its height, and onsets per second."""
        correlation = self._correlation[:, ALL_ONSETS]
        lags = np.arange(60 * FRAME_RATE // 200, 60 * FRAME_RATE // 40 + 1)
        heights = correlation[:, lags]
        is_peak = (heights > correlation[:, lags - 1]) & (heights >= correlation[:, lags + 1])
        preference = np.exp(-0.5 * np.log2(60 * FRAME_RATE / lags / 120) ** 2)
        best = lags[np.where(is_peak, heights * preference, -1).argmax(axis=1)]

        curve = self._frames.windows("onset curve", self._onsets.mean(axis=1))
        middle = curve[:, 3:-3]
        around = np.max([curve[:, shift : shift - 6] for shift in (0, 1, 2, 4, 5)] + [curve[:, 6:]], axis=0)
        threshold = np.maximum(curve.mean(axis=1) + curve.std(axis=1), 0.2)
        events = ((middle > around) & (middle > threshold[:, None])).sum(axis=1)
        found = [60 * FRAME_RATE / best, self.periodicity[np.arange(len(best)), ALL_ONSETS, best], events / WINDOW_S]
        return {"tempo pulse_clarity event_density": np.array(found).T}
