"""Running `macroviz` as a real command."""

import subprocess
import sys

COMMAND = [sys.executable, "-m", "macroviz"]


def run(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options)


def assert_one_line(result, *words):
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1), result.stderr
    assert all(word in result.stderr for word in words), result.stderr
