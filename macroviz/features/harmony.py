"""The paper's features of the long spectrum: spectral peaks, inharmonicity and chroma."""

import numpy as np

from macroviz.features.frames import LONG_HZ, Frames
from macroviz.features.memory import Named
from macroviz.features.tonal import CHROMA

_PEAKS = 24
_LOWER, _UPPER = np.triu_indices(_PEAKS, 1)
_BIN_HZ = float(LONG_HZ[1])
_UNIT_PARTIAL = float(np.sqrt(1 / 3))  # The height of a sine of amplitude 1 in our spectra.
_NOTES = " ".join(f"chroma_{note}" for note in "c cs d ds e f fs g gs a as b".split())  # noqa: SIM905
_ANGLES = np.outer(np.arange(12), [7 * np.pi / 6, 3 * np.pi / 2, 2 * np.pi / 3])
_TONAL_SPACE = (np.hstack([np.sin(_ANGLES), np.cos(_ANGLES)]) * np.tile([1, 1, 0.5], 2)).astype(np.float32)


def spectral_peaks(spectrum: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Hz and amplitudes (frames, 24) of the highest peaks within 40 dB of the top, by frequency; then zeros."""
    inner = spectrum[:, 1:-1]
    is_peak = (inner > spectrum[:, :-2]) & (inner >= spectrum[:, 2:]) & (inner > inner.max(axis=1, keepdims=True) / 100)
    bins = np.argpartition(inner * is_peak, -_PEAKS, axis=1)[:, -_PEAKS:]
    rows = np.arange(len(spectrum))[:, None]
    bins = bins[rows, np.argsort(bins + len(LONG_HZ) * ~is_peak[rows, bins], axis=1)]
    before, top, after = (np.log(spectrum[rows, bins + side]) for side in range(3))
    shift = np.clip((before - after) / np.minimum(2 * (before - 2 * top + after), -1e-6), -0.5, 0.5)
    amplitudes = np.exp(top - (before - after) * shift / 4) * is_peak[rows, bins] / _UNIT_PARTIAL
    return ((bins + 1).astype(np.float32) + shift) * _BIN_HZ, amplitudes


def roughness(hz: np.ndarray, amplitudes: np.ndarray) -> np.ndarray:
    """(frames,) from `spectral_peaks`: Sethares' fit to the Plomp-Levelt dissonance curve, summed over their pairs."""
    z = 0.24 * np.abs(hz[:, _UPPER] - hz[:, _LOWER]) / (0.0207 * hz[:, _LOWER] + 18.96)
    z = np.minimum(z, 10)  # Further out, exp underflows, which is slow.
    return np.vecdot(amplitudes[:, _LOWER] * amplitudes[:, _UPPER], np.exp(-3.51 * z) - np.exp(-5.75 * z))


def irregularity(amplitudes: np.ndarray) -> np.ndarray:
    """(frames,) from amplitudes (frames, peaks): squared steps between neighbouring peaks over their energy."""
    steps = np.diff(amplitudes, axis=1) * (amplitudes[:, 1:] > 0)
    return np.vecdot(steps, steps) / (np.vecdot(amplitudes, amplitudes) + 1e-30)


def inharmonicity(spectrum: np.ndarray, hz: np.ndarray, amplitudes: np.ndarray) -> np.ndarray:
    """The spectrum's mean distance from multiples of f0, which is the lowest peak within 14 dB of the top.

    It is (frames,), from 0 to 1, for a spectrum (frames, LONG_HZ) and its `spectral_peaks`.
    """
    lowest = (amplitudes >= amplitudes.max(axis=1, keepdims=True) / 5).argmax(axis=1)
    multiples = LONG_HZ / np.maximum(hz[np.arange(len(hz)), lowest], 30)[:, None]
    return 2 * np.vecdot(spectrum, np.abs(multiples - np.rint(multiples))) / spectrum.sum(axis=1)


def harmony(frames: Frames) -> Named:
    """Window means (windows, 16) of the roughness, the partials' order, the harmony's change and the chroma."""
    spectrum = frames.long_spectrum
    hz, amplitudes = spectral_peaks(spectrum)
    chroma = np.square(spectrum) @ CHROMA
    chroma /= chroma.sum(axis=1, keepdims=True)
    centroid = chroma @ _TONAL_SPACE
    move = centroid - frames.earlier("tonal centroid", centroid, 1)[0]
    others = [irregularity(amplitudes), inharmonicity(spectrum, hz, amplitudes), np.sqrt(np.vecdot(move, move))]
    means = frames.window_means(
        "harmony", roughness=roughness(hz, amplitudes)[:, None], others=np.array(others).T, chroma=chroma
    )
    return {
        "roughness": means["roughness"] / frames.power,
        "irregularity inharmonicity harmonic_flux": means["others"],
        _NOTES: means["chroma"],
    }
