"""How well changes of track are found, live and in hindsight.

    python benchmarks/tracks.py CORPUS [--split test] [--set FOLDER [--save FILE.flac]]

The programmes are one-genre shows of clips, one-style sets of loops, the whole tracks one by one and as an album, and
with --set, a beatmatched half hour of a folder's whole tracks. The mixing shares no code with what the networks were
fitted on. A change is found if it is placed within 5 s of the overlap.
"""

import argparse
import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import librosa
import numpy as np
import soundfile
import soxr
from club import SET_BPM, filtered, load, swept

import macroviz
from macroviz.audio.files.folders import find_audio
from macroviz.features.grid import RATE

REACH_S = 5.0
SET_S = 1800
SHORTEST_IN_SET_S = 100
LONGEST_IN_SET_S = 240
BLEND_BEATS = (32, 64, 96)
ONSET_HOP = 160


@dataclass
class Programme:
    """`overlaps` are the seconds at which two tracks start and stop sounding together."""

    samples: np.ndarray
    overlaps: list[tuple[float, float]]


def joined(pieces: list[np.ndarray], overlaps_s: Iterable[float]) -> Programme:
    """With equal-power fades."""
    mix, overlaps = pieces[0], []
    for piece, overlap_s in zip(pieces[1:], overlaps_s, strict=False):
        count = max(round(overlap_s * RATE), 1)
        fade = np.sin(np.linspace(0, np.pi / 2, count, dtype=np.float32))
        overlaps.append(((len(mix) - count) / RATE, len(mix) / RATE))
        mix = np.concatenate([mix[:-count], mix[-count:] * fade[::-1] + piece[:count] * fade, piece[count:]])
    return Programme(mix, overlaps)


def grouped(corpus: Path, clips: list[dict[str, str]], label: str) -> Iterator[list[tuple[np.ndarray, float]]]:
    """For each value of `label`, up to 20 clips in a random order, with their tempi."""
    shuffled = [clips[index] for index in np.random.default_rng(1).permutation(len(clips))]
    for _, group in groupby(sorted(shuffled, key=lambda clip: clip[label]), lambda clip: clip[label]):
        yield [(load(corpus / clip["path"]), float(clip["bpm"] or 0)) for clip in list(group)[:20]]


def loop_set(loops: list[tuple[np.ndarray, float]]) -> Programme:
    """Each loop plays for 96 s at the set's tempo, with a filter sweep in the middle, and blends for 16 s."""
    set_bpm = np.median([bpm for _, bpm in loops])
    pieces = [np.resize(at_speed(loop, np.clip(set_bpm / bpm, 0.9, 1.1)), 96 * RATE) for loop, bpm in loops]
    for piece in pieces:
        piece[44 * RATE : 52 * RATE] = swept(piece[44 * RATE : 52 * RATE], 60, 1500, "high")
    return joined(pieces, [16] * len(pieces))


def at_speed(samples: np.ndarray, speed: float) -> np.ndarray:
    return soxr.resample(samples, RATE * speed, RATE)


def on_the_beat(samples: np.ndarray) -> np.ndarray:
    """A track as it was written, intro and breakdowns too, pitched to SET_BPM and cut to whole beats of it."""
    onsets = librosa.onset.onset_strength(y=samples, sr=RATE, hop_length=ONSET_HOP)
    times = np.arange(len(onsets)) * ONSET_HOP / RATE
    rough_bpm = librosa.feature.tempo(onset_envelope=onsets, sr=RATE, hop_length=ONSET_HOP, start_bpm=SET_BPM)[0]
    rough_bpm *= 2.0 ** np.rint(np.log2(SET_BPM / rough_bpm))
    # Over minutes, only the exact tempo keeps the half beats in phase.
    size = 1 << 21
    tempi = np.fft.rfftfreq(size, times[1]) * 30
    bpm = tempi[np.argmax(np.abs(np.fft.rfft(onsets - onsets.mean(), size)) * (np.abs(tempi / rough_bpm - 1) < 0.03))]
    phases = np.bincount((times * bpm / 60 % 1 * 32).astype(int), onsets)
    samples = at_speed(samples[round(phases.argmax() / 32 * 60 / bpm * RATE) :], SET_BPM / bpm)
    bars = int((min(len(samples) / RATE - 5, LONGEST_IN_SET_S)) * SET_BPM / 240)
    return samples[: round(bars * 240 / SET_BPM * RATE)]


def whole_set(paths: list[Path]) -> Programme:
    """Half an hour of whole tracks, with blends of 8 to 24 bars in whose middle the bass is swapped."""
    pieces: list[np.ndarray] = []
    overlaps_s: list[float] = []
    for index, path in enumerate(np.random.default_rng(0).permutation(paths)):
        piece = on_the_beat(load(path))
        if len(piece) < SHORTEST_IN_SET_S * RATE:
            continue
        if pieces:
            overlaps_s.append(BLEND_BEATS[index % len(BLEND_BEATS)] * 60 / SET_BPM)
            half = round(overlaps_s[-1] / 2 * RATE)
            piece[:half] = filtered(piece[:half], 250, "high")
            pieces[-1][-half:] = filtered(pieces[-1][-half:], 250, "high")
        pieces.append(piece)
        if sum(map(len, pieces)) / RATE - sum(overlaps_s) > SET_S:
            break
    return joined(pieces, overlaps_s)


def report(name: str, programmes: Iterable[Programme]) -> None:
    changes, minutes = 0, 0.0
    reported = {"live": 0, "hindsight": 0}
    errors_s: dict[str, list[float]] = {"live": [], "hindsight": []}
    second_figure_s: dict[str, list[float]] = {"live": [], "hindsight": []}
    for programme in programmes:
        readings = macroviz.analyze(programme.samples, sample_rate=RATE)
        changes += len(programme.overlaps)
        minutes += len(programme.samples) / RATE / 60
        live = [(event.began, event.time) for event in readings.events if event.type == "track"]
        settled = [(track.start, track.blend) for track in readings.tracks()[1:]]
        for way, found in ("live", live), ("hindsight", settled):
            reported[way] += len(found)
            for start_s, end_s in programme.overlaps:
                middle_s = (start_s + end_s) / 2
                near = [change for change in found if start_s - REACH_S <= change[0] <= end_s + REACH_S]
                for placed_s, other_s in near[:1]:
                    errors_s[way].append(abs(placed_s - middle_s))
                    second_figure_s[way].append(other_s - middle_s if way == "live" else abs(other_s - end_s + start_s))
    print(f"{name}: {minutes:.0f} min, {changes} changes")
    for way, words in ("live", "noticed {:.1f} s after the middle"), ("hindsight", "the blend's length {:.1f} s off"):
        found, false = len(errors_s[way]), reported[way] - len(errors_s[way])
        line = f"  {way:10} found {found}, missed {changes - found}, false {false} ({false / minutes:.2f} a minute)"
        if found:
            line += f"; medians: placed {np.median(errors_s[way]):.1f} s off, "
            line += words.format(np.median(second_figure_s[way]))
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--set", type=Path, help="a folder of whole dance tracks")
    parser.add_argument("--save", type=Path, help="keeps that set as audio")
    arguments = parser.parse_args()
    corpus = arguments.corpus
    with (corpus / "clips.csv").open(encoding="utf-8") as file:
        clips = [clip for clip in csv.DictReader(file) if clip["path"].startswith(f"{arguments.split}/")]

    songs = [
        clip for clip in clips if not clip["loop"] and not clip["style"] and clip["genre"] not in ("speech", "noise")
    ]
    shows = (joined([clip for clip, _ in show], [2] * len(show)) for show in grouped(corpus, songs, "genre"))
    report("One-genre shows", shows)
    loops = [clip for clip in clips if clip["style"] and clip["bpm"]]
    report("One-style sets of loops", map(loop_set, grouped(corpus, loops, "style")))
    wholes = [load(path) for path in find_audio(corpus / f"{arguments.split}-whole")]
    report("Whole tracks, one by one", (Programme(samples, []) for samples in wholes))
    report("Whole tracks, end to end", [joined(wholes, [0] * len(wholes))])
    if arguments.set:
        night = whole_set(find_audio(arguments.set))
        report("Beatmatched whole tracks", [night])
        print("  overlaps, s:", ", ".join(f"{start_s:.0f} to {end_s:.0f}" for start_s, end_s in night.overlaps))
        if arguments.save:
            soundfile.write(arguments.save, 0.9 * night.samples / np.abs(night.samples).max(), RATE)


if __name__ == "__main__":
    main()
