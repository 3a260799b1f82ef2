"""Which title belongs to a stretch of sound."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import pairwise

from macroviz.tracking.events import Event


class Titles:
    """Each title is in force from its event until the next."""

    def __init__(self, events: Iterable[Event]) -> None:
        titles = sorted((event for event in events if event.type == "title"), key=lambda event: event.time)
        self.times_s = [event.time for event in titles]
        self._texts = ["", *(event.text or "" for event in titles)]

    def during(self, start_s: float, end_s: float) -> str:
        """The one in force for longest, since a station sends its titles some seconds early or late."""
        first, last = bisect_right(self.times_s, start_s), bisect_left(self.times_s, end_s)
        seconds: dict[str, float] = {}
        for index, (from_s, to_s) in enumerate(pairwise([start_s, *self.times_s[first:last], end_s]), first):
            seconds[self._texts[index]] = seconds.get(self._texts[index], 0) + to_s - from_s
        return max(seconds, key=seconds.__getitem__)
