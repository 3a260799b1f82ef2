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
from macroviz.log import explain

_LATENCY_S = 0.25  # What the device holds, and so how long the interpreter may stall without a dropout.
_WRITE_S = 0.04
_OPENING_S = 1.5  # How long the clock waits for the device before it starts in silence.
_STUCK_S = 2.0
_RETRY_S = 2.0
_LOCK_WAIT_S = 0.1
_HISTORY_S = 3.0  # Kept behind what is heard, for the meter and for analysis.
_MAX_SAMPLES = 1 << 23
_NOT_ANSWERING = "the sound output is not answering"

_device_lock = threading.Lock()  # One stream at a time: PortAudio is not thread-safe, and cannot rescan around one.
# Lets a closed speaker finish. Python would drop its thread at exit, and soxr then prints a page about leaks.
atexit.register(_device_lock.acquire, timeout=0.3)
_output_is_in_doubt = threading.Event()  # The last stream failed, so the next looks for devices afresh.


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
        self._alive_at = 0.0
        self._volume: Volume | None = None
        self._switched_on = self._anchor  # The frame that was heard, and when.
        self._has_thread = False
        self.set_volume(volume)

    def set_volume(self, volume: Volume | None) -> None:
        """Opens the device if need be or, with None, lets go of it. The clock runs on."""
        with self._lock:
            if volume and not self._volume:
                self._switched_on = self.heard, time.monotonic()
            elif self._volume and not volume:
                self._trouble = ""
                self._make_up_for_device()
            self._volume = volume
            if volume and not self._has_thread:
                self._has_thread, self._alive_at = True, time.monotonic()
                threading.Thread(target=self._run, name="speaker", daemon=True).start()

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
        stuck = self._wanted_volume() and time.monotonic() - self._alive_at > _STUCK_S
        cause = self._trouble or (_NOT_ANSWERING if stuck else "")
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

    def _make_up_for_device(self) -> None:
        """A device moves the clock a little as it starts, which would add up over many switches."""
        frame, moment = self._switched_on
        now = time.monotonic()
        behind = frame + int((now - moment) * self.sample_rate) - self.heard
        most = round(_LATENCY_S * self.sample_rate)
        self._anchor = self.heard + min(max(behind, -most), most), now

    def _run(self) -> None:
        """Holds the device for as long as there is a volume."""
        while self._is_still_wanted():
            if not _device_lock.acquire(timeout=_LOCK_WAIT_S):
                continue
            try:
                self._play()
            except Exception as error:
                self._trouble = explain(error, "the sound output")
                _output_is_in_doubt.set()
                if not isinstance(error, AudioError):
                    self._volume = None  # Trying again would only fill the log.
                with self._lock:
                    self._anchor = self.heard, time.monotonic()
            finally:
                _device_lock.release()
            if self._trouble:
                self._closed.wait(_RETRY_S)

    def _is_still_wanted(self) -> bool:
        """After a False the thread ends, and `set_volume` starts another."""
        with self._lock:
            self._has_thread = self._wanted_volume() is not None
            return self._has_thread

    def _wanted_volume(self) -> Volume | None:
        return None if self._closed.is_set() else self._volume

    def _play(self) -> None:
        sounddevice = portaudio.load()
        try:
            # On macOS the default output changes when headphones are plugged in.
            if _output_is_in_doubt.is_set() or sys.platform == "darwin":
                portaudio.rescan(sounddevice)
                _output_is_in_doubt.clear()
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
                answers = self._feed(stream)
            finally:
                stream.close()  # Discards what the device holds, so a pause or a seek is heard at once.
        except sounddevice.PortAudioError as error:
            raise AudioError("no sound output was found") from error
        if not answers:
            raise AudioError(_NOT_ANSWERING)

    def _feed(self, stream: Any) -> bool:
        """Until no sound is wanted. False if the device stopped taking it.

        It returns that rather than raising it, so that the resampler is freed before a `close` that may hang.
        """
        resampler = soxr.ResampleStream(self.sample_rate, stream.samplerate, stream.channels)
        mix = _downmix(self._channels, stream.channels)
        step = round(_WRITE_S * self.sample_rate)
        per_device_frame = self.sample_rate / stream.samplerate
        # All of an empty device is free, and that can be more than its stated latency.
        held = round(
            max(stream.latency * stream.samplerate + stream.blocksize, stream.write_available) * per_device_frame
        )
        cursor = self.heard
        gain, first = None, cursor
        while volume := self._wanted_volume():
            self._alive_at = time.monotonic()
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
            fade = np.linspace(volume.gain if gain is None else gain, gain := volume.gain, len(block), dtype=np.float32)
            samples = resampler.resample_chunk(block @ mix * fade[:, None]).clip(-1, 1)
            if not self._await_room(stream, len(samples)):
                return self._wanted_volume() is None
            stream.write(samples)
            if cursor - first > 2 * held:  # More than it can hold, so it really plays.
                self._trouble = ""
            waiting = held + round((resampler.delay() - stream.write_available) * per_device_frame)
            with self._lock:
                # Until the device has filled for the first time, it may not have begun to play.
                waiting = waiting if cursor - first > held else held
                if self._volume and time.monotonic() - self._alive_at < _LATENCY_S:
                    self._anchor = max(cursor - waiting, self._heard - held), time.monotonic()
        return True

    def _await_room(self, stream: Any, frames: int) -> bool:
        """A write to a device that has vanished never returns, so none is made until it fits."""
        deadline = time.monotonic() + _STUCK_S
        while (missing := frames - stream.write_available) > 0:
            if time.monotonic() > deadline or self._closed.wait(max(missing / stream.samplerate, _WRITE_S / 8)):
                return False
        return True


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
