"""Test signals, and Debian's ffmpeg to save them."""

import subprocess

import numpy as np


def ffmpeg(*arguments, stdin=None):
    command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, input=stdin or b"", stdout=subprocess.PIPE, check=True).stdout


def save(path, samples, *options, rate=48_000):
    """Encodes samples (frames, channels) as the suffix and `options` say."""
    raw = "-f", "f32le", "-ar", rate, "-ac", samples.shape[1], "-i", "-"
    ffmpeg(*raw, *options, f"file:{path}", stdin=np.asarray(samples, "<f4").tobytes())
    return path


def load(path, *options):
    """Stereo at 48 kHz."""
    return np.frombuffer(ffmpeg("-i", path, *options, "-f", "f32le", "-ar", 48_000, "-ac", 2, "-"), "<f4").reshape(
        -1, 2
    )


def tone(hz, seconds, *, level=0.5, rate=48_000):
    wave = level * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate)
    return np.column_stack([wave, wave]).astype(np.float32)


def sweep(seconds, *, rate=48_000):
    """A tone that tells the time: it is at 200 + 100 t Hz."""
    t = np.arange(round(seconds * rate)) / rate
    wave = 0.5 * np.sin(2 * np.pi * (200 * t + 50 * t**2))
    return np.column_stack([wave, wave]).astype(np.float32)


def pitch_hz(samples, *, rate=48_000):
    spectrum = np.abs(np.fft.rfft(samples[:, 0] * np.hanning(len(samples)), 4 * rate))
    return spectrum.argmax() / 4


def sweep_time_s(samples, *, rate=48_000):
    """Where in `sweep` the middle of these samples is."""
    return (pitch_hz(samples, rate=rate) - 200) / 100
