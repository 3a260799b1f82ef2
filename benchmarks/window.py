"""The window's figures, for speed.py and soak.py.

Each function measures in a fresh process, on a display and a sound card of its own (Xvfb and PulseAudio), and returns
its figures by name.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
from sounds import ffmpeg, load, save, tone
from virtual_card import RATE, VirtualCard

from macroviz import Readings, analyze
from macroviz.audio.sources import DEMO, Device

Figures = dict[str, float]

_UNTIL_PAINTED = """
import os, macroviz.cli, macroviz.gui.launch as launch
def painted(window):
    while not window.windowHandle().isExposed():
        launch.application().processEvents()
    launch.application().processEvents()
    os._exit(0)
launch.run = painted
macroviz.cli.main()
"""


def launch_times(prepare: Callable[[], object] = lambda: None) -> Figures:
    """From the command to the painted window. On the first run nothing is byte-compiled, not even Python's library.

    `prepare` may fill the data folder first.
    """
    with _desk() as folder:
        prepare()
        times = []
        for _ in range(6):
            began = time.perf_counter()
            environment = os.environ | {"PYTHONPYCACHEPREFIX": str(folder / "compiled"), "PYTHONDONTWRITEBYTECODE": ""}
            subprocess.run([sys.executable, "-c", _UNTIL_PAINTED], env=environment, check=True)
            times.append(time.perf_counter() - began)
    return {"launch_first_s": times[0], "launch_s": float(np.median(times[1:]))}


def frame_times(hours: float = 8, seconds: float = 20) -> Figures:
    """A frame's update, painting and flush at 1280x800, listening live after `hours` of history."""
    return measure(_frame_times, hours, seconds)


def cpu_shares(seconds: float = 20) -> Figures:
    """Percent of one core on live input, with the recorder's process and the journal, shown and minimised."""
    return measure(_cpu_shares, seconds)


def opening_times(mix: Path) -> Figures:
    """From choosing a long mix to its sound and dot, from a far seek to the dot, and until the timeline is full."""
    return measure(_opening_times, mix)


def export_times(hours: float = 8) -> Figures:
    """Reopening a journal of this length in the window, and each export of it."""
    return measure(_export_times, hours)


def history_growth(hours: float = 24) -> Figures:
    """Memory gained while these hours of readings reach the window and its journal; frame times before and after."""
    return measure(_history_growth, hours)


def playback_dropouts(seconds: float = 15) -> Figures:
    """Breaks in a tone at the speaker while the window is resized without pause and the file is being analysed."""
    return measure(_playback_dropouts, seconds)


@contextmanager
def _desk() -> Iterator[Path]:
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1920x1080x24", "-nolisten", "tcp", "-noreset"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server,
    ):
        environment = {"DISPLAY": f":{server.stdout.readline().strip()}", "QT_QPA_PLATFORM": "xcb"}
        environment |= {
            "XDG_DATA_HOME": folder,
            "XDG_CONFIG_HOME": folder,
            "XDG_STATE_HOME": folder,
            "OPENBLAS_NUM_THREADS": "1",
        }
        try:
            with mock.patch.dict(os.environ, environment):
                yield Path(folder)
        finally:
            server.terminate()


def measure(figures_of: Callable[..., Figures], *arguments: object) -> Figures:
    """`figures_of(window, card, folder, *arguments)`, in a fresh process with its window open."""
    with _desk() as folder, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(_in_window, figures_of, folder, arguments).result()


def _in_window(figures_of: Callable[..., Figures], folder: Path, arguments: tuple) -> Figures:
    from macroviz.gui.launch import open_window

    with VirtualCard() as card:
        os.environ.update(card.environment)
        window = open_window()
        try:
            return figures_of(window, card, folder, *arguments)
        finally:
            window.close()


def run_until(until: Callable[[], object] | float) -> float:
    """Runs the window until the condition holds, or for so many seconds. Returns how long that took."""
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    began, loop, timer = time.perf_counter(), QEventLoop(), QTimer(timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: (not callable(until) or until()) and loop.quit())
    timer.start(5 if callable(until) else round(until * 1000))
    loop.exec()
    timer.stop()
    return time.perf_counter() - began


def _minutes(hours: float) -> Iterator[Readings]:
    """The demo's readings and events over and over: a change every 20 s, far more than in a real night."""
    demo = analyze(DEMO)
    length_s = round(len(demo) / 10, 1)
    for turn in range(round(hours * 3600 / length_s)):
        records, shift_s = demo.records.copy(), turn * length_s
        records["time"] += shift_s
        records["since"] += shift_s
        events = (replace(e, time=e.time + shift_s, began=(e.began or e.time) + shift_s) for e in demo.events)
        yield Readings(demo.legend, records, tuple(events))


def _listen(window, card: VirtualCard, seconds: float, *, after_hours: float = 0):
    """A live session on the microphone, into which the demo plays."""
    card.play(np.tile(load(DEMO), (int(seconds / 56) + 2, 1)))
    window.controller.open([Device()])
    run_until(lambda: window.controller.session and window.controller.session.started_at)
    session = window.controller.session
    if after_hours:
        session.toggle()
        for readings in _minutes(after_hours):
            session.history.extend(readings)
        session.started_at = time.time() - session.history.end_s
        session.toggle()
    run_until(lambda: window.view("Listen").dashboard.triangle.weights is not None)
    return session


def _timed_frames(window, seconds: float) -> np.ndarray:
    from PySide6.QtCore import QCoreApplication

    times = []

    def frame() -> None:
        began = time.perf_counter()
        window.view("Listen").frame()
        QCoreApplication.sendPostedEvents()
        times.append(1000 * (time.perf_counter() - began))

    window.view("Listen").timer.timeout.disconnect()
    window.view("Listen").timer.timeout.connect(frame)
    run_until(seconds)
    return np.array(times)


def _frame_times(window, card: VirtualCard, folder: Path, hours: float, seconds: float) -> Figures:
    _listen(window, card, seconds + 25, after_hours=hours)
    run_until(20)  # Until the trail has its full length.
    times = _timed_frames(window, seconds)
    return {
        "frame_median_ms": np.median(times),
        "frame_p95_ms": np.percentile(times, 95),
        "frame_worst_ms": times.max(),
        "frames_per_s": len(times) / seconds,
    }


def _cpu_s() -> float:
    """Of this process and its recorder."""
    total = time.process_time()
    for child in (pid for path in Path("/proc/self/task").glob("*/children") for pid in path.read_text().split()):
        if b"macroviz.audio" in Path(f"/proc/{child}/cmdline").read_bytes():
            fields = Path(f"/proc/{child}/stat").read_text().rpartition(")")[2].split()
            total += (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return total


def _cpu_shares(window, card: VirtualCard, folder: Path, seconds: float) -> Figures:
    _listen(window, card, 2 * seconds + 25)
    run_until(20)
    figures = {}
    for name in "cpu_percent", "cpu_minimised_percent":
        before_s = _cpu_s()
        elapsed_s = run_until(seconds)
        figures[name] = 100 * (_cpu_s() - before_s) / elapsed_s
        window.showMinimized()
    return figures


def _opening_times(window, card: VirtualCard, folder: Path, mix: Path) -> Figures:
    controller, triangle = window.controller, window.view("Listen").dashboard.triangle
    with card.hearing() as heard:
        controller.open_named([mix])
        open_s = run_until(lambda: triangle.weights is not None and heard()[-2400:].any())
    window.view("Listen").seek(0.9 * controller.session.length_s)
    seek_s = run_until(lambda: triangle.moment.record is not None)
    return {
        "open_s": open_s,
        "far_seek_s": seek_s,
        "timeline_full_s": open_s + seek_s + run_until(lambda: not controller.session.analysing),
    }


def _export_times(window, card: VirtualCard, folder: Path, hours: float) -> Figures:
    from macroviz.gui.listen.exporting import export_session
    from macroviz.gui.listen.menus.dialogs import EXPORTS
    from macroviz.outputs import journal

    night, path = Readings.concatenate(list(_minutes(hours))), folder / "night.mvj"
    with journal.JournalWriter(path, night.legend, source="Night", started_at=1.8e9, on_trouble=print) as writer:
        writer.write(Readings.empty(night.legend, night.events))
        with mock.patch.object(journal, "FLUSH_S", 0), mock.patch("os.fsync"):
            for first in range(0, len(night), 10):  # A chunk for each second, as in a real journal.
                writer.write(Readings(night.legend, night.records[first : first + 10]))
                while writer._waiting:
                    time.sleep(0)
    window.controller.open([path])
    figures = {
        "journal_reopen_s": run_until(lambda: window.controller.session),
        "journal_mb_per_hour": path.stat().st_size / 1e6 / hours,
    }
    for form, (_, suffix) in EXPORTS.items():
        began, exported = time.perf_counter(), folder / f"{form}.{suffix}"
        export_session(window.controller, window.controller.session, exported, form)
        run_until(exported.exists)
        figures[f"export_{form}_s"] = time.perf_counter() - began
    return figures


def resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def _history_growth(window, card: VirtualCard, folder: Path, hours: float) -> Figures:
    from PySide6.QtCore import QCoreApplication

    session = _listen(window, card, 30)
    before_ms = _timed_frames(window, 10)
    session.toggle()
    session.poll()
    session.history = type(session.history)(session.history.legend)
    minutes = _minutes(hours)
    session._heard(next(minutes))
    before_mb = resident_mb()
    for readings in minutes:
        session._heard(readings)
        session.poll()
        session.listener._analysed_s = session.history.end_s
        window.view("Listen").refresh()
        QCoreApplication.processEvents()
    card.kill()
    card.start()
    card.play(load(DEMO))
    session.toggle()
    run_until(4)
    after_ms = _timed_frames(window, 10)
    return {
        "growth_mb": resident_mb() - before_mb,
        "frame_p95_before_ms": np.percentile(before_ms, 95),
        "frame_p95_after_ms": np.percentile(after_ms, 95),
    }


def listen_for_gaps(window, card: VirtualCard, seconds: float, view_in_front: str) -> Figures:
    """What the window misses of the virtual microphone in real time, by its gaps and by its count of readings."""
    window.show_view("Listen")
    session, music = _listen(window, card, 0), load(DEMO)
    window.show_view(view_in_front)
    before_mb = resident_mb()
    first, elapsed_s = len(session.history.times), run_until(min(seconds, 105))
    while elapsed_s < seconds:
        card.play(music)
        elapsed_s += run_until(min(seconds - elapsed_s, 56))
    session.poll()
    times = session.history.times[first - 1 :]
    return {
        "dropped_samples": round((times[-1] - times[0]) * 10 - (len(times) - 1)) * RATE // 10,
        "gaps": sum(event.status in ("gap", "lost") for event in session.history.events),
        "listened_s": times[-1] - times[0],
        "growth_mb": resident_mb() - before_mb,
    }


def _playback_dropouts(window, card: VirtualCard, folder: Path, seconds: float) -> Figures:
    save(folder / "minute.flac", tone(440, 60))
    ffmpeg("-stream_loop", 59, "-i", folder / "minute.flac", "-compression_level", 0, folder / "hour.flac")
    controller, began = window.controller, time.monotonic()

    def busy() -> bool:
        now = time.monotonic()
        window.resize(round(1300 + 450 * np.sin(5 * now)), round(780 + 250 * np.cos(3 * now)))
        if controller.session and not controller.session.analysing:
            controller.set_tempo_range(None)  # Analyses it again.
        return now > began + seconds

    with card.hearing() as heard:
        controller.open([folder / "hour.flac"])
        run_until(busy)
        wave = np.trim_zeros(heard()[:, 0], "f")[RATE // 2 :]
    # Each sample of a pure tone follows from the two before it, and none of its cycles is silent.
    breaks = np.abs(wave[2:] - 2 * np.cos(2 * np.pi * 440 / RATE) * wave[1:-1] + wave[:-2]) > 0.005
    return {"dropouts": len(np.unique(np.flatnonzero(breaks) // (RATE // 100))), "heard_s": len(wave) / RATE}
