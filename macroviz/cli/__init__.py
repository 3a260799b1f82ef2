"""The command line. Each command is a module with a `command`, imported only when it is used."""

import os
import sys
from importlib import import_module

import click

from macroviz import __version__
from macroviz.errors import MacrovizError

COMMANDS = ("window", "analyze", "monitor", "devices", "train", "evaluate", "shortcut")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"macroviz.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        named = args and args[0] in (*COMMANDS, "-h", "--help", "--version")
        return super().parse_args(ctx, args if named else ["window", *args])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(130)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__)
def commands() -> None:
    """See what music is doing.

    With no command, macroviz opens its window: try `macroviz --demo` or `macroviz set.mp3`.
    """


def complain(message: object) -> None:
    """One line on standard error."""
    click.echo(f"macroviz: {' '.join(str(message).splitlines())}", err=True)


def main() -> None:
    # Our matrices are small, and --jobs counts every busy thread: BLAS pools would only spin.
    for pool in "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS":
        os.environ[pool] = "1"
    try:
        commands(prog_name="macroviz")
    except MacrovizError as error:
        complain(error)
        sys.exit(1)
