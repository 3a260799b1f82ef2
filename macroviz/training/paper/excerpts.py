"""The paper's excerpts: homogeneous stretches of 3 s that lie between the peaks of a novelty curve."""

from collections.abc import Sequence

import librosa
import numpy as np
from scipy import signal

from macroviz.errors import AudioError
from macroviz.features.grid import HOP, HOP_S, HOPS_PER_WINDOW, RATE, TOP_HZ, WINDOW_S
from macroviz.features.memory import sliding
from macroviz.training.data.corpus import Track
from macroviz.training.data.windows import steady_windows

_REACH = 15  # Hops on each side of a boundary.
_LEAST_NOVELTY = 0.02  # Below this a peak is only the flicker of a steady sound.
_STEP_HOPS = 5  # Between the starts of excerpts.
# The checkerboard is the outer product of this with itself: a Gaussian that is negative before the boundary.
_SIDES = np.arange(-_REACH, _REACH) + 0.5
_KERNEL_SIDE = np.sign(_SIDES) * np.exp(-2 * (_SIDES / _REACH) ** 2)
_KERNEL_SIDE /= np.abs(_KERNEL_SIDE).sum() / np.sqrt(2)


def novelty(samples: np.ndarray) -> np.ndarray:
    """The novelty (hops,) of Foote (2000) at the start of each hop, from mono samples at RATE; 0 for no change.

    A tapered checkerboard slides along the diagonal of the self-similarity matrix.
    The similarity is the correlation of spectra, and the kernel is an outer product, so no matrix is needed.
    """
    mel = librosa.feature.melspectrogram(y=samples, sr=RATE, n_fft=2048, hop_length=HOP, n_mels=48, fmax=TOP_HZ)
    spectra = np.cbrt(mel.T / (mel.max() + 1e-20))
    spectra -= spectra.mean(axis=1, keepdims=True)
    spectra /= np.linalg.norm(spectra, axis=1, keepdims=True) + 1e-9
    padded = np.ascontiguousarray(np.pad(spectra, ((_REACH, _REACH - 1), (0, 0)), mode="symmetric"))
    return np.square(_KERNEL_SIDE @ sliding(padded, 2 * _REACH)).sum(axis=1)


def boundaries(samples: np.ndarray) -> np.ndarray:
    """The hops (changes,) at which the texture of mono (samples,) at RATE changes."""
    curve = novelty(samples)
    return signal.find_peaks(curve, height=max(2 * np.median(curve), _LEAST_NOVELTY), distance=HOPS_PER_WINDOW)[0]


def track_excerpts(track: Track, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Features (excerpts, names) and start times in seconds. Excerpts start half a second apart, and overlap."""
    features, starts = [], []
    for clip_start_s, clip in track.clips().items():
        rows, firsts = steady_windows(clip, names, _STEP_HOPS)
        if len(rows):
            changes = boundaries(clip)
            whole = changes.searchsorted(firsts, "right") == changes.searchsorted(firsts + HOPS_PER_WINDOW)
            features.append(rows[whole])
            starts.append(clip_start_s + firsts[whole] * HOP_S)
    if not sum(map(len, starts)):
        raise AudioError(f"{track.path}: has no {WINDOW_S:.0f} s of even sound")
    return np.concatenate(features), np.concatenate(starts)
