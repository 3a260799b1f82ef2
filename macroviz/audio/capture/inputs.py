"""Finding sound inputs. This can hang, so it runs only in the recorder's process."""

import re
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from macroviz.audio import portaudio
from macroviz.errors import AudioError

_ALSA_ADDRESS = re.compile(r" \(hw:\d+,\d+\)$")  # It changes when a device is plugged in again.
_ALSA_ALIASES = ("default", "sysdefault", "pulse", "pipewire")


@dataclass(frozen=True)
class Input:
    """`key` tells it from every other input, and outlasts unplugging."""

    name: str
    key: str
    channels: int
    sample_rate: int
    default: bool = False
    index: int | None = None  # PortAudio's or the sound server's, and good for this process only.
    channel_map: tuple[int, ...] = ()  # Only the sound server's inputs have one.


def sound_server() -> Any:
    """A connection to PulseAudio or PipeWire, or None."""
    if sys.platform != "linux":
        return None
    try:
        import pulsectl
    except OSError:
        return None
    # pulsectl keeps only a pointer to the rate, into memory that is freed by the time it returns.
    pulsectl.PulseSourceInfo._init_from_struct = lambda info, struct: setattr(info, "rate", struct.sample_spec.rate)
    server = pulsectl.Pulse("macroviz", connect=False)
    with suppress(pulsectl.PulseError):
        server.connect()
        return server
    return None


def all_inputs(server: Any) -> list[Input]:
    """Those of the sound server, then those that only PortAudio reaches."""
    found = []
    if server:
        default = server.server_info().default_source_name
        sources = [
            source for source in server.source_list() if not source.monitor_of_sink_name or source.name == default
        ]
        found = [_server_input(source, default=source.name == default) for source in sources]
    try:
        found += _portaudio_inputs(beside_server=bool(server))
    except AudioError:
        if not server:
            raise
    seen: Counter[str] = Counter()
    for place, one in enumerate(found):
        seen[one.name] += 1
        if seen[one.name] > 1:
            name = f"{one.name} #{seen[one.name]}"
            found[place] = replace(one, name=name, key=one.key if one.channel_map else name)
    return found


def find_input(server: Any, name: str, *, exact: bool) -> Input:
    """By its key or, unless `exact`, by `default`, its name, or a part of its name that no other has."""
    inputs = all_inputs(server)
    matches = [one for one in inputs if one.key == name]
    if exact and not matches:
        raise AudioError("it is not connected")
    if not inputs:
        raise AudioError("no sound input was found; connect a microphone or an audio interface")
    if name == "default":
        matches = matches or [one for one in inputs if one.default]
    matches = matches or [one for one in inputs if one.name.casefold() == name.casefold()]
    matches = matches or [one for one in inputs if name.casefold() in one.name.casefold()]
    if len(matches) != 1:
        names = ", ".join(f'"{one.name}"' for one in matches or inputs)
        raise AudioError(f"{'several inputs match' if matches else 'there is no such input'}; choose from {names}")
    return matches[0]


def find_output(server: Any) -> Input:
    """The input that hears what the default output plays."""
    if sys.platform == "darwin":
        raise AudioError(
            "macOS needs a virtual device for this. Install BlackHole, combine it with your speakers in a Multi-Output "
            "Device in Audio MIDI Setup, play through that, and choose BlackHole as the input"
        )
    if sys.platform == "win32":
        import soundcard

        speaker = soundcard.default_speaker()
        return Input(speaker.name, speaker.id, speaker.channels, 48_000)
    if not server:
        raise AudioError("it needs PulseAudio or PipeWire, and neither is running")
    sink = server.server_info().default_sink_name
    for source in server.source_list():
        if sink and source.monitor_of_sink_name == sink:
            return _server_input(source)
    raise AudioError("there is no sound output to listen to")


def _server_input(source: Any, *, default: bool = False) -> Input:
    positions = tuple(source.channel_list_raw)
    return Input(source.description, source.name, len(positions), source.rate, default, source.index, positions)


def _portaudio_inputs(*, beside_server: bool) -> list[Input]:
    sounddevice = portaudio.load()
    hosts = sounddevice.query_hostapis()
    # Windows shows each device under four interfaces. WASAPI has its full name and its own rate.
    wasapi = [host for host in hosts if "WASAPI" in host["name"]]
    default = wasapi[0]["default_input_device"] if wasapi else sounddevice.default.device[0]
    found = []
    for host in wasapi or hosts:
        for index in host["devices"]:
            device = sounddevice.query_devices(index)
            name, channels = _ALSA_ADDRESS.sub("", device["name"]), device["max_input_channels"]
            if host["name"] == "ALSA" and name == device["name"]:
                # An alias takes any number of channels. Those that lead to a server may lead to any of its inputs.
                if beside_server or (name in _ALSA_ALIASES and index != default):
                    continue
                channels = min(channels, 2)
            if channels:
                is_default = index == default and not beside_server
                found.append(Input(name, name, channels, round(device["default_samplerate"]), is_default, index))
    return found
