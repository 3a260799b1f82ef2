"""Figures of the live path, through a virtual sound card. Needs Linux with PulseAudio and ffmpeg, as the tests do.

python benchmarks/live.py [--seconds S] [--mix FILE]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import patch

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import numpy as np
from sounds import load, save
from virtual_card import RATE, VirtualCard, wait_for

import macroviz
import macroviz.live
from macroviz.audio.playback import FilePlayer
from macroviz.audio.sources import DEMO, Device

_COUNT = 1 << 23  # A float32 holds this many steps exactly.


def latency_ms(seconds=20.0):
    """95th percentile, from a window's last sample at the device to its reading."""
    with _card() as card:
        reference = subprocess.Popen(
            ["parec", "-d", "mic", "--format=float32le", f"--rate={RATE}", "--latency-msec=5"], stdout=subprocess.PIPE
        )
        offsets = []

        def time_the_device():
            while chunk := reference.stdout.read(240 * 8):
                if number := _numbers(np.frombuffer(chunk, "<f4").reshape(-1, 2))[-1]:
                    offsets.append(time.perf_counter() - number / RATE)

        threading.Thread(target=time_the_device, daemon=True).start()
        first_number, _, arrivals = _listen(card, seconds)
        reference.kill()
    # The reference's earliest delivery is the nearest to when a frame was really there.
    delays = [moment - (min(offsets) + first_number / RATE + time_s) for time_s, moment in arrivals]
    return 1000 * float(np.percentile(delays, 95))


def dropped_samples(seconds=60.0):
    """Frames that went into the microphone and did not reach the engine."""
    with _card() as card:
        return _listen(card, seconds)[1]


def monitor_cpu_percent(seconds=20.0, source=("--input", "default")):
    """Share of one core that `macroviz monitor` and its recorder take once they are running."""
    with _card() as card:
        for sink in "feed", "spk":
            card.play(_numbered_music(seconds + 10), sink=sink)
        with subprocess.Popen(
            [sys.executable, "-m", "macroviz", "monitor", *source], stdout=subprocess.PIPE
        ) as monitor:
            next(line for line in monitor.stdout if b'"reading"' in line)
            began, used = time.perf_counter(), _cpu_s(monitor.pid)
            while time.perf_counter() < began + seconds:
                monitor.stdout.readline()
            share = (_cpu_s(monitor.pid) - used) / (time.perf_counter() - began)
            monitor.terminate()
    return 100 * share


def time_to_sound_s(path, start_s=0.0):
    """From making a FilePlayer to its first sound at the speaker."""
    with _card() as card, card.hearing() as heard:
        began = time.perf_counter()
        with closing(FilePlayer(Path(path))) as player:
            player.seek(start_s)
            player.play()
            wait_for(lambda: heard().any())
            return time.perf_counter() - began


def playback_dropouts(seconds=20.0):
    """Breaks in what the speaker plays while this process analyses a file and stalls, as a busy window does."""
    with _card() as card, card.hearing() as heard, tempfile.TemporaryDirectory() as folder:
        steady = np.full((round((seconds + 10) * RATE), 2), 0.25)
        with closing(FilePlayer(save(Path(folder, "steady.flac"), steady))) as player:
            player.play()
            wait_for(lambda: player.position_s > 0.5)
            skipped = len(heard())
            while player.position_s < seconds:
                macroviz.analyze(DEMO)
                sum(range(5_000_000))  # Holds the interpreter throughout.
            silent = heard()[skipped:, 0] < 0.2
    return int(np.count_nonzero(np.diff(silent, prepend=False) & silent))


@contextmanager
def _card():
    with VirtualCard() as card, patch.dict(os.environ, card.environment):
        yield card


def _numbered_music(seconds):
    """The demo on the left. On the right, quietly, each frame's number."""
    frames = round(seconds * RATE)
    counter = (np.arange(1, frames + 1, dtype=np.int32) % _COUNT).astype(np.float32) / (64 * _COUNT)
    return np.column_stack([np.resize(load(DEMO)[:, 0], frames), counter])


def _numbers(block):
    return np.rint(block[:, 1] * (64 * _COUNT)).astype(int)


def _listen(card, seconds):
    """The number before the engine's first frame, how many it missed, and each reading's time and moment of arrival."""
    first = last = None
    missed, arrivals = 0, []

    class Tapped(macroviz.Analyzer):
        def push(self, block):
            nonlocal first, last, missed
            numbers = _numbers(block)
            if first is None:
                first = last = numbers[0] - 1
            # Where the player itself fell behind there are zeros, and nothing is missing.
            numbers = numbers[(numbers > 0) | (np.diff(numbers, prepend=last) == 1 - _COUNT)]
            missed += int(((np.diff(numbers, prepend=last) - 1) % _COUNT).sum())
            last = numbers[-1] if len(numbers) else last
            return super().push(block)

    def on_readings(readings):
        arrivals.extend((time_s, time.perf_counter()) for time_s in readings["time"])

    card.play(_numbered_music(seconds + 10))
    time.sleep(1)
    with patch.object(macroviz.live, "Analyzer", Tapped):
        listener = macroviz.live.Listener(Device(), model=macroviz.load_model(), on_readings=on_readings)
        listener.start()
        time.sleep(seconds)
        listener.stop()
    if not arrivals:
        raise RuntimeError(f"no readings arrived: {listener.error}")
    return first, missed, arrivals


def _cpu_s(pid):
    tasks = list(Path(f"/proc/{pid}/task").iterdir())
    own = sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9
    children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True).stdout.split()
    return own + sum(_cpu_s(int(child)) for child in children)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seconds", type=float, default=20.0, help="how long to measure each figure")
    parser.add_argument("--mix", type=Path, default=DEMO, help="the file whose time to sound is measured")
    arguments = parser.parse_args()
    print(f"Device to reading, 95th percentile  {latency_ms(arguments.seconds):.0f} ms")
    print(f"monitor, share of one core          {monitor_cpu_percent(arguments.seconds):.1f}%")
    print(f"Dropped samples                     {dropped_samples(arguments.seconds)}")
    print(f"Time to sound                       {time_to_sound_s(arguments.mix):.2f} s")
    print(f"Playback dropouts under load        {playback_dropouts(arguments.seconds)}")
