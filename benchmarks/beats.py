"""When `/macroviz/beat` arrives, against the kick at a virtual card: `PYTHONPATH=tests python benchmarks/beats.py`.

A steady pattern at 128 bpm is played into the microphone, or by macroviz itself. The card is recorded meanwhile.
"""

import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from sounds import drums, load, save
from virtual_card import RATE, VirtualCard

BPM = 128
PERIOD_S = 60 / BPM
_SECONDS = 40
_SETTLING_S = 12  # The beats before this are not judged.
_FRAME_BYTES = 4


def beat_errors(command: list[str], pattern: Path, *, is_played: bool) -> dict[str, float]:
    """In milliseconds. A positive lag is a beat that arrives after its kick."""
    arrivals: list[float] = []
    with VirtualCard() as card, socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        threading.Thread(target=_note_beats, args=(receiver, arrivals), daemon=True).start()
        environment = os.environ | card.environment | {"QT_QPA_PLATFORM": "offscreen"}
        environment |= {f"XDG_{kind}_HOME": str(card.folder) for kind in ("DATA", "CONFIG", "STATE")}
        source = [str(pattern)] if is_played else ["--input", "default"]
        osc = ["--osc", f"127.0.0.1:{receiver.getsockname()[1]}"]
        with subprocess.Popen([sys.executable, "-m", "macroviz", *command, *source, *osc], env=environment) as program:
            if not is_played:
                threading.Timer(2, card.play, [load(pattern)]).start()
            kicks = _kick_times("spk" if is_played else "feed", environment)
            program.terminate()
    kicks = kicks[kicks > kicks[0] + _SETTLING_S]
    beats = np.array([beat for beat in arrivals if kicks[0] - PERIOD_S / 2 < beat < kicks[-1] + PERIOD_S / 2])
    lags = beats - kicks[np.abs(beats[:, None] - kicks).argmin(axis=1)]
    gaps = np.abs(np.diff(beats) - PERIOD_S)
    return {
        "kicks": len(kicks),
        "beats": len(beats),
        "gap error, median": 1000 * np.median(gaps),
        "gap error, 95%": 1000 * np.quantile(gaps, 0.95),
        "lag, median": 1000 * np.median(lags),
        "distance, 95%": 1000 * np.quantile(np.abs(lags), 0.95),
    }


def _note_beats(receiver: socket.socket, arrivals: list[float]) -> None:
    with suppress(OSError):
        while True:
            if receiver.recv(1000).startswith(b"/macroviz/beat"):
                arrivals.append(time.perf_counter())


def _kick_times(sink: str, environment: dict[str, str]) -> np.ndarray:
    """Records the sink. Each second of it is dated by the part that was delivered soonest."""
    form = "--format=float32le", f"--rate={RATE}", "--channels=1", "--latency-msec=5"
    data, deliveries = bytearray(), []
    with subprocess.Popen(["parec", "-d", f"{sink}.monitor", *form], env=environment, stdout=subprocess.PIPE) as parec:
        while len(data) < _SECONDS * RATE * _FRAME_BYTES:
            data += os.read(parec.stdout.fileno(), 1 << 16)
            deliveries.append((len(data) / _FRAME_BYTES / RATE, time.perf_counter()))
        parec.terminate()
    recorded_s, delivered = np.array(deliveries).T
    loud_s = np.flatnonzero(np.abs(np.frombuffer(data, "<f4", len(data) // _FRAME_BYTES)) > 0.2) / RATE
    kicks_s = loud_s[np.diff(loud_s, prepend=-1) > PERIOD_S / 3]
    return np.array([kick_s + (delivered - recorded_s)[np.abs(recorded_s - kick_s) < 0.5].min() for kick_s in kicks_s])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sound = drums(BPM, _SECONDS + 10, kicks=(0, 1, 2, 3))
        path = save(Path(folder) / "pattern.wav", np.column_stack([sound, sound]), rate=16_000)
        for name, command, is_played in (
            ("monitor, microphone", ["monitor", "--quiet"], False),
            ("monitor, file", ["monitor", "--quiet", "--play"], True),
            ("window, microphone", [], False),
            ("window, file", [], True),
        ):
            figures = beat_errors(command, path, is_played=is_played)
            print(f"{name}: {'; '.join(f'{what} {value:.3g}' for what, value in figures.items())}", flush=True)
