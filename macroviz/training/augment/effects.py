"""What happens to music on its way to the app. Each effect takes and gives mono (samples,) at RATE."""

import av
import numpy as np
from numpy.random import Generator
from scipy import fft, ndimage

from macroviz.features.grid import RATE

_FRAME = 512
_WINDOW = np.sin(np.pi * (np.arange(_FRAME) + 0.5) / _FRAME).astype(np.float32)
_OCTAVES = np.log2(np.maximum(fft.rfftfreq(_FRAME, 1 / RATE), 20))


def _stft(samples: np.ndarray) -> np.ndarray:
    padded = np.pad(samples, (_FRAME // 2, _FRAME))
    return fft.rfft(np.lib.stride_tricks.sliding_window_view(padded, _FRAME)[:: _FRAME // 2] * _WINDOW)


def _istft(spectra: np.ndarray, length: int) -> np.ndarray:
    frames = fft.irfft(spectra.astype(np.complex64)) * _WINDOW
    return (frames[1:, : _FRAME // 2] + frames[:-1, _FRAME // 2 :]).ravel()[:length]


def gain(db: np.ndarray | float) -> np.ndarray:
    """Factors of amplitude, from decibels."""
    return np.exp(np.asarray(db, np.float32) * np.float32(np.log(10) / 20))


def _slope_db(octaves_past_corner: np.ndarray, db_per_octave: float) -> np.ndarray:
    """A filter's skirt: flat before its corner, and falling after a soft knee."""
    return -db_per_octave / 4 * np.logaddexp2(0, 4 * octaves_past_corner)


def _filtered(samples: np.ndarray, response_db: np.ndarray) -> np.ndarray:
    return _istft(_stft(samples) * gain(response_db), len(samples))


def _curve_db(rng: Generator, spread_db: float, knots: int) -> np.ndarray:
    return np.interp(_OCTAVES, np.linspace(_OCTAVES[1], _OCTAVES[-1], knots), rng.normal(0, spread_db, knots))


def mix(samples: np.ndarray, other: np.ndarray, below_db: float) -> np.ndarray:
    """`other`, looped to length and `below_db` quieter than `samples`, added to them."""
    other = np.resize(other, len(samples))
    return samples + other * (gain(-below_db) * samples.std() / (other.std() + 1e-12))


def swell(samples: np.ndarray, rng: Generator, spread_db: float) -> np.ndarray:
    """Comes and goes, as traffic does."""
    levels_db = rng.normal(0, spread_db, rng.integers(2, 14))
    return samples * gain(np.interp(np.arange(len(samples)), np.linspace(0, len(samples), len(levels_db)), levels_db))


def equalise(samples: np.ndarray, rng: Generator) -> np.ndarray:
    """Another mastering, or another pair of loudspeakers."""
    return _filtered(samples, _curve_db(rng, 4, int(rng.integers(3, 9))))


def microphone(samples: np.ndarray, rng: Generator) -> np.ndarray:
    """A small microphone: little bass, an uneven middle and a dull top."""
    low, high = rng.uniform(np.log2([70, 3500]), np.log2([400, 9000]))
    skirts = _slope_db(low - _OCTAVES, rng.uniform(6, 18)) + _slope_db(_OCTAVES - high, rng.uniform(6, 30))
    return _filtered(samples, skirts + _curve_db(rng, 2, 14))


def low_cut(samples: np.ndarray, rng: Generator, lowest_hz: float, highest_hz: float) -> np.ndarray:
    """Loses the bass, down to what leaks through."""
    skirt_db = _slope_db(rng.uniform(*np.log2([lowest_hz, highest_hz])) - _OCTAVES, rng.uniform(10, 36))
    return _filtered(samples, np.maximum(skirt_db, -rng.uniform(12, 40)))


def loudspeaker(samples: np.ndarray, rng: Generator) -> np.ndarray:
    """A phone or a laptop turned up: no bass, resonances, a bright tilt, and often distortion."""
    colour_db = _curve_db(rng, 4, 20) + rng.uniform(0, 3) * np.maximum(_OCTAVES - 9, 0)
    thin = _filtered(low_cut(samples, rng, 150, 900), colour_db)
    return np.tanh(thin * (rng.uniform(0.1, 1.3) / (thin.std() + 1e-12)))


def dj_mixer(samples: np.ndarray, rng: Generator) -> np.ndarray:
    """A bass kill, or a high-pass or low-pass filter on the move."""
    spectra = _stft(samples)
    kind = rng.choice(["kill", "high-pass", "low-pass"], p=[0.4, 0.3, 0.3])
    reach_hz = {"kill": (150, 350), "high-pass": (60, 1500), "low-pass": (500, 7000)}[kind]
    first, last = rng.uniform(np.log2(reach_hz[0]), np.log2(reach_hz[1]), 2)
    corner = np.linspace(first, first if kind == "kill" else last, len(spectra))[:, None]
    past = (_OCTAVES - corner if kind == "low-pass" else corner - _OCTAVES).astype(np.float32)
    return _istft(spectra * gain(np.maximum(_slope_db(past, rng.uniform(12, 30)), -60)), len(samples))


def room(samples: np.ndarray, rng: Generator) -> np.ndarray:
    """Direct sound, a few early reflections, and a diffuse tail whose treble dies first."""
    decay_s = np.exp(rng.uniform(np.log(0.2), np.log(1.2)))
    tail = _stft(rng.standard_normal(int(decay_s * RATE), np.float32))
    seconds = np.arange(len(tail))[:, None] * (_FRAME / 2 / RATE)
    damping = 1 + rng.uniform(0, 1) * 2 ** (_OCTAVES - _OCTAVES[-1])
    response = _istft(tail * gain(-60 * seconds / decay_s * damping), int(decay_s * RATE))
    response[rng.integers(30, 700, 6)] += rng.normal(0, 5, 6)
    response *= gain(rng.uniform(-10, 4)) / np.linalg.norm(response)
    response[0] += 1
    size = fft.next_fast_len(len(samples) + len(response), real=True)
    return fft.irfft(fft.rfft(samples, size) * fft.rfft(response, size), size)[: len(samples)]


def broadcast(samples: np.ndarray, rng: Generator) -> np.ndarray:
    """A station's processor: compression in two to six bands, then a soft limiter."""
    spectra = _stft(samples)
    centres = np.linspace(rng.uniform(6, 7.5), rng.uniform(11.5, 12.7), int(rng.integers(2, 7)))
    bands = np.array([np.interp(_OCTAVES, centres, row) for row in np.eye(len(centres))], np.float32)
    power = ndimage.uniform_filter1d(np.abs(spectra) ** 2 @ bands.T, int(rng.integers(2, 12)), axis=0)
    over_db = 10 * np.log10(np.maximum(power, 0) / (power.mean(axis=0) + 1e-12) + gain(-2 * rng.uniform(6, 24)))
    squeezed = _istft(spectra * (gain(-over_db * (1 - 1 / rng.uniform(2, 8))) @ bands), len(samples))
    return np.tanh(squeezed * (rng.uniform(0.1, 0.7) / (squeezed.std() + 1e-12)))


def codec(samples: np.ndarray, rng: Generator) -> np.ndarray:
    """There and back through MP3 or Opus at 16 to 32 kbit/s."""
    encoder_name, decoder_name = ("libmp3lame", "mp3float") if rng.random() < 0.7 else ("libopus", "libopus")
    encoder, decoder = av.CodecContext.create(encoder_name, "w"), av.CodecContext.create(decoder_name, "r")
    assert isinstance(encoder, av.AudioCodecContext) and isinstance(decoder, av.AudioCodecContext)
    encoder.sample_rate, encoder.layout, decoder.layout = RATE, "mono", "mono"
    encoder.format = "fltp" if encoder_name == "libmp3lame" else "flt"
    encoder.bit_rate = int(rng.choice([16_000, 24_000, 32_000]))
    encoder.options = {"compression_level": "7" if encoder_name == "libmp3lame" else "0"}
    frame = av.AudioFrame.from_ndarray(samples[None] / np.float32(np.abs(samples).max() + 1e-12), "fltp", "mono")
    frame.sample_rate = RATE
    heard = av.AudioFifo()
    for packet in encoder.encode(frame):
        for decoded in decoder.decode(packet):
            decoded.pts = None
            heard.write(decoded)
    resampled = av.AudioResampler("flt", "mono", RATE).resample(heard.read())
    return np.resize(resampled[0].to_ndarray()[0], len(samples))


def without_drums(samples: np.ndarray, rng: Generator) -> np.ndarray:
    """A breakdown: only what lasts is kept, with less bass."""
    spectra = _stft(samples)
    magnitude = np.abs(spectra)
    span = int(rng.integers(12, 40))
    lasting = ndimage.grey_opening(ndimage.uniform_filter1d(magnitude, 3, axis=0), size=(span, 1))
    mask = np.minimum(ndimage.uniform_filter1d(lasting, span // 2, axis=0) / (magnitude + 1e-12), 1)
    return _istft(spectra * mask * gain(_slope_db(rng.uniform(5, 8) - _OCTAVES, 18)), len(samples))


def coloured_noise(length: int, rng: Generator) -> np.ndarray:
    """From white to brown, with bumps."""
    colour_db = -rng.uniform(0, 7) * _OCTAVES + _curve_db(rng, rng.uniform(0, 4), 8)
    return _filtered(rng.standard_normal(length, np.float32), colour_db - colour_db.max())
