"""The command line. Each command is a module with a `command`, imported only when it is used."""

import glob
import os
import signal
import sys
from difflib import get_close_matches
from importlib import import_module
from io import StringIO

import click

from macroviz import __version__
from macroviz.cli.console import complain, print_error, replace_missing_streams, show_without_console
from macroviz.errors import MacrovizError
from macroviz.log import explain, had_unexpected_error, report_uncaught_errors

COMMANDS = ("window", "analyze", "monitor", "stations", "report", "library", "devices", "train", "evaluate", "shortcut")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"macroviz.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        named = args and args[0] in (*COMMANDS, "-h", "--help", "--version")
        if args and not named:
            _refuse_mistyped_command(args[0])
        return super().parse_args(ctx, args if named else ["window", *args])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(130)
        except click.ClickException as error:
            error.show(usage := StringIO())
            print_error(usage.getvalue().rstrip())
            show_without_console(error.format_message())
            ctx.exit(error.exit_code)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__)
def commands() -> None:
    """See what music is doing.

    With no command, macroviz opens its window: try `macroviz --demo` or `macroviz set.mp3`.
    """


def _refuse_mistyped_command(word: str) -> None:
    if word.isalpha() and not os.path.lexists(word) and (near := get_close_matches(word.lower(), COMMANDS, 1)):
        raise MacrovizError(f"{word}: no such file or command. Did you mean `macroviz {near[0]}`?")


def expand_wildcards(arguments: list[str]) -> list[str]:
    """What Windows shells leave to the program: `~`, `*` and `?`. Click would also take `$` and `[` out of names."""
    expanded = []
    for argument in arguments:
        name = argument if os.path.lexists(argument) else os.path.expanduser(argument)  # noqa: PTH111
        has_wildcard = "*" in name or "?" in name
        matches = glob.glob(name.replace("[", "[[]"), recursive=True) if has_wildcard else []  # noqa: PTH207
        expanded += sorted(matches) or [name]
    return expanded


def _unwind_when_terminated() -> None:
    """Like Ctrl-C, so that journals are closed and half-written files removed. `nohup` still holds."""
    for name in "SIGTERM", "SIGHUP", "SIGBREAK":
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)


def main() -> None:
    # Our matrices are small, and --jobs counts every busy thread: BLAS pools would only spin.
    for pool in "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS":
        os.environ[pool] = "1"
    replace_missing_streams()
    report_uncaught_errors(complain)
    _unwind_when_terminated()
    arguments = expand_wildcards(sys.argv[1:]) if sys.platform == "win32" else sys.argv[1:]
    try:
        commands(arguments, prog_name="macroviz")
    except SystemExit as leaving:
        sys.exit(leaving.code or int(had_unexpected_error()))
    except Exception as error:
        complain(message := explain(error))
        show_without_console(message)
        sys.exit(1)
