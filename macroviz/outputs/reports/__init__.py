"""What stations and sets played: the play log, its totals, and both as CSV or a page."""

from collections import Counter
from collections.abc import Iterable, Iterator

STATION_EXTRA = "station"  # In a journal: its station's `id` and `name`, and whether it `continues` the day before.
MOST_DRIFT_S = 120.0  # In a day, between a station's clock and this computer's. Each day's journal sets it right.


def numbered(names: Iterable[str]) -> Iterator[str]:
    """Sources' names made distinct: the second of one name gains "(2)", and so on."""
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} ({seen[name]})"
