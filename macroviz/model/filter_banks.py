"""The backbone's first layer: filters that slide over the mel spectrogram, in time and along the bands."""

from collections.abc import Sequence

import numpy as np

from macroviz.features.mel import BANDS, ROWS_PER_HOP
from macroviz.features.memory import Memory, sliding

BANK_STRIDE = 2  # Rows of the spectrogram to each row of the filter banks' output.
COARSE_BANDS = BANDS // 3
# Rows. The tagger centres its filters on one moment, and learned what they say together. So short filters wait for the
# middle of those of 32 rows, 0.27 s. The few longer ones lose little by running late.
_DELAY = 16
_OUTPUTS_AT_ONCE = 48  # Their responses at every position then stay in the processor's cache.

# The Fourier transform along the bands and its inverse, as real matrices, which BLAS applies fastest.
_TERMS = BANDS // 2 + 1
_WAVES = np.fft.rfft(np.eye(BANDS))
_FORWARD = np.hstack((_WAVES.real, _WAVES.imag), dtype=np.float32)  # (BANDS, real terms and then imaginary ones)
# (BANDS, each term's real and imaginary part in turn)
_INVERSE = np.fft.irfft(np.eye(2 * _TERMS).view(complex), BANDS).T.astype(np.float32, order="C")


class FilterBanks:
    """`banks` are (rows, bands, filters). Each filter gives its strongest response anywhere along the bands."""

    def __init__(self, banks: Sequence[np.ndarray]) -> None:
        self._banks = [_NarrowBank(bank) if bank.shape[1] == 1 else _WideBank(bank) for bank in banks]
        # For each, the ages of the oldest row that it reads and of the first that it does not.
        waits = [max(_DELAY - len(bank) // 2, 0) for bank in banks]
        self._ages = [(wait + len(bank), wait) for wait, bank in zip(waits, banks, strict=True)]
        self._reach = max(_DELAY + 1, *(oldest for oldest, _ in self._ages))

    def __call__(self, mel: np.ndarray, memory: Memory) -> np.ndarray:
        """(rows / BANK_STRIDE, filters + COARSE_BANDS) from whole hops: the responses, then a coarse spectrum.

        The filters hear what sounds but not at which pitch. The spectrum says where.
        """
        rows = memory.with_past("backbone mel", mel, self._reach - BANK_STRIDE, steady=True)
        found = [
            bank.strongest(rows[self._reach - oldest : len(rows) - wait])
            for bank, (oldest, wait) in zip(self._banks, self._ages, strict=True)
        ]
        recent = sliding(rows, self._reach, BANK_STRIDE)
        pairs = recent[:, -_DELAY - 1] + recent[:, -_DELAY]
        return np.concatenate([*found, pairs[:, ::3] + pairs[:, 1::3] + pairs[:, 2::3]], axis=1)


class _NarrowBank:
    """Filters one band wide. Shifted copies of them give all of a hop's outputs in one product."""

    def __init__(self, bank: np.ndarray) -> None:
        self._filters = bank.shape[2]
        shifts = range(0, ROWS_PER_HOP, BANK_STRIDE)
        self._weights = np.vstack([np.pad(bank[:, 0].T, [(0, 0), (shift, shifts[-1] - shift)]) for shift in shifts])

    def strongest(self, rows: np.ndarray) -> np.ndarray:
        """(outputs, filters) from (rows, BANDS), at every BANK_STRIDE-th place where the filters fit."""
        responses = (self._weights @ sliding(rows, self._weights.shape[1], ROWS_PER_HOP)).ravel()
        # Over so short an axis, `max` is a third as fast.
        return np.maximum.reduceat(responses, np.arange(0, len(responses), BANDS)).reshape(-1, self._filters)


class _WideBank:
    """Filters many bands wide. Their correlation with the bands is a product of Fourier terms: a third of the work."""

    def __init__(self, bank: np.ndarray) -> None:
        self._length, width, self._filters = bank.shape
        terms = np.fft.rfft(np.pad(bank, [(0, 0), (0, BANDS - width), (0, 0)]), axis=1).transpose(1, 2, 0)
        # Multiplying by a term's conjugate, in real numbers: (terms, 2 parts × filters, rows × 2 parts).
        to_real, to_imaginary = np.stack((terms.real, terms.imag), axis=3), np.stack((-terms.imag, terms.real), axis=3)
        self._weights = np.hstack((to_real, to_imaginary), dtype=np.float32).reshape(_TERMS, 2 * self._filters, -1)
        self._inverse = _INVERSE[: BANDS - width + 1]  # At later positions the filters would wrap around.

    def strongest(self, rows: np.ndarray) -> np.ndarray:
        """(outputs, filters) from (rows, BANDS), at every BANK_STRIDE-th place where the filters fit."""
        terms = sliding(rows @ _FORWARD, self._length, BANK_STRIDE).reshape(-1, 2 * self._length, _TERMS)
        found = []
        for start in range(0, len(terms), _OUTPUTS_AT_ONCE):
            products = self._weights @ np.ascontiguousarray(terms[start : start + _OUTPUTS_AT_ONCE].T)
            responses = self._inverse @ products.reshape(2 * _TERMS, -1)
            found.append(responses.max(axis=0).reshape(self._filters, -1).T)
        return np.concatenate(found)
