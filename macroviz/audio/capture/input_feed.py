"""Listening to an input device or to system audio. What is captured is never played back or stored."""

import json
import threading
from dataclasses import dataclass

import numpy as np

from macroviz.audio.capture.blocks import BLOCK_S, block_frames
from macroviz.audio.capture.devices import ANSWER_S, Recorder
from macroviz.audio.capture.inputs import Input
from macroviz.audio.feed import LEAD_S, Feed
from macroviz.audio.pcm import FULL_BAND_RATE, NARROW_BAND, is_sound, mended
from macroviz.audio.ring import Ring
from macroviz.audio.sources import Device, SystemAudio
from macroviz.errors import AudioError
from macroviz.limits import check_format

ZEROS_S = 4.0
_RING_S = 3.0
_MUTED = "only exact silence is arriving. Check that it is not muted, and that macroviz may use the microphone"
_NOT_PLAYING = "only exact silence is arriving. Check that something is playing on the default output, and not muted"


@dataclass(frozen=True)
class _Found(Device):
    """The very device that was first opened. After a loss, `default` or a part of a name could mean another."""

    key: str = ""


class CaptureFeed(Feed):
    opening_s = ANSWER_S
    patience_s = 2.0

    def __init__(self, source: Device | SystemAudio) -> None:
        super().__init__(source)
        self._device = source if isinstance(source, Device) else None
        self._recorder: Recorder | None = None
        self._arrived = threading.Event()
        self._awaited = 0

    @property
    def present(self) -> int:
        return self.ring.written if self.ring else 0

    @property
    def over(self) -> bool:
        return self.error is not None

    def wait(self, frame: int) -> None:
        self._awaited = frame
        self._arrived.clear()
        if self.present < frame and not self._closed.is_set():
            self._arrived.wait(0.2)

    def close(self) -> None:
        super().close()
        self._arrived.set()
        if self._recorder:
            self._recorder.kill()

    def _fill(self) -> None:
        device = self._device
        name = device.key if isinstance(device, _Found) else device and device.device
        try:
            with Recorder(json.dumps({"name": name, "exact": isinstance(device, _Found)})) as self._recorder:
                if not self._closed.is_set():
                    self._copy(self._recorder, Input(**self._recorder.answer()))
        except AudioError as error:
            raise AudioError(f"{self.name}: {error}") from error

    def _copy(self, recorder: Recorder, found: Input) -> None:
        wanted = self._device.channels if self._device else ()
        if max(wanted, default=0) > found.channels:
            raise AudioError(f'"{found.name}" has only {found.channels} channel{"s" * (found.channels > 1)}')
        check_format("the input", found.sample_rate, len(wanted) or found.channels)
        if self._device:
            self.source = _Found(found.name, wanted, found.key)
            self.name = self.source.name
        if found.sample_rate < FULL_BAND_RATE:
            self.notices.append(f"{self.name}: {NARROW_BAND.format(found.sample_rate)}")
        columns = [channel - 1 for channel in wanted] or slice(None)
        self.sample_rate = found.sample_rate
        self.ring = ring = Ring(round(_RING_S * found.sample_rate), len(wanted) or found.channels)
        buffer = np.empty((block_frames(found), found.channels), np.float32)
        # The first block is cut short, so that every later one arrives just as it completes a reading.
        silent_blocks, first = 0, len(buffer) - round(LEAD_S * found.sample_rate)
        while True:
            recorder.read_into(buffer)
            block, first = buffer[first:, columns], 0
            ring.write(block if is_sound(block) else mended(block))
            if ring.written >= self._awaited:
                self._arrived.set()
            silent_blocks = 0 if block[0, 0] or block.any() else silent_blocks + 1
            if silent_blocks == round(ZEROS_S / BLOCK_S):
                self.notices.append(f"{self.name}: {_MUTED if self._device else _NOT_PLAYING}")
