"""Readings together with what they are readings of."""

from dataclasses import dataclass

from macroviz.tracking.readings import Readings


@dataclass(frozen=True)
class Recording:
    """`source` names the file, station or device. `started_at` is the Unix time of 0 s, when it was heard live."""

    readings: Readings
    source: str
    started_at: float | None = None
