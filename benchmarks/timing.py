"""Timing whole commands and single calls."""

import os
import select
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

MACROVIZ = sys.executable, "-m", "macroviz"


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    peak_mb: float  # Of the process and all its workers together.


def cost(*command: object, runs: int = 1, **environment: str) -> Cost:
    """The median run of a command."""
    return sorted(_run(list(map(str, command)), os.environ | environment) for _ in range(runs))[runs // 2]


def seconds_per_call(call: Callable[[], object], runs: int) -> float:
    """The mean, after one call to warm up."""
    call()
    began = time.perf_counter()
    for _ in range(runs):
        call()
    return (time.perf_counter() - began) / runs


def _run(command: list[str], environment: dict[str, str]) -> Cost:
    began, peaks_mb = time.perf_counter(), {}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=environment) as process:
        ended = os.pidfd_open(process.pid)
        while not select.select([ended], [], [], 0.1)[0]:
            peaks_mb |= _peaks_mb(process.pid)
        os.close(ended)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - began, sum(peaks_mb.values()))


def _peaks_mb(pid: int) -> dict[int, float]:
    """The highest resident size so far of a process and of each of its children."""
    try:
        peaks = {pid: int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6}
        children = [
            child for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()
        ]
    except (OSError, IndexError):  # It has just ended.
        return {}
    for child in children:
        peaks |= _peaks_mb(int(child))
    return peaks
