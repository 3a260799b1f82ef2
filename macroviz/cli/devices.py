"""`macroviz devices`."""

import click

from macroviz.audio.capture.devices import input_devices
from macroviz.text import one_line


@click.command("devices")
def command() -> None:
    """List the sound inputs.

    Pass a name, or a part of it, to --input. The default input is marked with a star.
    """
    inputs = input_devices()
    if not inputs:
        click.echo("No sound input was found. Files and internet radio need none.", err=True)
    width = max((len(one.name) for one in inputs), default=0)
    for one in inputs:
        channels = f"{one.channels} channel{'s' * (one.channels > 1)}"
        click.echo(f"{'*' if one.default else ' '} {one_line(one.name):{width}}  {channels:>11}  {one.sample_rate} Hz")
