"""Playing a stream of blocks, and knowing which frame is being heard."""

import atexit
import sys
import threading
import time
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import soxr

from macroviz.audio import portaudio
from macroviz.audio.ring import Block, Ring
from macroviz.errors import AudioError

_LATENCY_S = 0.25  # What the device holds, and so how long the interpreter may stall without a dropout.
_WRITE_S = 0.04
_OPENING_S = 1.5  # How long the clock waits for the device before it starts in silence.
_STUCK_S = 2.0
_RETRY_S = 2.0
_HISTORY_S = 3.0  # Kept behind what is heard, for the meter and for analysis.
_MAX_SAMPLES = 1 << 23

_device_lock = threading.Lock()  # One stream at a time: PortAudio is not thread-safe, and cannot rescan around one.
# Lets a closed speaker finish. Python would drop its thread at exit, and soxr then prints a page about leaks.
atexit.register(_device_lock.acquire, timeout=0.3)


@dataclass
class Volume:
    """`level` runs from 0 to 1, as a slider does."""

    level: float = 1.0
    muted: bool = False

    @property
    def gain(self) -> float:
        return 0.0 if self.muted else min(max(self.level, 0.0), 1.0) ** 2


class Speaker:
    """Plays what is written, from a thread of its own. Only `write` ever waits.

    `heard` runs on the system clock and the device merely corrects it, so it goes on when the device is missing,
    lost or frozen. With no `volume` there is only that clock. After running dry it waits for `cushion_s` of sound.
    """

    def __init__(
        self, sample_rate: int, channels: int, volume: Volume | None, *, ahead_s: float, cushion_s: float = 0.0
    ) -> None:
        self.sample_rate = sample_rate
        self._ahead = max(min(round(ahead_s * sample_rate), _MAX_SAMPLES // channels), 2 * sample_rate)
        self.ring = Ring(self._ahead + round(_HISTORY_S * sample_rate), channels)
        self._channels, self._cushion = channels, round(cushion_s * sample_rate)
        self._playable = self._heard = 0
        self._ended = False
        self._anchor = 0, time.monotonic() + (_OPENING_S if volume else 0)  # A frame, and when it is heard.
        self._lock = threading.RLock()
        self._closed = threading.Event()
        self._trouble = ""
        self._alive_at = time.monotonic() if volume else None
        if volume:
            threading.Thread(target=self._run, args=(volume,), name="speaker", daemon=True).start()

    @property
    def heard(self) -> int:
        with self._lock:
            frame, moment = self._anchor
            due = frame + int(max(time.monotonic() - moment, 0) * self.sample_rate)
            self._heard = max(self._heard, min(due, self._playable))
            return self._heard

    @property
    def finished(self) -> bool:
        return self._ended and self.heard == self.ring.written

    @property
    def notice(self) -> str:
        """Why there is no sound, or ""."""
        stuck = self._alive_at and not self._closed.is_set() and time.monotonic() - self._alive_at > _STUCK_S
        cause = self._trouble or ("the sound output is not answering" if stuck else "")
        return cause and f"Playing silently: {cause}"

    def write(self, block: Block) -> None:
        """Returns once there was room for it all, or the speaker is closed."""
        step = self.sample_rate // 2
        for first in range(0, len(block), step):
            while (excess := self.ring.written + step - self.heard - self._ahead) > 0:
                if self._closed.wait(excess / self.sample_rate + _WRITE_S):
                    return
            self.ring.write(block[first : first + step])
            self._release()

    def end(self) -> None:
        """Nothing more will be written."""
        self._ended = True
        self._release()

    def close(self) -> None:
        self._closed.set()

    def _release(self) -> None:
        with self._lock:
            if self.heard == self._playable:
                if self.ring.written - self._playable < self._cushion and not self._ended:
                    return
                self._anchor = self._playable, max(time.monotonic(), self._anchor[1])
            self._playable = self.ring.written

    def _run(self, volume: Volume) -> None:
        while not _device_lock.acquire(timeout=0.1):
            if self._closed.is_set():
                return
        try:
            rescan = sys.platform == "darwin"  # There the default output changes when headphones are plugged in.
            while not self._closed.is_set():
                try:
                    self._play(portaudio.load(), volume, rescan=rescan)
                except AudioError as error:
                    self._trouble, rescan = str(error), True
                    with self._lock:
                        self._anchor = self.heard, time.monotonic()
                    self._closed.wait(_RETRY_S)
        finally:
            _device_lock.release()

    def _play(self, sounddevice: Any, volume: Volume, *, rescan: bool) -> None:
        try:
            if rescan:
                portaudio.rescan(sounddevice)
            device = sounddevice.query_devices(kind="output")
            stream = sounddevice.OutputStream(
                device["default_samplerate"],
                channels=min(device["max_output_channels"], 2),
                dtype="float32",
                blocksize=1024,
                latency=_LATENCY_S,
            )
            try:
                stream.start()
                self._feed(stream, volume)
            finally:
                stream.close()  # Discards what the device holds, so a pause or a seek is heard at once.
        except sounddevice.PortAudioError as error:
            raise AudioError("no sound output was found") from error

    def _feed(self, stream: Any, volume: Volume) -> None:
        resampler = soxr.ResampleStream(self.sample_rate, stream.samplerate, stream.channels)
        mix = _downmix(self._channels, stream.channels)
        step = round(_WRITE_S * self.sample_rate)
        held = round((stream.latency + stream.blocksize / stream.samplerate) * self.sample_rate)
        cursor, gain = 0, volume.gain
        while not self._closed.is_set():
            self._alive_at, self._trouble = time.monotonic(), ""
            if self.finished and cursor > self._playable + 2 * held:
                self.close()  # Lets go of the device.
            cursor = max(cursor, self.heard)
            if cursor >= self._playable and not self._ended:
                self._closed.wait(_WRITE_S / 4)
                continue
            _, block = self.ring.read(cursor, min(cursor + step, self._playable))
            if not len(block):  # Silence pushes the end of the sound out of the resampler and the device.
                block = np.zeros((step, self._channels), np.float32)
            cursor += len(block)
            fade = np.linspace(gain, gain := volume.gain, len(block), dtype=np.float32)[:, None]
            stream.write(resampler.resample_chunk(block @ mix * fade).clip(-1, 1))
            in_resampler = round(resampler.delay() * self.sample_rate / stream.samplerate)
            with self._lock:
                # The write returns when the device is full again, unless it has yet to fill for the first time.
                if time.monotonic() - self._alive_at < _LATENCY_S:
                    self._anchor = max(cursor - in_resampler - held, self._heard - held), time.monotonic()


@cache
def _downmix(channels: int, outputs: int) -> Block:
    """Weights (channels, outputs) that cannot clip. FFmpeg's order is front pair, centre, bass, further pairs."""
    weights = np.eye(2, dtype=np.float32)[np.arange(channels) % 2]
    weights[2:] *= 0.5**0.5
    if channels % 2 or channels > 4:
        weights[min(2, channels - 1)] = 0.5**0.5
    if channels == 5:
        weights[3:] = weights[3:, ::-1]
    elif channels > 5:
        weights[3] = 0
    if outputs == 1:
        weights = weights.sum(axis=1, keepdims=True)
    return weights / weights.sum(axis=0)
