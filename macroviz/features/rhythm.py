"""What repeats within a window: modulation, the periodicity of onsets, and exact loops."""

import numpy as np

from macroviz.features import banks
from macroviz.features.frames import Frames, log_of
from macroviz.features.grid import FRAME_RATE, WINDOW_S
from macroviz.features.memory import Named

_FRAMES, _SIZE = int(WINDOW_S * FRAME_RATE), 512
LAGS = 210  # Frames. Longer lags would wrap around in the transform.
_RATES = banks.triangles([0, 0.5, 1.2, 2.2, 3.8, 6.5, 11, 19, 32, 50], np.fft.rfftfreq(_FRAMES, 1 / FRAME_RATE))
_PACE = np.tile(np.array([-1, -1, 0, 0, 0, 1, 1, 0], np.float32) / 4, 2)
_TAPER = np.sqrt(banks.hann(_FRAMES))
_OVERLAP = (1 - np.arange(LAGS) / _FRAMES).astype(np.float32)
_LAG_EDGES = [8, 20, 45, 100]
_ONSET_BANDS = banks.averages([0, 5, 14, 27, 40], 40)
_CEPSTRAL = 6

# The spectra of 4 onset curves and 6 cepstral ones are pooled into the rows of the periodicity.
ALL_ONSETS, TIMBRE, ROWS = 4, 5, 6
POOL = np.zeros((ROWS, 4 + _CEPSTRAL), np.float32)
POOL[:4, :4], POOL[ALL_ONSETS, :4], POOL[TIMBRE, 4:] = np.eye(4), 1, 1
# From a power spectrum to its autocorrelation: for these few lags, twice as quick as an inverse transform.
_INVERSE = np.fft.irfft(np.eye(_SIZE // 2 + 1), norm="forward")[:, :LAGS].astype(np.float32) / _OVERLAP


def _power(curves: np.ndarray) -> np.ndarray:
    spectra = np.abs(np.fft.rfft(curves, norm="forward"))
    return np.square(spectra, out=spectra)


class Rhythm:
    """`periodicity` is (windows, ROWS, LAGS): autocorrelations of 4 bands' onsets, of all onsets, and of the timbre.

    `onsets` is (windows, 10, frames): the curves that those are made from, less their means.
    `pace` is (windows,): how much more the bass flutters (7 to 30 Hz) than it swells (below 2 Hz), as a logarithm.
    """

    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        both = np.concatenate((frames.log_mel, frames.mfcc[:, :_CEPSTRAL]), axis=1)
        steps = both - frames.earlier("onsets", both, 2)[0]
        self._rises = np.maximum(steps[:, :40], 0) @ _ONSET_BANDS
        rows = np.concatenate((frames.log_bands, self._rises, steps[:, 40:]), axis=1)
        curves, mean = frames.curves("curves", rows), frames.window_mean("curve means", rows)[:, :, None]

        levels = curves[:, :8] - mean[:, :8]
        levels *= _TAPER
        modulation = _power(levels).reshape(-1, len(_RATES)) @ _RATES + 1e-8
        self._modulation = np.log(modulation / modulation.sum(axis=1, keepdims=True)).reshape(-1, 64)
        self.pace = self._modulation[:, :16] @ _PACE

        padded = np.zeros((len(curves), POOL.shape[1], _SIZE), np.float32)
        self.onsets = np.subtract(curves[:, 8:], mean[:, 8:], out=padded[:, :, :_FRAMES])
        products = ((POOL @ _power(padded)).reshape(-1, len(_INVERSE)) @ _INVERSE).reshape(-1, ROWS, LAGS)
        self.periodicity = products / (products[:, :, :1] + 1e-9)

    def repetition(self) -> Named:
        beyond = self.periodicity[:, :, 10:]
        peaks = np.maximum.reduceat(self.periodicity, _LAG_EDGES, axis=2)
        return {
            "modulation": self._modulation,
            "onset_period": peaks[:, :TIMBRE].reshape(-1, 20),
            "timbre_period": np.log(np.maximum(peaks[:, TIMBRE], 0) + 0.03),
            "period_depth": log_of(np.sqrt(np.vecdot(beyond, beyond) / (LAGS - 10))),
            "period_trough": beyond.min(axis=2),
        }

    def pulse(self) -> Named:
        """The paper's three: the top autocorrelation peak from 40 to 200 bpm, its height, and onsets per second."""
        correlation = self.periodicity[:, ALL_ONSETS] * _OVERLAP
        lags = np.arange(60 * FRAME_RATE // 200, 60 * FRAME_RATE // 40 + 1)
        heights = correlation[:, lags]
        is_peak = (heights > correlation[:, lags - 1]) & (heights >= correlation[:, lags + 1])
        preference = np.exp(-0.5 * np.log2(60 * FRAME_RATE / lags / 120) ** 2)
        best = lags[np.where(is_peak, heights * preference, -1).argmax(axis=1)]

        curve = self._frames.windows("onset curve", self._rises.mean(axis=1))
        middle = curve[:, 3:-3]
        around = np.max([curve[:, shift : shift - 6] for shift in (0, 1, 2, 4, 5)] + [curve[:, 6:]], axis=0)
        threshold = np.maximum(curve.mean(axis=1) + curve.std(axis=1), 0.2)
        events = ((middle > around) & (middle > threshold[:, None])).sum(axis=1)
        found = [60 * FRAME_RATE / best, self.periodicity[np.arange(len(best)), ALL_ONSETS, best], events / WINDOW_S]
        return {"tempo pulse_clarity event_density": np.array(found).T}
