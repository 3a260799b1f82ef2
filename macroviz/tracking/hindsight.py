"""Sections and tracks, settled with all that came before and after them.

Readings use only the past. Whatever shows an analysed moment takes it from here, so that no two places disagree.
"""

from bisect import bisect_right
from dataclasses import dataclass
from operator import attrgetter
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from macroviz.model.legend import hex_colors
from macroviz.tracking.key_names import KEYS
from macroviz.tracking.sections import Section, find_sections

if TYPE_CHECKING:
    from macroviz.tracking.readings import Readings


@dataclass(frozen=True, slots=True)
class Track:
    """One piece of music, from `start` to `end` in seconds. What is not known is empty or None.

    `blend` is how many seconds it overlaps the track before; `start` is the middle of those.
    """

    number: int
    start: float
    end: float
    blend: float
    genre: str
    style: str
    bpm: float | None
    key: str
    energy: float | None
    color: str
    weights: tuple[float, ...]
    title: str


Stretch = TypeVar("Stretch", Section, Track)


@dataclass(frozen=True)
class Hindsight:
    """Both lists are in order of time. Sections cover all that was heard, and tracks cover the music."""

    sections: list[Section]
    tracks: list[Track]

    def section_at(self, time_s: float) -> Section | None:
        return _at(self.sections, time_s)

    def track_at(self, time_s: float) -> Track | None:
        return _at(self.tracks, time_s)


def hindsight(readings: "Readings", earlier: Hindsight | None = None) -> Hindsight:
    """`earlier` is the result for the same readings before they grew. It saves settling the distant past again."""
    sections = find_sections(readings.records, readings.legend)
    music = [section for section in sections if section.state == "music"]
    return Hindsight(sections, [settle_track(readings, n, s.start, s.end) for n, s in enumerate(music, 1)])


def settle_track(readings: "Readings", number: int, start_s: float, end_s: float, blend_s: float = 0.0) -> Track:
    """The values of any stretch that is taken for one track, such as one that a user has split, merged or moved."""
    records = readings.records[slice(*np.searchsorted(readings.records["time"], [start_s + 1.5, end_s + 1.5]))]
    records = records[records["state"] == 0]

    def commonest(name: str, names: tuple[str, ...]) -> str:
        known = records[name][records[name] >= 0]
        return names[np.bincount(known).argmax()] if len(known) else ""

    def median(name: str) -> float | None:
        known = records[name][np.isfinite(records[name])]
        return round(float(np.quantile(known, 0.5, method="nearest")), 1) if len(known) else None

    weights = tuple(records["weights"].mean(axis=0, dtype=float).round(4).tolist()) if len(records) else ()
    titles = [e.text or "" for e in readings.events if e.type == "title" and e.time <= (start_s + end_s) / 2]
    return Track(
        number=number,
        start=start_s,
        end=end_s,
        blend=blend_s,
        genre=commonest("genre", readings.legend.genres),
        style=commonest("style", readings.legend.styles),
        bpm=median("bpm"),
        key=commonest("key", KEYS),
        energy=median("energy"),
        color=hex_colors([weights])[0] if weights else "",
        weights=weights,
        title=titles[-1] if titles else "",
    )


def _at(stretches: list[Stretch], time_s: float) -> Stretch | None:
    begun = bisect_right(stretches, time_s, key=attrgetter("start"))
    return stretches[begun - 1] if begun and time_s <= stretches[begun - 1].end else None
