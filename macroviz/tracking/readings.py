"""The table of readings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, overload

import numpy as np

from macroviz.model.legend import STATES, Legend, hex_colors
from macroviz.tracking.events import Event
from macroviz.tracking.sections import Section, find_sections

_GENRE_FIELDS = ("segment_genre", "genre", "runner_up", "heading")
_DECIMALS = {"time": 1, "level_db": 1, "confidence": 3, "bpm": 1}
_ROWS_AT_ONCE = 4096


@cache
def record_type(axes: int) -> np.dtype:
    """One reading. Numbers are NaN when empty. Genres index the legend's, -1 when empty; `state` indexes STATES."""
    return np.dtype(
        [
            ("time", "<f8"),
            ("since", "<f8"),  # When the current section began.
            ("level_db", "<f4"),
            ("logliks", "<f4", (axes,)),
            ("weights", "<f4", (axes,)),
            ("confidence", "<f4"),
            ("runner_up_confidence", "<f4"),
            ("bpm", "<f4"),
            ("state", "i1"),
            ("segment_genre", "i1"),
            ("genre", "i1"),
            ("runner_up", "i1"),  # The likeliest genre other than `genre`.
            ("heading", "i1"),  # The genre for which a transition is building.
        ]
    )


class Reading(dict[str, Any]):
    """One row, by key or attribute. Empty fields are None."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


@dataclass(frozen=True, eq=False, repr=False)
class Readings:
    """A reading every 0.1 s, with the events of the same stretch.

    `readings["groovy"]` is a column, in which empty numbers are NaN and empty names "". `readings[0]` is a row and
    `readings[10:20]` a shorter table. `features` holds the named features of each window, when they were asked for.
    """

    legend: Legend
    records: np.ndarray
    events: tuple[Event, ...] = ()
    features: dict[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def empty(cls, legend: Legend, events: Sequence[Event] = ()) -> "Readings":
        return cls(legend, np.empty(0, record_type(len(legend.axes))), tuple(events))

    @classmethod
    def concatenate(cls, parts: Sequence["Readings"]) -> "Readings":
        """Consecutive tables from one model, at least one, as a single table."""
        filled = [part for part in parts if len(part)] or parts[:1]
        records = np.concatenate([part.records for part in filled], dtype=parts[0].records.dtype)
        features = {name: np.concatenate([part.features[name] for part in filled]) for name in filled[0].features}
        return cls(parts[0].legend, records, tuple(event for part in parts for event in part.events), features)

    @property
    def columns(self) -> list[str]:
        """The names in a row, in CSV order."""
        axes = self.legend.axes
        scores = [*(f"loglik_{axis}" for axis in axes), *axes, "color"]
        return ["time", "state", "level_db", *scores, "segment_genre", "genre", "confidence", "bpm", *self.features]

    def sections(self) -> list[Section]:
        return find_sections(self.records, self.legend)

    def __len__(self) -> int:
        return len(self.records)

    def __repr__(self) -> str:
        return f"<Readings: {len(self)} rows, {len(self.events)} events>"

    @overload
    def __getitem__(self, key: str) -> np.ndarray: ...
    @overload
    def __getitem__(self, key: int) -> Reading: ...
    @overload
    def __getitem__(self, key: slice) -> "Readings": ...
    def __getitem__(self, key: str | int | slice) -> "np.ndarray | Reading | Readings":
        if isinstance(key, str):
            return self._column(key)
        if not isinstance(key, slice):
            index = range(len(self))[key]
            return next(iter(self[index : index + 1]))
        records = self.records[key]
        first, last = records["time"][[0, -1]] if len(records) else (1, 0)
        events = tuple(event for event in self.events if first <= event.time <= last)
        features = {name: values[key] for name, values in self.features.items()}
        return replace(self, records=records, events=events, features=features)

    def __iter__(self) -> Iterator[Reading]:
        names = self.columns
        for first in range(0, len(self), _ROWS_AT_ONCE):
            part = self[first : first + _ROWS_AT_ONCE] if len(self) > _ROWS_AT_ONCE else self
            for values in zip(*map(part.values, names), strict=True):
                yield Reading(zip(names, values, strict=True))

    def decimals(self, name: str) -> int:
        """How finely a column of numbers is exported."""
        return _DECIMALS.get(name, 6 if name in self.features else 5)

    def values(self, name: str) -> list[Any]:
        """A column as plain Python values, rounded as they are exported, with None where it is empty."""
        column = self._column(name)
        if column.dtype.kind == "U":
            return [text or None for text in column.tolist()]
        rounded = column.astype(float).round(self.decimals(name))
        return [value if value == value else None for value in rounded.tolist()]

    def _column(self, name: str) -> np.ndarray:
        axes, records = self.legend.axes, self.records
        if name in axes:
            return records["weights"][:, axes.index(name)]
        if name.startswith("loglik_") and name.removeprefix("loglik_") in axes:
            return records["logliks"][:, axes.index(name.removeprefix("loglik_"))]
        if name == "color":
            return np.array(hex_colors(records["weights"]), "U7")
        if name == "state":
            return np.array(STATES)[records[name]]
        if name in _GENRE_FIELDS:
            return np.array([*self.legend.genres, ""])[records[name]]
        if name in (records.dtype.names or ()):
            return records[name]
        return self.features[name]
