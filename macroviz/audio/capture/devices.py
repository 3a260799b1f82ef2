"""Listing sound inputs, and starting the process that reads them."""

import json
import subprocess
import sys
import threading
from io import BufferedReader
from typing import Any

from macroviz.audio.capture.inputs import Input
from macroviz.errors import AudioError
from macroviz.text import one_line

ANSWER_S = 10.0


def input_devices() -> list[Input]:
    """The inputs connected now, each with `name`, `channels`, `sample_rate` and `default`.

    It takes a few tenths of a second, and up to ANSWER_S if the sound server hangs. Raises AudioError.
    """
    with Recorder() as recorder:
        timer = threading.Timer(ANSWER_S, recorder.kill)
        timer.daemon = True
        timer.start()
        try:
            return [Input(**fields) for fields in recorder.answer()]
        finally:
            timer.cancel()


class Recorder(subprocess.Popen[bytes]):
    """A running `macroviz.audio.capture.recorder`."""

    def __init__(self, *request: str) -> None:
        try:
            super().__init__(
                [sys.executable, "-P", "-m", "macroviz.audio.capture.recorder", *request],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise AudioError(f"the recorder cannot be started: {error.strerror}") from error

    def answer(self) -> Any:
        assert self.stdout
        if not (line := self.stdout.readline()).endswith(b"\n"):
            raise self._failure()
        return json.loads(line)

    def read_into(self, buffer: Any) -> None:
        assert isinstance(self.stdout, BufferedReader)
        if self.stdout.readinto(buffer) < buffer.nbytes:
            raise self._failure()

    def _failure(self) -> AudioError:
        assert self.stderr
        reasons = self.stderr.read().decode(errors="replace").strip().splitlines()
        return AudioError(one_line(reasons[-1]) if reasons else "the sound system is not answering")
