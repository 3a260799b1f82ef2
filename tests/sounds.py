"""Test signals, and Debian's ffmpeg to save them."""

import subprocess

import numpy as np

from macroviz.audio.files.decode import AudioFile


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


def read(path, start_s=0.0):
    with AudioFile(path) as file:
        blocks = list(file.blocks(start_s=start_s))
        assert all(block.dtype == np.float32 and block.shape[1] == file.channels for block in blocks)
        return np.concatenate(blocks), file


def time_at(samples, seconds, rate=48_000):
    return sweep_time_s(samples[round((seconds - 0.1) * rate) : round((seconds + 0.1) * rate)], rate=rate)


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


def mono(path):
    """As the engine hears it, at 16 kHz."""
    return np.frombuffer(ffmpeg("-i", path, "-f", "f32le", "-ar", 16_000, "-ac", 1, "-"), "<f4")


def partials(frequencies_hz, seconds, levels=1.0):
    """Mono at 16 kHz, like all that follow."""
    t = np.arange(round(seconds * 16_000)) / 16_000
    return (np.sin(2 * np.pi * np.outer(t, frequencies_hz)) * levels).sum(axis=1).astype(np.float32)


def noise(seconds, *, seed=0):
    return 0.1 * np.random.default_rng(seed).standard_normal(round(seconds * 16_000), np.float32)


def clicks(bpm, seconds):
    since_beat_s = (np.arange(round(seconds * 16_000)) / 16_000 + 0.13) % (60 / bpm)
    return noise(seconds) * (np.exp(-since_beat_s / 0.01) + 1e-4)


def drums(bpm, seconds, *, kicks=(0, 2), snares=(1, 3)):
    """Kick and snare on the given beats of each bar, and a hi-hat on every eighth."""
    beats = np.arange(round(seconds * 16_000)) / 16_000 * bpm / 60

    def since_s(hits, bar=4):
        return np.min([(beats - hit) % bar for hit in hits], axis=0) * 60 / bpm

    kick = np.sin(2 * np.pi * (55 * since_s(kicks) - 2 * np.exp(-since_s(kicks) / 0.02))) * np.exp(
        -since_s(kicks) / 0.1
    )
    snare = 3 * noise(seconds) * np.exp(-since_s(snares) / 0.05)
    hat = np.diff(noise(seconds, seed=1), prepend=0) * np.exp(-since_s([0], 0.5) / 0.015)
    return (0.5 * (kick + snare + hat)).astype(np.float32)
