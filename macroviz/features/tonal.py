"""Notes in the long spectrum: how clear, steady and in tune they are. Nothing here depends on the key."""

import numpy as np

from macroviz.features import banks
from macroviz.features.frames import LONG_HZ, Frames, log_deviation, log_of
from macroviz.features.memory import Named

_BINS = len(LONG_HZ)
_EDGES = np.searchsorted(LONG_HZ, [60, 250, 500, 1000, 2000, 4000, 7100])  # Six bands, most an octave wide.
_OCTAVES = banks.averages(_EDGES, _BINS)  # (bins, 6)
_OCTAVE_BINS = np.diff(_EDGES).astype(np.float32)
_BASS = banks.triangles([15, 35, 55, 80, 115, 165, 235, 330], LONG_HZ[:48])  # (48, 6), with corners in Hz.
_NEIGHBOURS = 17  # Bins: 133 Hz, which is several times as wide as a partial.

SEMITONES = 12 * np.log2(np.maximum(LONG_HZ, 1) / 440) + 9  # Above middle C.
# (bins, 12): each bin from 100 Hz to 4 kHz is shared between its two nearest notes (Fujishima, 1999).
CHROMA = np.maximum(0, 1 - np.abs((SEMITONES[:, None] - np.arange(12) + 6) % 12 - 6)).astype(np.float32)
CHROMA[(LONG_HZ < 100) | (LONG_HZ > 4000)] = 0

# (bins, 10) complex weights, whose weighted means are called phasors. The first six are the chroma's Fourier terms:
# their sizes tell which intervals sound, and only their angles depend on the key (Bernardes and others, 2016). The last
# four turn once a semitone, each in one band: they are large where the partials agree on a tuning.
_PHASORS = np.hstack(
    [
        CHROMA @ np.exp(2j * np.pi / 12 * np.outer(np.arange(12), np.arange(1, 7))),
        np.exp(2j * np.pi * SEMITONES)[:, None] * _OCTAVES[:, 1:5],
    ]
)
_PHASOR_TOTALS = np.hstack([CHROMA.sum(axis=1, keepdims=True).repeat(6, axis=1), _OCTAVES[:, 1:5]])
_PITCHED = np.searchsorted(LONG_HZ, 4000, "right")
# (_PITCHED, 40): the real and imaginary weights in turn, and then the totals that divide them, for one real product.
_PHASOR_PARTS = np.hstack([_PHASORS.view(float), _PHASOR_TOTALS.repeat(2, axis=1)]).astype(np.float32)[:_PITCHED]


def _local_mean(rows: np.ndarray) -> np.ndarray:
    """The mean of each bin's 17 neighbours, by doubling sums: exact where a running sum would drown the treble."""
    half = _NEIGHBOURS // 2
    padded = np.concatenate((rows[:, half:0:-1], rows, rows[:, -2 : -half - 2 : -1]), axis=1).ravel()
    sums = padded
    for reach in 1, 2, 4, 8:
        sums = sums[:-reach] + sums[reach:]
    padded[16:] += sums[:-1]
    return padded.reshape(len(rows), -1)[:, 16:] * np.float32(1 / _NEIGHBOURS)


def _octave_means(rows: np.ndarray) -> np.ndarray:
    """(frames, 6) from (frames, bins)."""
    return np.add.reduceat(rows, _EDGES, axis=1)[:, :-1] / _OCTAVE_BINS


def _glide(partials: np.ndarray, last: np.ndarray) -> np.ndarray:
    """(frames, 6) in bins per frame, from the partials (frames, bins) now and a frame earlier.

    A partial that glides changes by its slope times the glide, as in optical flow (Lucas and Kanade, 1981).
    """
    both = partials + last
    slope = np.zeros(both.shape, np.float32)
    np.subtract(both[:, 2:], both[:, :-2], out=slope[:, 1:-1])
    return 2 * _octave_means((partials - last) * slope) / (_octave_means(slope * slope) + 4e-4)


def _sizes(phasors: np.ndarray) -> np.ndarray:
    """(frames, n) magnitudes of (frames, 2 n) real and imaginary parts in turn."""
    return np.abs(phasors.view(np.complex64))


def tonal(frames: Frames) -> Named:
    """Window means of measures of the long frames, which come every 50 ms. Most have a value for each of six bands.

    contrast         How peaked the spectrum is: its arithmetic over its geometric mean, and its RMS over its mean.
    partial_clarity  The RMS height of the partials above their surroundings, in nepers.
    partial_hold     The partials' correlation with those of 0.1 s and of 0.5 s before.
    interval, tuning The sizes of each frame's phasors, from 0 to 1.
    bass_level       The log share of the power in six bands below 330 Hz.
    tonal_variance   The log variance, within the window, of all of the above.
    tonal_change     How far the interval phasors move in 0.1 s and in 0.4 s, the size of glides, and the bass' steps.
    key_strength     The sizes of the window's mean phasors, which are large only if the harmony and tuning stay.
    glide            The partials' mean movement in bins per frame. It is negative where they rise.
    drone            The log power of the partials that last for the whole window.
    """
    spectrum = frames.long_spectrum
    log_spectrum = np.log(spectrum)
    # (frames, bins): what stands above its neighbourhood. These are the partials, without the spectrum's envelope.
    prominence = np.maximum(log_spectrum - np.log(_local_mean(spectrum)), 0)
    partials = prominence - _local_mean(prominence)
    last, recent, old = frames.earlier("partials", partials, 1, 2, 10)

    glide = _glide(partials, last)
    clarity = np.sqrt(_octave_means(partials * partials) + 1e-5)
    clarity_recent, clarity_old = frames.earlier("clarity", clarity, 2, 10)
    log_mean = np.log(_octave_means(spectrum))
    mean_power = _octave_means(spectrum * spectrum)

    parts = (prominence[:, :_PITCHED] * np.sqrt(spectrum[:, :_PITCHED])) @ _PHASOR_PARTS
    phasors = parts[:, :20] / (parts[:, 20:] + 1e-12)
    phasors_recent, phasors_old = frames.earlier("phasors", phasors, 2, 8)
    bass = np.log(np.square(spectrum[:, :48]) @ _BASS + mean_power.sum(axis=1, keepdims=True) * 1e-4)

    peakiness = np.concatenate((log_mean - _octave_means(log_spectrum), np.log(mean_power) / 2 - log_mean), axis=1)
    varying = [  # 12, 6, 6, 6, 10 and 6 columns, which the names below divide among them.
        log_of(np.abs(peakiness)),
        clarity,
        _octave_means(partials * recent) / (clarity * clarity_recent),
        _octave_means(partials * old) / (clarity * clarity_old),
        _sizes(phasors),
        bass,
    ]
    now = np.concatenate(varying, axis=1)
    changes = [_sizes(phasors - phasors_recent)[:, :6], _sizes(phasors - phasors_old)[:, :6], np.abs(glide)]
    changes.append(np.abs(bass - frames.earlier("bass", bass, 1)[0]))
    means = frames.window_means(
        "tonal", now=now, square=now * now, change=np.concatenate(changes, axis=1), phasors=phasors, glide=glide
    )
    held = frames.window_mean("held", partials)
    mean = means["now"]
    return {
        "contrast": mean[:, :12],
        "partial_clarity": mean[:, 12:18],
        "partial_hold": mean[:, 18:30],
        "interval": mean[:, 30:36],
        "tuning": mean[:, 36:40],
        "bass_level": mean[:, 40:] - np.log(frames.power),
        "tonal_variance": log_deviation(mean, means["square"]),
        "tonal_change": log_of(means["change"]),
        "key_strength": _sizes(means["phasors"]),
        "glide": means["glide"],
        "drone": np.log(_octave_means(held * held) + 1e-5),
    }
