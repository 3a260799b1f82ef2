"""Everything heard so far, and the look-ups that the views need. None of them slows down as the night goes on."""

from bisect import bisect_right, insort
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from macroviz.features.grid import HOP_S
from macroviz.model.legend import MUSIC, Legend
from macroviz.tracking.corrections import Corrections, corrected
from macroviz.tracking.events import Event
from macroviz.tracking.hindsight import Hindsight, Section, Track, hindsight
from macroviz.tracking.readings import Readings, record_type

SMOOTHING_S = 2.0
STALE_S = 1.0  # A reading older than this no longer describes the present.
NO_READING = -1
_FIRST_CAPACITY = 1 << 20  # 29 hours. Pages cost no memory until written, and growing would hold two copies.
_SAMPLES_PER_BIN = 16
_EPSILON_S = 1e-6
_by_time = attrgetter("time")


class History:
    """Only grows, so `readings()` is safe to hand to another thread."""

    def __init__(self, legend: Legend) -> None:
        self.legend = legend
        self.events: list[Event] = []
        self.edits = 0  # How often events or tracks were changed, and not merely added.
        self.titles: list[Event] = []
        self.has_tracks = False  # A journal of format 1 has none, though hindsight divides it by genre.
        self.corrections = Corrections()
        self._found = self._settled = Hindsight()  # Without the corrections, and with them.
        self._settled_rows = 0
        self._records = np.empty(0, record_type(len(legend.axes)))
        self._times = np.empty(0)  # Again, side by side: searching a strided column would copy it.
        self.records, self.times = self._records[:0], self._times[:0]

    @classmethod
    def of(cls, readings: Readings) -> "History":
        history = cls(readings.legend)
        history.extend(readings)
        return history

    @property
    def end_s(self) -> float:
        return float(self.times[-1]) if len(self.times) else 0.0

    @property
    def settled(self) -> Hindsight:
        """Sections and tracks, worked out when they are asked for and at most once for each second of sound."""
        if self._settled_rows < len(self.times):
            if self._only_lengthens(self.records[max(self._settled_rows - 1, 0) :]):
                end_s = round(self.end_s, 1)
                self._found, self._settled = self._found.lengthened(end_s), self._settled.lengthened(end_s)
            else:
                readings = Readings(self.legend, self.records, tuple(self.titles))
                self._found = hindsight(readings, self._found)
                self._settled = corrected(self._found, readings, self.corrections)
            self._settled_rows = len(self.times)
        return self._settled

    @property
    def sections(self) -> list[Section]:
        return self.settled.sections

    def readings(self) -> Readings:
        return Readings(self.legend, self.records, tuple(self.events))

    def add(self, event: Event) -> None:
        insort(self.events, event, key=_by_time)
        if event.type == "title":
            insort(self.titles, event, key=_by_time)
            if event.time < self.end_s - STALE_S:  # It names what is already settled.
                self.settle_afresh()

    def replace_events(self, events: list[Event]) -> None:
        """They are in order of time, and have the same titles as before."""
        self.events = events
        self.edits += 1

    def settle_afresh(self) -> None:
        """Forgets what was settled step by step, which can differ a little from settling it all at once."""
        self._found, self._settled_rows = Hindsight(), 0
        self.edits += 1

    def correct(self, corrections: Corrections) -> None:
        """Replaces the corrections."""
        self.corrections, self._settled_rows = corrections, 0
        self.edits += 1

    def extend(self, readings: Readings) -> None:
        for event in readings.events:
            self.add(event)
        if not len(readings):
            return
        self.has_tracks = self.has_tracks or bool(np.isfinite(readings.records["track"]).any())
        old, new = len(self.times), len(self.times) + len(readings)
        if new > len(self._times):
            capacity = max(2 * new, _FIRST_CAPACITY)
            self._records, self._times = np.empty(capacity, self._records.dtype), np.empty(capacity)
            self._records[:old], self._times[:old] = self.records, self.times
        self._records[old:new], self._times[old:new] = readings.records, readings["time"]
        self.records, self.times = self._records[:new], self._times[:new]

    def count_until(self, time_s: float) -> int:
        return int(self.times.searchsorted(time_s + _EPSILON_S))

    def record_at(self, time_s: float) -> np.void | None:
        """The latest reading at that time. None before the first and in gaps."""
        index = self.count_until(time_s) - 1
        return self.records[index] if index >= 0 and time_s - self.times[index] <= STALE_S else None

    def title_at(self, time_s: float) -> str:
        known = bisect_right(self.titles, time_s, key=_by_time)
        return (self.titles[known - 1].text or "") if known else ""

    def section_at(self, time_s: float) -> Section | None:
        return self.settled.section_at(time_s)

    def between(self, after_s: float, until_s: float) -> Readings:
        first, stop = (bisect_right(self.events, time + _EPSILON_S, key=_by_time) for time in (after_s, until_s))
        records = self.records[self.count_until(after_s) : self.count_until(until_s)]
        return Readings(self.legend, records, tuple(self.events[first:stop]))

    def smoothed(self, times: np.ndarray) -> np.ndarray:
        """Weights (times, axes) as they are drawn, from the past only; NaN where there is no music.

        A reading's say starts from nothing, so the dot glides between readings and none makes it jump on arriving.
        """
        if not len(self.times):
            return np.full((len(times), len(self.legend.axes)), np.nan)
        rows = self.times.searchsorted(times + _EPSILON_S)[:, None] - 1 - np.arange(round(SMOOTHING_S / HOP_S))
        age = (times[:, None] - self.times[np.maximum(rows, 0)]).clip(_EPSILON_S, SMOOTHING_S)
        weights = self.records["weights"][np.maximum(rows, 0)]
        known = (rows >= 0) & (weights[..., 0] >= 0)
        say = age * (SMOOTHING_S - age) ** 4 * known
        total = np.where(known[:, 0] & (age[:, 0] <= STALE_S), say.sum(axis=1), np.nan)
        return np.einsum("tr,tra->ta", say, np.where(known[..., None], weights, 0)) / total[:, None]

    def binned(self, start_s: float, end_s: float, most: int) -> "Bins":
        """At most about `most` bins over a stretch, on a grid that stays put while the stretch slides or grows."""
        hops = 2 ** max(0, int(np.ceil(np.log2((end_s - start_s) / most / HOP_S))))
        width_s, samples = hops * HOP_S, min(hops, _SAMPLES_PER_BIN)
        first, stop = int(start_s / width_s) - 1, int(end_s / width_s) + 2
        asked = (np.arange(first * samples, stop * samples) + 1) * (width_s / samples)
        rows = np.minimum(self.times.searchsorted(asked - HOP_S / 2), len(self.times) - 1)
        heard = np.abs(self.times[rows] - asked) < HOP_S
        states = np.where(heard, self.records["state"][rows], NO_READING).reshape(-1, samples)
        music = states == MUSIC
        weights = np.where(music[..., None], self.records["weights"][rows].reshape(*music.shape, -1), 0)
        count = music.sum(axis=1)
        mostly = 2 * count >= samples
        mean = np.einsum("bsa->ba", weights) / np.where(mostly, count, np.nan)[:, None]
        energies = self.records["energy"][rows].reshape(music.shape)
        rated = music & np.isfinite(energies)
        ratings = np.where(mostly & rated.any(axis=1), rated.sum(axis=1), np.nan)
        energy = np.where(rated, energies, 0).sum(axis=1) / ratings
        other_states = np.where(music, NO_READING, states).max(axis=1)
        return Bins(first * width_s, width_s, mean, energy, np.where(mostly, MUSIC, other_states))

    def _only_lengthens(self, records: np.ndarray) -> bool:
        """Whether the readings after the first of these, which is settled, give hindsight nothing new to weigh."""
        first, last = records[0], records[-1]
        return self._settled_rows > 0 and int(first["time"]) == int(last["time"]) and first["since"] == last["since"]


@dataclass(frozen=True)
class Bins:
    """Each bin's state or NO_READING, and if it is mostly music, its mean weights (bins, axes) and energy."""

    start_s: float
    width_s: float
    weights: np.ndarray
    energy: np.ndarray
    states: np.ndarray


@dataclass(frozen=True)
class Moment:
    """What the window shows. `word` says why there is no dot, and is empty when there is one.

    An analysed moment has its `section` and `track` from hindsight. At the live present only the reading is known.
    """

    history: History
    time_s: float
    record: np.void | None
    word: str
    detail: str = ""
    section: Section | None = None
    track: Track | None = None
    is_live: bool = False

    @property
    def beat_phase(self) -> float | None:
        """How far the present beat has run, from 0 to 1. None where there is no beat."""
        if self.record is None or self.word:
            return None
        phase = (self.time_s - float(self.record["next_beat"])) * float(self.record["bpm"]) / 60 % 1
        return None if np.isnan(phase) else phase
