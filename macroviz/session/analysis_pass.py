"""Analysing a stretch of a file in the background."""

import math
import threading
from bisect import bisect_right
from contextlib import closing
from pathlib import Path

from macroviz.api import mono_blocks
from macroviz.audio.files.decode import AudioFile
from macroviz.features.grid import RATE
from macroviz.log import explain
from macroviz.model.scorer import Model
from macroviz.tracking.analyzer import Analyzer
from macroviz.tracking.readings import Readings

_EPSILON_S = 1e-6


class AnalysisPass:
    """Analyses from `start_s` to `end_s` on a thread of its own. Any thread may read what it has found so far."""

    def __init__(
        self,
        path: Path,
        model: Model,
        tempo_range: tuple[float, float] | None,
        start_s: float = 0.0,
        end_s: float = math.inf,
    ) -> None:
        self.start_s, self.end_s = start_s, end_s
        self.notices: list[str] = []
        self.error = ""  # Why it ended early.
        self.done = False
        self._stopped = False
        self._parts: list[Readings] = []  # Only grows, and none is empty.
        self._taken = 0
        threading.Thread(target=self._run, args=(path, model, tempo_range), name="analysis", daemon=True).start()

    def stop(self) -> None:
        self._stopped = True

    def take(self) -> list[Readings]:
        """What is new since the last call."""
        parts = self._parts[self._taken :]
        self._taken += len(parts)
        return parts

    def between(self, after_s: float, until_s: float) -> list[Readings]:
        """The readings later than `after_s` and up to `until_s`, with their events."""
        limits = after_s + _EPSILON_S, until_s + _EPSILON_S
        first, last = (bisect_right(self._parts, limit, key=lambda part: part["time"][-1]) for limit in limits)
        cut = (part[slice(*part["time"].searchsorted(limits))] for part in self._parts[first : last + 1])
        return [part for part in cut if len(part)]

    def _run(self, path: Path, model: Model, tempo_range: tuple[float, float] | None) -> None:
        try:
            analyzer = Analyzer(RATE, model=model, start_s=self.start_s, tempo_range=tempo_range, vectors=True)
            with (
                AudioFile(path) as file,
                closing(mono_blocks(file, self.start_s)) as blocks,
                closing(analyzer.push_all(blocks)) as parts,
            ):
                for readings in parts:
                    self._keep(readings)
                    if self._stopped or (len(readings) and readings["time"][-1] > self.end_s):
                        return
                self.notices = file.notices
        except Exception as error:
            self.error = explain(error, path.name)
        finally:
            self.done = True

    def _keep(self, readings: Readings) -> None:
        if len(readings):
            self._parts.append(readings)
