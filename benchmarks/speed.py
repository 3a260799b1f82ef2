"""The table of speeds, from one run: `python benchmarks/speed.py ../shared/corpus/test-whole`.

The folder's music is joined into the long files. It needs the `bench` extra and what the tests need, and 7 minutes.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # As the command line sets it, and for the peers alike.
sys.path.append(str(Path(__file__).parents[1] / "tests"))

import live
import numpy as np
import peers
import window
from sounds import ffmpeg, load, mono, save
from timing import MACROVIZ, cost, seconds_per_call

import macroviz
from macroviz.audio.files.folders import find_audio

Rows = Iterator[tuple[str, str]]


def ratio(ours: float, theirs: float, unit: str = "s") -> str:
    return f"{theirs / ours:.2f}× ({ours:.3g} {unit} against {theirs:.3g} {unit})"


def make_mixes(music: Path, folder: Path) -> None:
    """Stereo MP3 at 44.1 kHz and 192 kbit/s, named after their minutes."""
    samples = np.resize(np.concatenate([load(path) for path in find_audio(music)[:8]]), (1200 * 48_000, 2))
    samples[:, 1] = np.roll(samples[:, 1], 300) + np.random.default_rng(0).normal(0, 0.003, len(samples))
    save(folder / "20.mp3", samples, "-ar", 44_100, "-b:a", "192k")
    for minutes in 0.1, 3, 120, 240:
        ffmpeg("-stream_loop", -1, "-i", folder / "20.mp3", "-t", 60 * minutes, "-c", "copy", folder / f"{minutes}.mp3")
    save(folder / "96k.flac", np.tile(samples[: 180 * 48_000], 4), "-ar", 96_000, "-compression_level", 0)


def files(folder: Path) -> Rows:
    analyze = *MACROVIZ, "analyze", "--out", folder / "out"
    ours = cost(*analyze, folder / "20.mp3", runs=5)
    for peer in "essentia", "librosa":
        theirs = cost(sys.executable, peers.__file__, peer, folder / "20.mp3", runs=3)
        yield f"`analyze` of a 20-minute MP3 to CSV, against {peer}", ratio(ours.seconds, theirs.seconds)
    (crate := folder / "crate").mkdir()
    for number in range(200):
        shutil.copy(folder / "3.mp3", crate / f"{number}.mp3")
    one, both = (cost(*analyze, crate, "--jobs", jobs).seconds for jobs in (1, 2))
    yield "200 tracks of 3 minutes on 2 cores, against `--jobs 1`", ratio(both, one)
    long = cost(*analyze, folder / "240.mp3")
    yield "Peak memory of `analyze` on a 4-hour mix", f"{long.peak_mb:.0f} MB (in {long.seconds:.0f} s)"


def one_update(folder: Path) -> Rows:
    """Both are given mono at 16 kHz. They take turns, so that a busy moment of the machine falls on both."""
    samples = mono(folder / "3.mp3")[: 60 * peers.RATE]
    analyzer, blocks = macroviz.Analyzer(peers.RATE), cycle(samples.reshape(600, -1))
    calls = (lambda: analyzer.push(next(blocks)), 600), (lambda: peers.librosa_features(samples[-3 * peers.RATE :]), 60)
    ours, theirs = 1000 * np.median([[seconds_per_call(*call) for call in calls] for _ in range(7)], axis=0)
    yield "One live update, against librosa on the window", ratio(ours, theirs, "ms")


def on_screen(folder: Path) -> Rows:
    yield "From the device to a reading, 95th percentile", f"{live.latency_ms():.0f} ms"
    yield "Frame time with 8 hours of history, 95th percentile", f"{window.frame_times()['frame_p95_ms']:.1f} ms"
    shares = *window.cpu_shares().values(), live.monitor_cpu_percent()
    yield "Share of one core: window; minimised; `monitor`", "{:.1f}%; {:.1f}%; {:.1f}%".format(*shares)
    yield "Launch to window: nothing compiled; usual", "{:.2f} s; {:.2f} s".format(*window.launch_times().values())
    times = window.opening_times(folder / "120.mp3").values()
    yield "A 2-hour mix: sound and dot; a far seek; the whole timeline", "{:.2f} s; {:.2f} s; {:.0f} s".format(*times)


def others(folder: Path) -> Rows:
    analyze = *MACROVIZ, "analyze", "--out", folder / "out"
    yield "`analyze` of 6 s", f"{cost(*analyze, folder / '0.1.mp3', runs=3).seconds:.2f} s"
    yield "`analyze` of 3 minutes of 96 kHz 8-channel FLAC", f"{cost(*analyze, folder / '96k.flac').seconds:.1f} s"
    yield "`analyze --features` of 20 minutes", f"{cost(*analyze, folder / '20.mp3', '--features').seconds:.1f} s"
    samples = load(folder / "20.mp3")
    for name, frames, runs in ("64 frames", 64, 50_000), ("20 minutes", len(samples), 1):
        analyzer, blocks = macroviz.Analyzer(48_000), cycle(samples[: frames * runs].reshape(runs, -1, 2))
        speed = frames / 48_000 / seconds_per_call(lambda: analyzer.push(next(blocks)), runs)  # noqa: B023
        yield f"`Analyzer.push` of {name} at a time, 48 kHz stereo", f"{speed:.0f}× real time"
    for name, hours in ("3 minutes", 0.05), ("8 hours", 8):
        times = {key.split("_")[1]: value for key, value in window.export_times(hours).items() if key.endswith("_s")}
        yield f"A journal of {name}: {'; '.join(times)}", "; ".join(f"{value:.2f}" for value in times.values()) + " s"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        make_mixes(Path(sys.argv[1]), Path(scratch))
        print("| What | Measured |\n|---|---|")
        for rows in files, one_update, on_screen, others:
            for what, measured in rows(Path(scratch)):
                print(f"| {what} | {measured} |", flush=True)
