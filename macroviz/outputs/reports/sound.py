"""What the sound alone says about a broadcast: where there is music, and where one piece may give way to another."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from macroviz.features.grid import WINDOW_S
from macroviz.model.legend import MUSIC
from macroviz.tracking.columns import on_whole_seconds
from macroviz.tracking.hindsight import Hindsight
from macroviz.tracking.readings import Readings

REACH_S = 10.0  # How far from a song's start its title may come, early or late.
_TOUCHING_S = 0.25
_CONTEXT_S = 8.0  # Beyond the reach, so that a change at its very edge has readings on both sides.
_FEWEST_READINGS = 12


@dataclass(frozen=True, slots=True)
class Stretch:
    """`kind` is a state or `lost`. A song has its `title` where one is known."""

    start_s: float
    end_s: float
    kind: str
    title: str = ""

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s


class Sound:
    """`stretches` follow one another with no gap, each of another kind than the one before."""

    def __init__(self, readings: Readings, settled: Hindsight) -> None:
        self.stretches = _stretches(readings, settled)
        self.track_starts_s = [track.start for track in settled.tracks]
        self._edges_s = [stretch.start_s for stretch in self.stretches]
        self._edges_s += [stretch.end_s for stretch in self.stretches[-1:]]
        self._records = readings.records
        self._times = np.ascontiguousarray(readings.records["time"])

    def between(self, start_s: float, end_s: float) -> list[Stretch]:
        first = bisect_right(self.stretches, start_s, key=attrgetter("end_s"))
        stop = bisect_left(self.stretches, end_s, key=attrgetter("start_s"))
        parts = self.stretches[first:stop] if end_s > start_s else []
        return [Stretch(max(part.start_s, start_s), min(part.end_s, end_s), part.kind) for part in parts]

    def music_s(self, start_s: float, end_s: float) -> float:
        return sum(part.duration_s for part in self.between(start_s, end_s) if part.kind == "music")

    def has_track_start(self, from_s: float, to_s: float) -> bool:
        return bisect_left(self.track_starts_s, from_s) < bisect_right(self.track_starts_s, to_s + _TOUCHING_S)

    def change_near(self, time_s: float) -> float | None:
        """Where music starts or stops within reach or, failing that, where a track starts."""
        edge_s = _nearest(self._edges_s, time_s)
        return _nearest(self.track_starts_s, time_s) if edge_s is None else edge_s

    def likeliest_start(self, title_s: float) -> float:
        """Of a song whose title came at this time. A title is proof of a change that was too slight to be noticed."""
        change_s = self.change_near(title_s)
        return self._best_step(title_s) if change_s is None else change_s

    def _best_step(self, title_s: float) -> float:
        """The least-squares change point (Hinkley 1970) of the readings around, as a ramp one window long."""
        middle_s, around_s = title_s + WINDOW_S / 2, REACH_S + _CONTEXT_S
        records = self._records[slice(*self._times.searchsorted([middle_s - around_s, middle_s + around_s]))]
        records = records[on_whole_seconds(records["time"]) & (records["state"] == MUSIC)]
        if len(records) < _FEWEST_READINGS:
            return title_s
        genres = records["segment_genre"][:, None] == np.unique(records["segment_genre"])
        logliks = records["logliks"]
        values = np.column_stack([records["level_db"], logliks.mean(axis=1), records["weights"], genres])
        values = np.nan_to_num(values - values.mean(axis=0))
        starts_s = title_s + np.arange(-REACH_S, REACH_S + 0.25, 0.5)
        ramps = ((records["time"] - starts_s[:, None]) / WINDOW_S).clip(0, 1)
        ramps -= ramps.mean(axis=1, keepdims=True)
        explained = (ramps @ values) ** 2 / ((ramps**2).sum(axis=1)[:, None] * (values**2).sum(axis=0) + 1e-9)
        return round(float(starts_s[np.log(1.05 - explained).sum(axis=1).argmin()]), 1)


def _stretches(readings: Readings, settled: Hindsight) -> list[Stretch]:
    """A gap in the readings is a loss, and so is an outage that was under way when they began or ended."""
    found = [Stretch(section.start, section.end, section.state) for section in settled.sections]
    news = [event for event in readings.events if event.status in ("listening", "lost", "stopped")]
    if news and news[0].status == "lost" and not (found and found[0].start_s <= news[0].time):
        found.insert(0, Stretch(news[0].time, news[0].time, "lost"))
    if found and [event.status for event in news[-2:]] == ["lost", "stopped"] and news[-1].time > found[-1].end_s:
        found.append(Stretch(found[-1].end_s, news[-1].time, "lost"))
    stretches: list[Stretch] = []
    for stretch in found:
        end_s = stretches[-1].end_s if stretches else stretch.start_s
        if stretch.start_s - end_s > _TOUCHING_S:
            append_joined(stretches, Stretch(end_s, stretch.start_s, "lost"))
        append_joined(stretches, replace(stretch, start_s=stretches[-1].end_s) if stretches else stretch)
    return [stretch for stretch in stretches if stretch.duration_s > 0]


def append_joined(stretches: list[Stretch], stretch: Stretch) -> None:
    """Lengthens the last one instead, if it is of the same kind."""
    if stretches and stretches[-1].kind == stretch.kind:
        stretches[-1] = replace(stretches[-1], end_s=stretch.end_s)
    else:
        stretches.append(stretch)


def _nearest(times_s: list[float], time_s: float) -> float | None:
    near = times_s[bisect_left(times_s, time_s - REACH_S) : bisect_right(times_s, time_s + REACH_S)]
    return min(near, key=lambda other_s: abs(other_s - time_s), default=None)
