"""The shape of the short spectrum, and how it moves."""

import numpy as np

from macroviz.features.frames import SHORT_HZ, Frames, log_deviation, log_of
from macroviz.features.memory import Named

_KHZ = SHORT_HZ / 1000
_MOMENTS = np.stack([_KHZ, _KHZ**2, _KHZ > 1.5], axis=1).astype(np.float32)
_SHAPE = ("centroid", "spread", "brightness", "entropy", "flatness", "shape_flux")
_PAIRS = np.flatnonzero(np.triu(np.ones((8, 8)), 1))


def timbre(frames: Frames) -> Named:
    """The mean, variance and rate of change of the spectrum's shape, its level and its MFCCs. Frequencies in kHz.

    Each array is (windows, columns).
    """
    spectrum, bins = frames.spectrum, len(SHORT_HZ)
    share = spectrum / spectrum.sum(axis=1, keepdims=True)
    log_share = np.log(share)
    [share_before] = frames.earlier("share", share, 1)
    flux = spectrum - frames.earlier("spectrum", spectrum, 1)[0]
    centroid, square, brightness = (share @ _MOMENTS).T
    shape = [
        centroid,
        np.sqrt(np.abs(square - centroid * centroid)),
        brightness,
        np.vecdot(share, log_share) / -float(np.log(bins)),
        np.exp(log_share.sum(axis=1) / bins) * bins,
        np.abs(share - share_before).sum(axis=1),
        np.sqrt(np.vecdot(spectrum, spectrum)),
        np.sqrt(np.vecdot(flux, flux)),
    ]
    now = np.concatenate((np.array(shape).T, frames.mfcc), axis=1)
    last, earlier = frames.earlier("timbre", now, 1, 4)
    change = np.abs(np.concatenate((now[:, :8] - last[:, :8], now[:, 8:] - earlier[:, 8:]), axis=1))
    moments = frames.window_mean("timbre means", np.concatenate((now, now * now, change), axis=1))
    mean, mean_square, mean_change = moments.reshape(-1, 3, now.shape[1]).transpose(1, 0, 2)
    # RMS and flux follow the volume fader, so they are taken relative to the window's level.
    level = np.sqrt(frames.power)
    mean[:, 6:8] /= level
    mean_change[:, 6:8] /= level
    mean_square[:, 6:8] /= frames.power
    return {
        " ".join((*_SHAPE, "rms", "flux")): mean[:, :8],
        "mfcc": mean[:, 8:],
        "timbre_variance": log_deviation(mean, mean_square),
        "timbre_change": log_of(mean_change),
    }


def dynamics(frames: Frames) -> Named:
    """How eight bands rise and fall: how far, how abruptly, whether attacks outrun decays, and whether together.

    Each array is (windows, columns).
    """
    bands = frames.log_bands
    steps = np.concatenate([bands - earlier for earlier in frames.earlier("bands", bands, 1, 3, 10)], axis=1)
    sizes = np.abs(steps)
    means = frames.window_means(
        "dynamics", log=bands, power=frames.band_power, size=sizes, square=steps * steps, signed=steps * sizes
    )
    # Double precision, because a covariance is a small difference of large products here.
    by_hop = bands.reshape(frames.hops, -1, 8).astype(float)
    products = (by_hop.transpose(0, 2, 1) @ by_hop).reshape(-1, 64) / by_hop.shape[1]
    mean = means["log"].astype(float)
    covariance = frames.window_mean("products", products) - (mean[:, :, None] * mean[:, None]).reshape(-1, 64)
    deviation = np.sqrt(np.abs(covariance[:, ::9]) + 1e-2)
    size, square = means["size"] + 1e-3, means["square"] + 1e-5
    return {
        "band_level": np.log(means["power"] / frames.power),
        "band_crest": np.log(means["power"]) - means["log"],
        "band_deviation": np.log(deviation),
        "band_correlation": (covariance / (deviation[:, :, None] * deviation[:, None]).reshape(-1, 64))[:, _PAIRS],
        "band_step": np.log(size),
        "band_abruptness": np.log(square / (size * size)),
        "band_attack": means["signed"] / square,
    }


def outline(frames: Frames) -> Named:
    """The paper's other short-frame features. Crossings are per sample, and the roll-off is in kHz.

    Each array is (windows, columns).
    """
    share = frames.spectrum / frames.spectrum.sum(axis=1, keepdims=True)
    offsets = _KHZ - (share @ _KHZ)[:, None]
    squares = offsets * offsets
    variance = np.vecdot(share, squares)
    negative = frames.short_frames < 0
    per_frame = [
        (negative[:, 1:] != negative[:, :-1]).mean(axis=1, dtype=np.float32),
        np.vecdot(share, squares * offsets) / variance**1.5,
        np.vecdot(share, squares * squares) / variance**2,
        _KHZ[(share.cumsum(axis=1) < 0.85).sum(axis=1)],
    ]
    rms = frames.windows("rms", np.sqrt(np.vecdot(frames.spectrum, frames.spectrum)))
    return {
        "zero_crossing_rate skewness kurtosis rolloff": frames.window_mean("outline", np.array(per_frame).T),
        "low_energy": (rms < rms.mean(axis=1, keepdims=True)).mean(axis=1, keepdims=True),
    }
