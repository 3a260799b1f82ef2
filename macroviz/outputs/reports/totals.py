"""Sums over a play log: shares of the time, the most played songs, and the mix hour by hour."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import TypeVar

import numpy as np

from macroviz.model.legend import genre_title
from macroviz.outputs.reports.logs import Log
from macroviz.outputs.reports.plays import Play

_HOUR_S = 3600
_SLIVER_S = 0.1  # Less than this in an hour is rounding.
# What is not a song of a known genre, as people read it, in the order of a chart's stack.
KIND_NAMES = {"song": "Music", "speech": "Speech", "noise": "Noise", "silence": "Silence", "lost": "Lost"}

Mix = dict[str, float]  # Seconds under each `label`.
Key = TypeVar("Key")


@dataclass(frozen=True)
class Song:
    """`genre` is the `label` under which it played longest."""

    name: str
    identity: str
    genre: str
    plays: int
    duration_s: float


@dataclass(frozen=True)
class Bar:
    name: str
    mix: Mix


def label(play: Play) -> str:
    """A song's genre, or the name of its kind."""
    return genre_title(play.genre) if play.genre else KIND_NAMES[play.kind]


def mix(plays: Iterable[Play]) -> Mix:
    seconds: Mix = defaultdict(float)
    for play in plays:
        seconds[label(play)] += play.duration_s
    return seconds


def stacking_order(mixes: Iterable[Mix]) -> list[str]:
    """The genres, with the most time first, and then the rest."""
    total: Counter[str] = Counter()
    for seconds in mixes:
        total.update(seconds)
    others = KIND_NAMES.values()
    return [name for name, _ in total.most_common() if name not in others] + [name for name in others if name in total]


def talk_share(seconds: Mix) -> float | None:
    """Of the time for which the station was received, or None if it never was."""
    heard_s = sum(seconds.values()) - seconds.get(KIND_NAMES["lost"], 0.0)
    return seconds.get(KIND_NAMES["speech"], 0.0) / heard_s if heard_s > 1e-6 else None


def mean_weights(plays: Sequence[Play]) -> tuple[float, ...]:
    """Where the music lies on the triangle, or () without any."""
    placed = [play for play in plays if play.weights]
    if not placed:
        return ()
    return tuple(np.average([p.weights for p in placed], axis=0, weights=[p.duration_s for p in placed]).tolist())


def most_played(plays: Iterable[Play]) -> list[Song]:
    """Songs with a title, by their plays and then by their time on the air."""
    by_song: dict[str, list[Play]] = defaultdict(list)
    for play in plays:
        if play.title:
            by_song[play.identity].append(play)
    songs = []
    for identity, rows in by_song.items():
        seconds, count = mix(rows), sum(not row.resumes for row in rows)
        songs.append(Song(rows[-1].name, identity, max(seconds, key=seconds.__getitem__), count, sum(seconds.values())))
    return sorted((song for song in songs if song.plays), key=lambda song: (-song.plays, -song.duration_s))


def hours(log: Log, zone: tzinfo | None = None) -> list[tuple[datetime, Mix]]:
    """Each hour of the clock in which something was logged. One that a clock change repeats is there twice."""
    if log.started_at is None:
        return []
    found: list[tuple[datetime, Mix]] = []
    hour_end = -math.inf  # This, `start` and `end` are Unix times.
    for play in log.plays:
        start, end = log.started_at + play.start_s, log.started_at + play.end_s
        while start < end:
            if start >= hour_end:
                moment = datetime.fromtimestamp(math.floor(start), UTC).astimezone(zone)
                hour_end = math.floor(start) - 60 * moment.minute - moment.second + _HOUR_S
                found.append((moment.replace(minute=0, second=0), defaultdict(float)))
            found[-1][1][label(play)] += min(end, hour_end) - start
            start = hour_end
    return [(hour, seconds) for hour, seconds in found if sum(seconds.values()) >= _SLIVER_S]


def hour_by_hour(hourly: list[tuple[datetime, Mix]]) -> list[Bar]:
    """The hours in order if they lie within a day's length, and otherwise summed by the time of day."""
    if not hourly:
        return []
    first, last = hourly[0][0], hourly[-1][0]
    if last.timestamp() - first.timestamp() > 24 * _HOUR_S:
        by_name = _summed((f"{hour:%H}", seconds) for hour, seconds in hourly)
        return [Bar(name, by_name.get(name, {})) for name in (f"{hour:02}" for hour in range(24))]
    bars = []
    for (hour, seconds), (before, _) in zip(hourly, [hourly[0], *hourly], strict=False):
        unlogged = round((hour.timestamp() - before.timestamp()) / _HOUR_S) - 1
        bars += [Bar(f"{(hour.hour - back) % 24:02}", {}) for back in range(unlogged, 0, -1)]
        bars.append(Bar(f"{hour:%H}", seconds))
    return bars


def day_by_day(hourly: list[tuple[datetime, Mix]]) -> list[Bar]:
    days = _summed((hour.date(), seconds) for hour, seconds in hourly)
    return [Bar(f"{day.day} {day:%b}", seconds) for day, seconds in days.items()]


def _summed(named: Iterable[tuple[Key, Mix]]) -> dict[Key, Mix]:
    sums: dict[Key, Mix] = defaultdict(lambda: defaultdict(float))
    for name, seconds in named:
        for key, value in seconds.items():
            sums[name][key] += value
    return sums
