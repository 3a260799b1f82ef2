"""What every tracker is given, and what it must do."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from macroviz.features.extractor import Details, Windows
from macroviz.features.grid import HOP_S
from macroviz.model.legend import MUSIC
from macroviz.model.scorer import Scores
from macroviz.tracking.events import Event


@dataclass(slots=True)
class Step:
    """The window of music that ends at `time_s`. It is row `row` of `windows` and `scores`.

    `reading` holds the columns by name, as `record_type` stores them. What a tracker writes there stays until it
    writes again, or the music ends, and the trackers after it can read it.
    """

    time_s: float
    windows: Windows
    scores: Scores
    row: int
    reading: dict[str, Any]
    events: list[Event] = field(default_factory=list)
    genre_began_s: float | None = None  # Set on the step that notices a change of genre: when that began.
    track_began_s: float | None = None  # The same for a change of track.

    @property
    def details(self) -> Details:
        return self.windows.details[self.row]

    @property
    def details_s(self) -> float:
        """When `details` were measured. Only on the first step of new music can that be before `time_s`."""
        return self.time_s - HOP_S * self.windows.ages[self.row]

    @property
    def sounds_like_music(self) -> bool:
        """By this window alone. While the gate makes up its mind, talk would pass for hip-hop, or for another track."""
        return bool(self.scores.gate[self.row].argmax() == MUSIC)


class ColumnTracker(Protocol):
    """One job. A new one is made whenever music starts after something else."""

    def step(self, step: Step) -> None:
        """Writes its columns to `step.reading`, and adds what it has noticed to `step.events`."""
