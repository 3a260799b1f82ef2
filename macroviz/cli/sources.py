"""The ways to name a source, shared by the window and `monitor`."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from macroviz.audio.files.playlist import expand
from macroviz.audio.sources import DEMO, Device, Radio, Source, SystemAudio
from macroviz.cli.console import complain

LEFT_OUT = "macroviz.left_out"  # In the context's `meta`: a line for each thing in a folder or list that is not taken.


def _parse_channels(_context: click.Context, _parameter: click.Parameter, text: str | None) -> tuple[int, ...]:
    if text is None:
        return ()
    numbers = tuple(int(part) if part.strip().isdecimal() else 0 for part in text.split(","))
    if 0 in numbers or len(set(numbers)) < len(numbers):
        raise click.BadParameter("give different channels counted from 1, such as 3,4")
    return numbers


def source_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds SOURCE..., --demo, --input, --channels and --system-audio, and passes them on as `sources`.

    That is a list of Source: empty, one device or system audio, or a queue of files and stations.
    """

    @click.argument("given", nargs=-1, metavar="[SOURCE]...")
    @click.option("--demo", is_flag=True, help="A one-minute mix: classical, electronic, metal.")
    @click.option("--input", "device", metavar="NAME", help="An input from `macroviz devices`, or `default`.")
    @click.option("--channels", callback=_parse_channels, metavar="3,4", help="Only these channels of the input.")
    @click.option("--system-audio", is_flag=True, help="Whatever this computer is playing.")
    @wraps(command)
    def with_sources(
        given: tuple[str, ...],
        demo: bool,
        device: str | None,
        channels: tuple[int, ...],
        system_audio: bool,
        **others: Any,
    ) -> None:
        if bool(given) + demo + (device is not None) + system_audio > 1:
            raise click.UsageError("Choose one of SOURCE, --demo, --input and --system-audio.")
        if channels and device is None:
            raise click.UsageError("--channels goes with --input.")
        if device == "" or "" in given:
            raise click.UsageError("The name of the source is empty.")
        sources: list[Source]
        left_out: list[str] = []
        if device:
            sources = [Device(device, channels)]
        elif system_audio:
            sources = [SystemAudio()]
        else:
            items = expand([DEMO] if demo else given, left_out.append)
            sources = [Radio(item) if isinstance(item, str) else item for item in items]
        click.get_current_context().meta[LEFT_OUT] = left_out
        for line in left_out:
            complain(line)
        command(sources=sources, **others)

    return with_sources
