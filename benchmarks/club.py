"""A beat-matched DJ set and long blends between genres, and what the tracker makes of them.

    python benchmarks/club.py CORPUS [--split test]

The mixing is done with librosa and SciPy, and shares no code with the trainer's augmentation.
"""

import argparse
from dataclasses import dataclass
from itertools import groupby, permutations
from pathlib import Path

import librosa
import numpy as np
from scipy import signal

import macroviz
from macroviz.audio.files.decode import AudioFile
from macroviz.audio.files.folders import find_audio
from macroviz.features.grid import RATE
from macroviz.training.data.corpus import read_mono

SET_BPM, SLOTS, SLOT_S, BLEND_S, BEATLESS_S = 126.0, 7, 124, 30, 15


@dataclass
class DjSet:
    samples: np.ndarray
    beatless_s: list[float]


def load(path: Path) -> np.ndarray:
    with AudioFile(path) as file:
        samples = read_mono(file, 0, 600)
    return 0.1 * samples / samples.std()


def filtered(samples: np.ndarray, hz: float, kind: str) -> np.ndarray:
    return signal.sosfilt(signal.butter(4, hz, kind, fs=RATE, output="sos"), samples)


def swept(samples: np.ndarray, from_hz: float, to_hz: float, kind: str) -> np.ndarray:
    parts, state = [], np.zeros((1, 2))
    for part, hz in zip(np.array_split(samples, 200), np.geomspace(from_hz, to_hz, 200), strict=True):
        part, state = signal.sosfilt(signal.butter(2, hz, kind, fs=RATE, output="sos"), part, zi=state)
        parts.append(part)
    return np.concatenate(parts)


def on_the_grid(samples: np.ndarray, length: int) -> np.ndarray:
    """The busiest whole bars of a track, pitched to the set's tempo, from a beat on, looped to `length`."""
    onsets = librosa.onset.onset_strength(y=samples, sr=RATE, hop_length=160)
    beats = librosa.beat.beat_track(onset_envelope=onsets, sr=RATE, hop_length=160, start_bpm=SET_BPM)[1]
    count = min(128, (len(beats) - 2) // 16 * 16)
    first = np.convolve(onsets[beats], np.ones(count + 1), "valid").argmax()
    bars = samples[160 * beats[first] : 160 * beats[first + count]]
    return np.resize(signal.resample(bars, round(count * 60 / SET_BPM * RATE)), length)


def dj_set(paths: list[Path]) -> DjSet:
    """Each track gets a filter sweep, a beatless stretch and a bass kill, and swaps bass with the next mid-blend."""
    slot, blend = round(round(SLOT_S * SET_BPM / 60) * 60 / SET_BPM * RATE), BLEND_S * RATE
    tracks = [on_the_grid(load(path), slot + blend) for path in paths[:SLOTS]]
    fade = np.sin(np.linspace(0, np.pi / 2, blend))
    mix, beatless = np.zeros(SLOTS * slot + blend), []

    def span(start_s: float, length_s: float) -> slice:
        return slice(int(start_s * RATE), int((start_s + length_s) * RATE))

    for index in range(SLOTS):
        track = tracks[index % len(tracks)].copy()
        sweep, calm, kill = span(40, 8), span(72, BEATLESS_S), span(108, 8)
        track[sweep] = swept(track[sweep], *((60, 1500, "high") if index % 2 else (7000, 400, "low")))
        pads = librosa.effects.harmonic(track[calm], margin=4.0, kernel_size=(63, 31), n_fft=1024)
        pads = filtered(pads, 150, "high")
        track[calm] = pads * 0.05 / pads.std()
        track[kill] = filtered(track[kill], 250, "high")
        beatless.append(index * slot / RATE + 72)
        if index:
            track[: blend // 2] = filtered(track[: blend // 2], 250, "high")
            track[:blend] *= fade
        if index < SLOTS - 1:
            track[-blend // 2 :] = filtered(track[-blend // 2 :], 250, "high")
            track[-blend:] *= fade[::-1]
        mix[index * slot : index * slot + len(track)] += track
    return DjSet(mix.astype(np.float32), beatless)


def blend(outgoing: np.ndarray, incoming: np.ndarray) -> np.ndarray:
    """30 s of one, 30 s of both, 30 s of the other."""
    angle = np.pi / 2 * np.clip(np.arange(3 * BLEND_S * RATE) / (BLEND_S * RATE) - 1, 0, 1)
    return np.resize(outgoing, len(angle)) * np.cos(angle) + np.resize(incoming, len(angle)) * np.sin(angle)


def report_set(folder: Path) -> None:
    night = dj_set(find_audio(folder))
    readings = macroviz.analyze(night.samples, sample_rate=RATE)
    changes = list(groupby(genre for genre in readings["genre"] if genre))[1:]
    moves = [event for event in readings.events if event.type == "character"]
    found = [any(0 <= move.time - start <= BEATLESS_S + 3 for move in moves) for start in night.beatless_s]
    print(f"set of {len(night.samples) / RATE / 60:.0f} min: {len(changes)} genre changes", end="; ")
    print(f"music {np.mean(readings['state'] == 'music'):.1%} of the time", end="; ")
    print(f"{sum(found)} of {len(found)} beatless stretches among {len(moves)} changes of character")


def report_blends(folder: Path) -> None:
    """Every ordered pair of genres, three times, from clips that alone give one section of their own genre."""
    rng = np.random.default_rng(0)
    clips = {}
    for genre in macroviz.load_model().legend.genres:
        paths = (path for path in rng.permutation(find_audio(folder / genre)))
        plain = (path for path in paths if [s.genre for s in macroviz.analyze(path).sections()] == [genre])
        clips[genre] = [load(path) for path, _ in zip(plain, range(8), strict=False)]
    counts, delays = [], []
    for before, after in 3 * list(permutations(clips, 2)):
        pair = (clips[genre][rng.integers(len(clips[genre]))] for genre in (before, after))
        changes = [e for e in macroviz.analyze(blend(*pair), sample_rate=RATE).events if e.type == "transition"]
        counts.append(min(len(changes), 2))
        delays += [change.time - 1.5 * BLEND_S for change in changes if change.after == after]
    none, one, several = np.bincount(counts, minlength=3)
    print(f"{len(counts)} blends: one transition in {one}, none in {none}, several in {several}", end="; ")
    print(f"noticed a median {np.median(delays):.1f} s after the middle")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", default="test")
    arguments = parser.parse_args()
    report_set(arguments.corpus / f"{arguments.split}-whole" / "electronic")
    report_blends(arguments.corpus / arguments.split)
