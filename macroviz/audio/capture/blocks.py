"""Reading the chosen input, and never another. This can hang, so it runs only in the recorder's process.

Left to themselves, sound systems hand a listener over to their default input, which is usually the microphone.
"""

import sys
from collections.abc import Callable, Iterator
from queue import Empty, SimpleQueue
from typing import Any

from macroviz.audio import portaudio
from macroviz.audio.capture.inputs import Input
from macroviz.errors import AudioError

BLOCK_S = 0.05
DISCONNECTED = "it was disconnected"
_BACKLOG_S = 2.0
_ASK_AFTER_S = 0.5  # With no sound for so long, the sound server is asked whether the stream has ended.
_PA_STREAM_DONT_MOVE = 0x0200  # From pulse/def.h.
_WASAPI_BUFFER_BLOCKS = 8


def block_frames(chosen: Input) -> int:
    return round(BLOCK_S * chosen.sample_rate)


def blocks_from(chosen: Input) -> Iterator[bytes]:
    """Interleaved float32 frames, BLOCK_S at a time, until an error is raised."""
    if chosen.channel_map:
        return _from_sound_server(chosen)
    if chosen.index is None:  # What an output plays on Windows, which PortAudio cannot reach.
        return _from_wasapi_loopback(chosen)
    return _from_portaudio(chosen)


def _from_sound_server(chosen: Input) -> Iterator[bytes]:
    """PulseAudio and PipeWire end a stream that has DONT_MOVE, where they would otherwise move it to another input."""
    from soundcard.pulseaudio import _ffi, _pa, _pulse

    # Neither soundcard nor PortAudio has an option for the flag, so it is added to soundcard's call of libpulse.
    connect = _pulse._pa_stream_connect_record
    _pulse._pa_stream_connect_record = lambda stream, source, buffering, flags: connect(
        stream, source, buffering, flags | _PA_STREAM_DONT_MOVE
    )
    blocks: SimpleQueue[bytes] = SimpleQueue()
    block_bytes = 4 * chosen.channels * block_frames(chosen)
    arrived = bytearray()
    data, size = _ffi.new("void**"), _ffi.new("size_t*")

    @_ffi.callback("pa_stream_request_cb_t")
    def copy(stream: Any, *_: object) -> None:
        """On libpulse's thread, for half the processor time that soundcard's `record` takes. A hole has no data."""
        while blocks.qsize() * BLOCK_S < _BACKLOG_S and _pa.pa_stream_peek(stream, data, size) == 0 and size[0]:
            arrived.extend(_ffi.buffer(data[0], size[0]) if data[0] else bytes(size[0]))
            _pa.pa_stream_drop(stream)
            while len(arrived) >= block_bytes:
                blocks.put(bytes(arrived[:block_bytes]))
                del arrived[:block_bytes]

    # Asking for the input's own channel positions keeps the server from remixing them. soundcard adds 1 to each.
    with _soundcard_recorder(chosen, [position - 1 for position in chosen.channel_map], buffer_blocks=1) as recorder:
        _pulse._pa_stream_set_read_callback(recorder.stream, copy, _ffi.NULL)
        while True:
            try:
                yield blocks.get(timeout=_ASK_AFTER_S)
            except Empty:
                if _pulse._pa_stream_get_state(recorder.stream) != _pa.PA_STREAM_READY:
                    raise AudioError(DISCONNECTED) from None


def _from_wasapi_loopback(chosen: Input) -> Iterator[bytes]:
    with _soundcard_recorder(chosen, chosen.channels, buffer_blocks=_WASAPI_BUFFER_BLOCKS) as recorder:
        while True:
            try:
                block = recorder.record(block_frames(chosen))
            except RuntimeError as error:
                raise AudioError(DISCONNECTED) from error
            yield block.astype("float32").tobytes()


def _soundcard_recorder(chosen: Input, channels: int | list[int], *, buffer_blocks: int) -> Any:
    import soundcard

    microphone = soundcard.get_microphone(chosen.key, include_loopback=True)
    if microphone.id != chosen.key:  # It falls back on a name that is merely alike.
        raise AudioError("it is not connected")
    return microphone.recorder(chosen.sample_rate, channels, buffer_blocks * block_frames(chosen))


def _from_portaudio(chosen: Input) -> Iterator[bytes]:
    sounddevice = portaudio.load()
    is_connected = _connection_check(sounddevice.query_devices(chosen.index)["name"])
    blocks: SimpleQueue[bytes | None] = SimpleQueue()

    def copy(samples: Any, *_: object) -> None:
        if blocks.qsize() * BLOCK_S < _BACKLOG_S:
            blocks.put(bytes(samples))

    stream = sounddevice.RawInputStream(
        samplerate=chosen.sample_rate,
        blocksize=block_frames(chosen),
        device=chosen.index,
        channels=chosen.channels,
        dtype="float32",
        latency=3 * BLOCK_S,  # With more, ALSA hands the blocks over late, in bunches.
        callback=copy,
        finished_callback=lambda: blocks.put(None),
    )
    stream.start()
    while (block := blocks.get()) is not None:
        if not is_connected():  # Asked after the block was captured, so a yes holds for all of it.
            raise AudioError(DISCONNECTED)
        yield block
    raise AudioError("it stopped delivering sound")


def _connection_check(name: str) -> Callable[[], bool]:
    """Core Audio goes on with the default input when a device is unplugged. ALSA and WASAPI end the stream."""
    if sys.platform != "darwin":
        return lambda: True
    import soundcard  # PortAudio's list of devices never changes, and this one is Core Audio's own.

    inputs = soundcard.all_microphones()
    watched = {one.id for one in inputs if one.name == name} or {one.id for one in inputs}
    return lambda: watched <= {one.id for one in soundcard.all_microphones()}
