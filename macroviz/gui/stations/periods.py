"""The stretches of time that the Stations view can show and report on."""

import math
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta


@dataclass(frozen=True)
class Period:
    """Whole days counted back from today, which move on at midnight, or two fixed Unix times."""

    name: str
    days_ago: tuple[int, int] | None = None  # The first and the last.
    fixed: tuple[float, float] = (-math.inf, math.inf)

    @property
    def limits(self) -> tuple[float, float]:
        return (midnight(self.days_ago[0]), midnight(self.days_ago[1] - 1)) if self.days_ago else self.fixed

    @property
    def is_short(self) -> bool:
        """Whether it is so short that times need no date, and reading it again costs little."""
        return bool(self.days_ago and self.days_ago[0] == self.days_ago[1])


PERIODS = (
    Period("Today", (0, 0)),
    Period("Yesterday", (1, 1)),
    Period("Last 7 days", (6, 0)),
    Period("Last 30 days", (29, 0)),
    Period("Everything"),
)


def midnight(days_ago: int) -> float:
    """The Unix time at which that day began here. A day with a clock change is not 24 hours long."""
    return datetime.combine(date.today() - timedelta(days_ago), time()).timestamp()
