"""A day through the engine and the window's history, 20 minutes in real time, and playback under load.

python benchmarks/soak.py        (about 30 minutes; needs what the tests need)
"""

import os
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.append(str(Path(__file__).parents[1] / "tests"))

import live
import window
from sounds import load

import macroviz
from macroviz.audio.ring import Ring
from macroviz.audio.sources import DEMO
from macroviz.outputs.journal import JournalWriter
from macroviz.session.history import History

RATE, BLOCK = 48_000, 4800


def pushed(hours: int = 24) -> window.Figures:
    """Blocks of 0.1 s through the ring buffer, the Analyzer, the history and a journal, without waiting for them."""
    blocks = cycle(load(DEMO)[: 55 * RATE].reshape(-1, BLOCK, 2))
    ring, analyzer = Ring(3 * RATE, 2), macroviz.Analyzer(RATE)
    legend, sizes_mb, times_s = analyzer.model.legend, [window.resident_mb()], []
    history = History(legend)
    with (
        tempfile.TemporaryDirectory() as folder,
        JournalWriter(Path(folder, "day.mvj"), legend, source="Day", started_at=1.8e9, on_trouble=print) as journal,
    ):
        for _ in range(hours):
            began = time.process_time()
            for block in islice(blocks, 3600 * RATE // BLOCK):
                ring.write(block)
                readings = analyzer.push(ring.read(ring.written - BLOCK, ring.written)[1])
                history.extend(readings)
                journal.write(readings)
            times_s.append(time.process_time() - began)
            sizes_mb.append(window.resident_mb())
    return {
        "engine_growth_mb": max(sizes_mb) - sizes_mb[0],
        "first_hour_cpu_s": times_s[0],
        "last_hour_cpu_s": times_s[-1],
    }


def counted() -> window.Figures:
    """Every frame is numbered, so this sees losses too small to make a gap in the window."""
    return {"frames_missed": live.dropped_samples(150)}


if __name__ == "__main__":
    for measure in pushed, counted, window.history_growth, window.playback_dropouts, window.dropped_samples:
        for name, figure in measure().items():
            print(f"{name:28}{figure:10.2f}", flush=True)
