"""Long runs: four sources with the library open, as fast as they go and in real time; and playback under load.

python benchmarks/soak.py [PART...] [--hours 24] [--minutes 20]

`pushed` and `history` cover --hours without waiting for them; `pushed` takes about 2 minutes for each. `real-time`
takes --minutes. `counted` and `playback` take 3 minutes together. It needs what the tests need.
"""

import argparse
import os
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.append(str(Path(__file__).parents[1] / "tests"))

import library
import live
import numpy as np
import window
from sounds import load
from stations import Icecast

import macroviz
from macroviz.audio.radio.directory import Station
from macroviz.audio.ring import Ring
from macroviz.audio.sources import DEMO
from macroviz.outputs.journal import JournalWriter, read_journal
from macroviz.session.history import History

RATE = 48_000
STATIONS = 3  # Beside the microphone.
PERIODS = 24  # Memory and processor time are noted after each.


def _open_library(main_window) -> None:
    library.fill()
    main_window.show_view("Library")
    window.run_until(lambda: main_window.view("Library").watcher.is_loaded)


def _source(path: Path, block_s: float, period_s: float, *, keeps_history: bool) -> Iterator[None]:
    """Each turn takes `period_s` of the demo through a ring buffer, an Analyzer, a journal and perhaps a history."""
    frames = round(block_s * RATE)
    blocks = cycle(load(DEMO)[: 55 * RATE].reshape(-1, frames, 2))
    ring, analyzer = Ring(3 * RATE, 2), macroviz.Analyzer(RATE, vectors=True)
    history = History(analyzer.model.legend)
    with JournalWriter(path, analyzer.model.legend, source=path.stem, started_at=1.8e9, on_trouble=print) as journal:
        while True:
            for block in islice(blocks, round(period_s / block_s)):
                ring.write(block)
                readings = analyzer.push(ring.read(ring.written - frames, ring.written)[1])
                journal.write(readings)
                if keeps_history:
                    history.extend(readings)
            yield


def _pushed(main_window, card, folder: Path, hours: float) -> window.Figures:
    """The sources take turns on a thread beside the window's, in the blocks that an input and a station come in."""
    _open_library(main_window)
    period_s = 3600 * hours / PERIODS
    sources = [_source(folder / "Microphone.mvj", 0.1, period_s, keeps_history=True)]
    sources += [_source(folder / f"Station {n}.mvj", 0.5, period_s, keeps_history=False) for n in range(STATIONS)]
    sizes_mb, times_s = [], []
    with ThreadPoolExecutor(1) as worker:
        for _ in range(PERIODS):
            began = time.process_time()
            for source in sources:
                window.run_until((turn := worker.submit(next, source)).done)
                turn.result()
            times_s.append(time.process_time() - began)
            sizes_mb.append(window.resident_mb())
    for source in sources:
        source.close()
    return {
        "after_first_period_mb": sizes_mb[0],
        "growth_mb": max(sizes_mb) - sizes_mb[0],
        "first_period_cpu_s": times_s[0],
        "last_period_cpu_s": times_s[-1],
    }


def _real_time(main_window, card, folder: Path, seconds: float) -> window.Figures:
    """The virtual microphone in the Listen view and stations in the Stations view, with the Library view in front."""
    with Icecast() as icecast:
        urls = [icecast.broadcast(DEMO, f"/{n}", "audio/mpeg", "-f", "mp3") for n in range(STATIONS)]
        main_window.show_view("Stations")
        roster = main_window.view("Stations").roster
        rows = [roster.follow(Station(url)) for url in urls]
        _open_library(main_window)
        window.run_until(lambda: all(row.journal.is_open for row in rows))
        figures = window.listen_for_gaps(main_window, card, seconds, "Library")
        times = [read_journal(row.journal.path).readings["time"] for row in rows]
        roster.close()
    missing = sum(int((np.rint(10 * np.diff(station)) - 1).sum()) for station in times)
    return figures | {"station_readings": sum(map(len, times)), "station_readings_missing": missing}


def main() -> None:
    parts = {
        "pushed": lambda: window.measure(_pushed, options.hours),
        "history": lambda: window.history_growth(options.hours),
        "real-time": lambda: window.measure(_real_time, 60 * options.minutes),
        # Every frame is numbered, so this sees losses too small to make a gap in the window.
        "counted": lambda: {"frames_missed": live.dropped_samples(min(60 * options.minutes, 150))},
        "playback": window.playback_dropouts,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--hours", type=float, default=24)
    parser.add_argument("--minutes", type=float, default=20)
    options = parser.parse_args()
    if unknown := set(options.parts).difference(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    for part in options.parts:
        for name, figure in parts[part]().items():
            print(f"{part:10}{name:28}{figure:10.2f}", flush=True)


if __name__ == "__main__":
    main()
