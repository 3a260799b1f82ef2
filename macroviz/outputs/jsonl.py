"""JSON lines: a header, then one object for each reading and event, each with its `type`."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from heapq import merge
from operator import itemgetter
from typing import Any

from macroviz import __version__
from macroviz.model.legend import Legend
from macroviz.tracking.readings import Readings

FORMAT = 1


def header(legend: Legend, *, source: str, started_at: float | None = None) -> dict[str, Any]:
    """What JSON lines, JSON exports and journals begin with. `started_at` is the Unix time of 0 s on a live source."""
    began = None if started_at is None else datetime.fromtimestamp(started_at, UTC).astimezone()
    return {
        "type": "header",
        "format": FORMAT,
        "version": __version__,
        **legend.to_json(),
        "source": source,
        "started_at": began and began.isoformat(timespec="milliseconds"),
    }


def line(values: dict[str, Any]) -> str:
    """One object as one line of ASCII, without the line's end: no title can break it or steer a terminal."""
    return json.dumps(values)


def lines(readings: Readings) -> Iterator[str]:
    """The readings and their events in order of time."""
    rows = ({"type": "reading", **row} for row in readings)
    events = (event.to_json() for event in readings.events)
    return map(line, merge(rows, events, key=itemgetter("time")))
