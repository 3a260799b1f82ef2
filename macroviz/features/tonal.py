"""Notes in the long spectrum: how clear, steady and in tune they are. Nothing here depends on the key."""

import numpy as np

from macroviz.features import banks
from macroviz.features.frames import LONG_HZ, Frames, log_deviation, log_of
from macroviz.features.memory import Named

_BINS = len(LONG_HZ)
_EDGES = np.searchsorted(LONG_HZ, [60, 250, 500, 1000, 2000, 4000, 7100])
_OCTAVES = banks.averages(_EDGES, _BINS)
_OCTAVE_SHARES = _OCTAVES.max(axis=0)
_BASS = banks.triangles([15, 35, 55, 80, 115, 165, 235, 330], LONG_HZ[:48])
_NEIGHBOURS = 17

SEMITONES = 12 * np.log2(np.maximum(LONG_HZ, 1) / 440) + 9  # Above middle C.
CHROMA = np.maximum(0, 1 - np.abs((SEMITONES[:, None] - np.arange(12) + 6) % 12 - 6)).astype(np.float32)
CHROMA[(LONG_HZ < 100) | (LONG_HZ > 4000)] = 0

# The chroma's six Fourier terms, whose sizes describe intervals, then each band's phase against the semitone grid.
_CIRCLES = np.hstack(
    [
        CHROMA @ np.exp(2j * np.pi / 12 * np.outer(np.arange(12), np.arange(1, 7))),
        np.exp(2j * np.pi * SEMITONES)[:, None] * _OCTAVES[:, 1:5],
    ]
)
_CIRCLE_TOTALS = np.hstack([CHROMA.sum(axis=1, keepdims=True).repeat(6, axis=1), _OCTAVES[:, 1:5]])
_PITCHED = np.searchsorted(LONG_HZ, 4000, "right")
_CIRCLE_PARTS = np.hstack([_CIRCLES.view(float), _CIRCLE_TOTALS.repeat(2, axis=1)]).astype(np.float32)[:_PITCHED]


def _local_mean(rows: np.ndarray) -> np.ndarray:
    """The mean of each bin's 17 neighbours, by doubling sums: exact where a running sum would drown the treble."""
    half = _NEIGHBOURS // 2
    padded = np.concatenate((rows[:, half:0:-1], rows, rows[:, -2 : -half - 2 : -1]), axis=1).ravel()
    sums = padded
    for reach in 1, 2, 4, 8:
        sums = sums[:-reach] + sums[reach:]
    np.add(sums[:-1], padded[16:], out=padded[:-16])
    return padded.reshape(len(rows), -1)[:, :_BINS] * np.float32(1 / _NEIGHBOURS)


def _sizes(circles: np.ndarray) -> np.ndarray:
    """`circles` holds real and imaginary parts in turn."""
    return np.abs(circles.view(np.complex64))


def tonal(frames: Frames) -> Named:
    spectrum = frames.long_spectrum
    log_spectrum, power = np.log(spectrum), spectrum * spectrum
    # What stands out of its neighbourhood: the partials, without the spectrum's envelope.
    proud = np.maximum(log_spectrum - np.log(_local_mean(spectrum)), 0)
    partials = proud - _local_mean(proud)
    last, recent, old = frames.earlier("partials", partials, 1, 2, 10)

    # A partial that glides changes by its slope times the glide, as in optical flow.
    both = partials + last
    slope = np.zeros_like(both)
    np.subtract(both[:, 2:], both[:, :-2], out=slope[:, 1:-1])
    in_octaves = [spectrum, log_spectrum, power, partials * partials, partials * recent, partials * old]
    in_octaves += [(partials - last) * slope, slope * slope]
    sums = np.array([np.add.reduceat(rows, _EDGES, axis=1) for rows in in_octaves])[:, :, :-1]
    mean, mean_log, mean_power, energy, like_recent, like_old, flow, slopes = sums * _OCTAVE_SHARES
    glide = flow / (slopes + 4e-4) * 2
    clarity = np.sqrt(energy + 1e-5)
    clarity_recent, clarity_old = frames.earlier("clarity", clarity, 2, 10)
    log_mean = np.log(mean)

    parts = (proud[:, :_PITCHED] * np.sqrt(spectrum[:, :_PITCHED])) @ _CIRCLE_PARTS
    circles = parts[:, :20] / (parts[:, 20:] + 1e-12)
    circles_recent, circles_old = frames.earlier("circles", circles, 2, 8)
    bass = np.log(power[:, :48] @ _BASS + mean_power.sum(axis=1, keepdims=True) * 1e-4)

    peakiness = np.concatenate((log_mean - mean_log, np.log(mean_power) / 2 - log_mean), axis=1)
    varying = [
        log_of(np.abs(peakiness)),
        clarity,
        like_recent / (clarity * clarity_recent),
        like_old / (clarity * clarity_old),
        _sizes(circles),
        bass,
    ]
    now = np.concatenate(varying, axis=1)
    changes = [_sizes(circles - circles_recent)[:, :6], _sizes(circles - circles_old)[:, :6], np.abs(glide)]
    changes.append(np.abs(bass - frames.earlier("bass", bass, 1)[0]))
    means = frames.window_means(
        "tonal", now=now, square=now * now, change=np.concatenate(changes, axis=1), circles=circles, glide=glide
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
        "key_strength": _sizes(means["circles"]),
        "glide": means["glide"],
        "drone": np.log((held * held) @ _OCTAVES + 1e-5),
    }
