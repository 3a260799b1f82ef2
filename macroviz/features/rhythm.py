"""What repeats within a window: modulation, the periodicity of onsets, and exact loops.

Onsets are the rises of the log mel spectrum (Ellis, 2007). Modulation spectra follow McKinney and Breebaart (2003).
"""

import numpy as np

from macroviz.features import banks
from macroviz.features.frames import Frames, log_of
from macroviz.features.grid import FRAME_RATE, WINDOW_S
from macroviz.features.memory import Named

_FRAMES = int(WINDOW_S * FRAME_RATE)
_FFT_SIZE = 512
LAGS = 210  # Frames. Longer lags would wrap around in the transform.
# (frequencies, 8): bands of modulation rate, with corners in Hz, from a swell to a buzz.
_RATES = banks.triangles([0, 0.5, 1.2, 2.2, 3.8, 6.5, 11, 19, 32, 50], np.fft.rfftfreq(_FRAMES, 1 / FRAME_RATE))
_TAPER = np.sqrt(banks.hann(_FRAMES))
# (LAGS,): the share of a window that still overlaps itself at each lag.
_OVERLAP = (1 - np.arange(LAGS) / _FRAMES).astype(np.float32)
_LAG_EDGES = [8, 20, 45, 100]  # Frames. The four ranges hold about a sixteenth, an eighth, a beat and a bar.
_ONSET_BANDS = banks.averages([0, 5, 14, 27, 40], 40)  # (mel bands, 4), parted near 250 Hz, 1 kHz and 3 kHz.
_CEPSTRAL = 6  # The first MFCCs. Their steps repeat only where the sound itself does, as in a loop.

# The spectra of 4 onset curves and 6 cepstral ones are pooled into the rows of the periodicity.
ALL_ONSETS = 4
TIMBRE = 5
ROWS = 6
POOL = np.zeros((ROWS, 4 + _CEPSTRAL), np.float32)
POOL[:4, :4] = np.eye(4)
POOL[ALL_ONSETS, :4] = 1
POOL[TIMBRE, 4:] = 1
# (frequencies, LAGS): from a power spectrum to its unbiased autocorrelation, by the Wiener-Khinchin theorem. For these
# few lags it is twice as quick as an inverse transform.
_INVERSE = np.fft.irfft(np.eye(_FFT_SIZE // 2 + 1), norm="forward")[:, :LAGS].astype(np.float32) / _OVERLAP


def _power(curves: np.ndarray) -> np.ndarray:
    spectra = np.abs(np.fft.rfft(curves, norm="forward"))
    return np.square(spectra, out=spectra)


class Rhythm:
    """`periodicity` is (windows, ROWS, LAGS): autocorrelations of 4 bands' onsets, of all onsets, and of the timbre.

    `onsets` is (windows, 10, frames): the curves that those are made from, less their means.
    """

    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        both = np.concatenate((frames.log_mel, frames.mfcc[:, :_CEPSTRAL]), axis=1)
        steps = both - frames.earlier("onsets", both, 2)[0]  # Over 20 ms, the length of a frame.
        self._rises = np.maximum(steps[:, :40], 0) @ _ONSET_BANDS
        # 8 band levels, 4 onset curves and 6 cepstral steps, which become (windows, 18, _FRAMES).
        rows = np.concatenate((frames.log_bands, self._rises, steps[:, 40:]), axis=1)
        curves = frames.curves("curves", rows)
        mean = frames.window_mean("curve means", rows)[:, :, None]

        # (windows, 8 bands × 8 rates): the log of each rate's share in how a band's level varies.
        levels = curves[:, :8] - mean[:, :8]
        levels *= _TAPER
        modulation = _power(levels).reshape(-1, len(_RATES)) @ _RATES + 1e-8
        self._modulation = np.log(modulation / modulation.sum(axis=1, keepdims=True)).reshape(-1, 64)

        padded = np.zeros((len(curves), POOL.shape[1], _FFT_SIZE), np.float32)
        self.onsets = np.subtract(curves[:, 8:], mean[:, 8:], out=padded[:, :, :_FRAMES])
        products = ((POOL @ _power(padded)).reshape(-1, len(_INVERSE)) @ _INVERSE).reshape(-1, ROWS, LAGS)
        self.periodicity = products / (products[:, :, :1] + 1e-9)

    def repetition(self) -> Named:
        """The modulation, and each autocorrelation's peak in four ranges of lag, its RMS and its lowest point.

        Each array is (windows, columns).
        """
        beyond = self.periodicity[:, :, 10:]  # Past the peak at lag 0.
        peaks = np.maximum.reduceat(self.periodicity, _LAG_EDGES, axis=2)
        return {
            "modulation": self._modulation,
            "onset_period": peaks[:, :TIMBRE].reshape(-1, 20),
            "timbre_period": np.log(np.maximum(peaks[:, TIMBRE], 0) + 0.03),
            "period_depth": log_of(np.sqrt(np.vecdot(beyond, beyond) / (LAGS - 10))),
            "period_trough": beyond.min(axis=2),
        }

    def pulse(self) -> Named:
        """The paper's three: the top autocorrelation peak from 40 to 200 bpm, its height, and onsets per second.

        They are (windows, 3).
        """
        correlation = self.periodicity[:, ALL_ONSETS] * _OVERLAP
        lags = np.arange(60 * FRAME_RATE // 200, 60 * FRAME_RATE // 40 + 1)
        heights = correlation[:, lags]
        is_peak = (heights > correlation[:, lags - 1]) & (heights >= correlation[:, lags + 1])
        # Listeners favour tempi within an octave of 120 bpm (Ellis, 2007).
        preference = np.exp(-0.5 * np.log2(60 * FRAME_RATE / lags / 120) ** 2)
        best = lags[np.where(is_peak, heights * preference, -1).argmax(axis=1)]

        # An event is the highest point within 30 ms, a standard deviation above the window's mean and not negligible.
        curve = self._frames.windows("onset curve", self._rises.mean(axis=1))
        middle = curve[:, 3:-3]
        around = np.max([curve[:, shift : shift - 6] for shift in (0, 1, 2, 4, 5)] + [curve[:, 6:]], axis=0)
        threshold = np.maximum(curve.mean(axis=1) + curve.std(axis=1), 0.2)
        events = ((middle > around) & (middle > threshold[:, None])).sum(axis=1)
        found = [60 * FRAME_RATE / best, self.periodicity[np.arange(len(best)), ALL_ONSETS, best], events / WINDOW_S]
        return {"tempo pulse_clarity event_density": np.array(found).T}
