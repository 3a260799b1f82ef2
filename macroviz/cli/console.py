"""Standard output and error, which may be closed, full, or read by a program that has had enough."""

import errno
import os
import signal
import stat
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import TextIO

import click

from macroviz.errors import OutputError
from macroviz.redaction import redacted
from macroviz.text import one_line

_ERROR_ICON = 0x10  # MB_ICONERROR
_printing = threading.Lock()  # Several sessions print at once, and their lines must stay whole.


def replace_missing_streams() -> None:
    """Closed streams, and all of them under pythonw, are None. Their numbers must not pass to a file that we write."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115, PTH123


def show_without_console(message: str) -> None:
    """Under pythonw, which runs `macroviz-window` on Windows. In the system's own box, as Qt may not load."""
    if sys.platform == "win32" and sys.__stderr__ is None:
        import ctypes

        ctypes.windll.user32.MessageBoxW(None, redacted(message), "macroviz", _ERROR_ICON)


def complain(message: object) -> None:
    """One line on standard error."""
    print_error(f"macroviz: {one_line(str(message))}")


def print_error(text: str) -> None:
    """Without the secrets of any address in it. The work goes on if nobody can be told."""
    try:
        click.echo(redacted(text), err=True)
    except OSError:
        _discard(sys.stderr)


def print_lines(lines: Iterable[str]) -> bool:
    """Prints them at once. Returns False if the reader of a pipe has left; later lines are then discarded."""
    text = "".join(f"{line}\n" for line in lines)
    encoding = sys.stdout.encoding
    with _printing:
        try:
            sys.stdout.write(text.encode(encoding, "replace").decode(encoding))
            sys.stdout.flush()
        except OSError as error:
            _discard(sys.stdout)
            # Windows says EINVAL for a pipe whose reader has left.
            if isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL):
                return False
            raise OutputError(f"standard output cannot be written: {error.strerror}") from error
    return True


def stop_when_input_ends() -> None:
    """For a command that the window runs: closing its pipe stops it as Ctrl-C would, on every system."""

    def wait() -> None:
        while os.read(pipe, 4096):
            pass
        if sys.platform == "win32":
            signal.raise_signal(signal.SIGTERM)
        else:  # To the main thread, which would not wake from a wait for a signal that this thread took.
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

    if stat.S_ISFIFO(os.fstat(sys.stdin.fileno()).st_mode):
        # On Windows a pending read blocks all other use of its handle, and workers and libraries look at standard
        # input as they start. So the pipe moves to a number that no child inherits.
        pipe = os.dup(sys.stdin.fileno())
        _discard(sys.stdin)
        threading.Thread(target=wait, daemon=True).start()


def _discard(stream: TextIO) -> None:
    """Points it at the null device. Python would try a broken stream again at exit, and complain at length."""
    with suppress(OSError), open(os.devnull, "r+b") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), stream.fileno())
