"""Spreading a set that keeps to one corner over the whole triangle, and so over all the colours."""

import numpy as np

from macroviz.session.history import History

_MEMORY_S = 7200.0
_SAMPLES = 600
_LEAST_SAMPLES = 20
_FLOOR = 0.02  # Added to each weight, so that the difference between none and almost none does not count.
_MOST_GAIN = 8.0
_SPREAD = 1.2  # Of the stretched logarithms: most moments then have a clear colour, and few lie in a corner.
_EASING = 0.1


class Stretch:
    """Centres the set's log-ratios and scales them (Aitchison, 1986). Rougher than usual is still redder."""

    def __init__(self) -> None:
        self._centre: np.ndarray | None = None
        self._gain = 1.0

    def follow(self, history: History | None, time_s: float) -> None:
        """Moves a step towards what suits the music within two hours of `time_s`. None switches stretching off."""
        if history is None:
            self._centre, self._gain = None, 1.0
            return
        first, stop = history.count_until(time_s - _MEMORY_S), history.count_until(time_s + _MEMORY_S)
        weights = history.records["weights"][first : stop : max((stop - first) // _SAMPLES, 1)]
        ratios = _log_ratios(weights[np.isfinite(weights[:, 0])])
        if len(ratios) < _LEAST_SAMPLES:
            return
        gain = float(np.clip(_SPREAD / (np.sqrt(ratios.var(axis=0).mean()) + 1e-9), 1, _MOST_GAIN))
        if self._centre is None:
            self._centre, self._gain = ratios.mean(axis=0), gain
        self._centre += _EASING * (ratios.mean(axis=0) - self._centre)
        self._gain += _EASING * (gain - self._gain)

    def applied(self, weights: np.ndarray) -> np.ndarray:
        """Weights (rows, axes) as they are to be shown."""
        if self._centre is None:
            return weights
        stretched = np.exp(self._gain * (_log_ratios(weights) - self._centre))
        return stretched / stretched.sum(axis=1, keepdims=True)


def _log_ratios(weights: np.ndarray) -> np.ndarray:
    logarithms = np.log(weights + _FLOOR)
    return logarithms - logarithms.mean(axis=1, keepdims=True)
