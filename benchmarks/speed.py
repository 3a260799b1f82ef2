"""The tables of speeds: `python benchmarks/speed.py CORPUS/test-whole [GROUP...] [--tiny]`.

The folder's music is joined into the long files. It needs the `bench` extra and what the tests need. With no groups it
runs those of the main table, in about 5 minutes: peers, library, long, live and launch. The others are update, window,
interfaces and features. `--tiny` only checks that they work.
"""

import argparse
import compileall
import os
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # As the command line sets it, and for the peers alike.
sys.path.append(str(Path(__file__).parents[1] / "tests"))

import library
import live
import numpy as np
import peers
import window
from sounds import ffmpeg, load, mono, save
from threadpoolctl import threadpool_info
from timing import MACROVIZ, cost, seconds_per_call

import macroviz
from macroviz.audio.files.folders import find_audio

Rows = Iterator[tuple[str, str]]
PEERS = {
    "essentia": "Essentia's frame features",
    "essentia-beats": "Essentia's beats and key",
    "librosa": "librosa's frame features",
}


@dataclass(frozen=True)
class Sizes:
    mix_minutes: float = 20
    long_hours: float = 4
    tracks: int = 200
    track_s: int = 45
    library_rows: int = 10_000
    live_s: float = 15
    history_hours: float = 8
    runs: int = 3


TINY = Sizes(0.25, long_hours=0.01, tracks=4, track_s=5, library_rows=20, live_s=8, history_hours=0.05, runs=1)


class Bench:
    """Makes the inputs in `folder`: stereo MP3 at 44.1 kHz and 192 kbit/s. Each group is a method that gives rows."""

    def __init__(self, music: Path, folder: Path, sizes: Sizes) -> None:
        self._music, self._folder, self._sizes = music, folder, sizes
        self._analyze = *MACROVIZ, "analyze", "--out", folder / "out"

    def peers(self) -> Rows:
        mix, runs = self._mix(), self._sizes.runs
        ours = cost(*self._analyze, mix, runs=runs + 2)
        for peer, name in PEERS.items():
            theirs = cost(sys.executable, peers.__file__, peer, mix, runs=runs)
            what = f"`analyze` of a {self._sizes.mix_minutes}-minute MP3 to CSV, against {name}"
            yield what, ratio(ours.seconds, theirs.seconds)

    def library(self) -> Rows:
        """Each track starts elsewhere in the mix, as the library would not analyse a copy again."""
        tracks, track_s = self._sizes.tracks, self._sizes.track_s
        (crate := self._folder / "crate").mkdir()
        starts_s = np.linspace(0, 60 * self._sizes.mix_minutes - track_s, tracks).round(1)
        cuts = (("-ss", start_s, "-t", track_s, "-c", "copy", crate / f"{start_s}.mp3") for start_s in starts_s)
        ffmpeg("-i", self._mix(), *(word for cut in cuts for word in cut))
        one, both = (
            cost(*MACROVIZ, "library", "add", crate, "--jobs", jobs, XDG_DATA_HOME=str(self._folder / f"data {jobs}"))
            for jobs in (1, 2)
        )
        what = f"{tracks} tracks of {track_s} s into the library on 2 cores, against `--jobs 1`"
        yield what, ratio(both.seconds, one.seconds)

    def long(self) -> Rows:
        hours = self._sizes.long_hours
        long = cost(*self._analyze, self._looped(3600 * hours))
        yield f"Peak memory of `analyze` on a {hours}-hour mix", f"{long.peak_mb:.0f} MB, in {long.seconds:.0f} s"

    def live(self) -> Rows:
        shares = *window.cpu_shares(self._sizes.live_s).values(), live.monitor_cpu_percent(self._sizes.live_s)
        yield "Share of one core on live input: window; minimised; `monitor`", "; ".join(f"{s:.1f}%" for s in shares)

    def launch(self) -> Rows:
        rows = self._sizes.library_rows
        times = window.launch_times(partial(library.fill, rows)).values()
        what = f"Launch to window, with a library of {rows:,}: nothing byte-compiled; usually"
        yield what, "{:.2f} s; {:.2f} s".format(*times)

    def update(self) -> Rows:
        """Both are given mono at 16 kHz. They take turns, so that a busy moment of the machine falls on both."""
        samples = mono(self._looped(61))[: 60 * peers.RATE]
        analyzer, blocks = macroviz.Analyzer(peers.RATE), cycle(samples.reshape(600, -1))
        last_window = samples[-3 * peers.RATE :]
        calls = (lambda: analyzer.push(next(blocks)), 600), (lambda: peers.librosa_features(last_window), 60)
        turns = [[seconds_per_call(*call) for call in calls] for _ in range(2 * self._sizes.runs - 1)]
        yield "One live update, against librosa on the window", ratio(*1000 * np.median(turns, axis=0), "ms")

    def window(self) -> Rows:
        seconds, hours, mix_hours = self._sizes.live_s, self._sizes.history_hours, self._sizes.long_hours / 2
        yield "From the device to a reading, 95th percentile", f"{live.latency_ms(seconds):.0f} ms"
        frame_ms = window.frame_times(hours, seconds)["frame_p95_ms"]
        yield f"Frame time with {hours} hours of history, 95th percentile", f"{frame_ms:.1f} ms"
        times = window.opening_times(self._looped(3600 * mix_hours)).values()
        what = f"A {mix_hours:g}-hour mix: sound and dot; a far seek; the whole timeline"
        yield what, "{:.2f} s; {:.2f} s; {:.0f} s".format(*times)
        for length in sorted({0.05, hours}):
            times = {key.split("_")[1]: s for key, s in window.export_times(length).items() if key.endswith("_s")}
            yield f"A journal of {length} hours: {'; '.join(times)}", "; ".join(f"{s:.2f}" for s in times.values())

    def interfaces(self) -> Rows:
        """The ways to a file's tracks, for a short file and a long one. Each but the window's includes the start-up."""
        files = self._looped(6 * self._sizes.track_s), self._looped(3600 * self._sizes.long_hours / 4)
        tracks = "import sys, macroviz; macroviz.analyze(sys.argv[1]).tracks()"
        commands = {
            "`analyze(path).tracks()`": (sys.executable, "-c", tracks),
            "`analyze` to CSV": self._analyze,
            "`analyze` to JSON, CUE and labels": (*self._analyze, "--format=json", "--format=cue", "--format=labels"),
            "`analyze` to PNG, SVG and PDF": (*self._analyze, "--format=png", "--format=svg", "--format=pdf"),
            "`analyze --features`": (*self._analyze, "--features"),
            "`report` to HTML": (*MACROVIZ, "report", "--out", self._folder / "report.html"),
            "`library add`": (*MACROVIZ, "library", "add"),
        }
        for what, command in commands.items():
            yield what, "; ".join(f"{cost(*command, file).seconds:.2f} s" for file in files)
        times = (window.opening_times(file)["timeline_full_s"] for file in files)
        yield "The window, until the timeline is full", "; ".join(f"{seconds:.2f} s" for seconds in times)

    def features(self) -> Rows:
        analyze, minutes = self._analyze, self._sizes.mix_minutes
        yield "`analyze` of 6 s", f"{cost(*analyze, self._looped(6), runs=3).seconds:.2f} s"
        samples = load(self._mix())
        opening = np.tile(samples[: 180 * 48_000], 4)
        save(flac := self._folder / "96k.flac", opening, "-ar", 96_000, "-compression_level", 0)
        what = f"`analyze` of {len(opening) / 48_000:.0f} s of 96 kHz 8-channel FLAC"
        yield what, f"{cost(*analyze, flac).seconds:.1f} s"
        for name, frames in ("64 frames", 64), (f"{minutes} minutes", len(samples)):
            runs = min(len(samples) // frames, 50_000)
            analyzer, blocks = macroviz.Analyzer(48_000), cycle(samples[: frames * runs].reshape(runs, -1, 2))
            speed = frames / 48_000 / seconds_per_call(lambda: analyzer.push(next(blocks)), runs)  # noqa: B023
            yield f"`Analyzer.push` of {name} at a time, 48 kHz stereo", f"{speed:.0f}× real time"

    def _mix(self) -> Path:
        if not (path := self._folder / "mix.mp3").exists():
            length_s = round(60 * self._sizes.mix_minutes)
            music = np.concatenate([load(track, "-t", length_s) for track in find_audio(self._music)[:8]])
            samples = np.resize(music, (length_s * 48_000, 2))
            samples[:, 1] = np.roll(samples[:, 1], 300) + np.random.default_rng(0).normal(0, 0.003, len(samples))
            save(path, samples, "-ar", 44_100, "-b:a", "192k")
        return path

    def _looped(self, seconds: float) -> Path:
        if not (path := self._folder / f"{seconds:g}.mp3").exists():
            ffmpeg("-stream_loop", -1, "-i", self._mix(), "-t", seconds, "-c", "copy", path)
        return path


MAIN_GROUPS = "peers", "library", "long", "live", "launch"
OTHER_GROUPS = "update", "window", "interfaces", "features"


def ratio(ours: float, theirs: float, unit: str = "s") -> str:
    return f"{theirs / ours:.2f}× ({ours:.3g} {unit} against {theirs:.3g} {unit})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("music", type=Path)
    parser.add_argument("groups", nargs="*", default=MAIN_GROUPS)
    parser.add_argument("--tiny", action="store_true")
    options = parser.parse_args()
    if unknown := set(options.groups).difference(MAIN_GROUPS, OTHER_GROUPS):
        parser.error(f"no such group: {', '.join(unknown)}")
    compileall.compile_dir(Path(macroviz.__file__).parent, quiet=1)  # As an installed package is, and the peers are.
    print(f"BLAS kernel: {threadpool_info()[0].get('architecture')}\n\n| What | Measured |\n|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        library.use_folder(Path(scratch))
        bench = Bench(options.music, Path(scratch), TINY if options.tiny else Sizes())
        for group in options.groups:
            for what, measured in getattr(bench, group)():
                print(f"| {what} | {measured} |", flush=True)


if __name__ == "__main__":
    main()
