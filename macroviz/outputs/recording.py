"""Readings together with what they are readings of."""

from dataclasses import dataclass, field
from typing import Any

from macroviz.tracking.corrections import Corrections, corrected
from macroviz.tracking.hindsight import Hindsight, hindsight
from macroviz.tracking.readings import Readings


@dataclass(frozen=True)
class Recording:
    """`source` names the file, station or device. `started_at` is the Unix time of 0 s, when it was heard live.

    `extras` holds what else a journal carried: for each kind of chunk, its values in the order of writing.
    """

    readings: Readings
    source: str
    started_at: float | None = None
    extras: dict[str, list[Any]] = field(default_factory=dict)
    corrections: Corrections = field(default_factory=Corrections)

    def settled(self) -> Hindsight:
        """The sections and tracks, as a CUE sheet and the user have corrected them."""
        return corrected(hindsight(self.readings), self.readings, self.corrections)
