"""The table of readings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from math import isfinite
from typing import Any, overload

import numpy as np

from macroviz.model.legend import Legend, hex_colors
from macroviz.tracking.columns import BY_NAME, beside_axes, exported_names, headings, record_type
from macroviz.tracking.events import Event
from macroviz.tracking.hindsight import Track, hindsight
from macroviz.tracking.sections import Section

_FEATURE_DIGITS = 6
_ROWS_AT_ONCE = 4096


class Reading(dict[str, Any]):
    """One row, by key or attribute. Empty fields are None."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


@dataclass(frozen=True, eq=False, repr=False)
class Readings:
    """A reading every 0.1 s, with the events of the same stretch.

    `readings["groovy"]` is a column (rows,), in which empty numbers are NaN and empty names "". `readings[0]` is a row
    and `readings[10:20]` a shorter table. `time` (the end of the 3 s window) and `next_beat` are in seconds, `level_db`
    in dBFS, `bpm` in beats a minute, and the `loglik_` columns in nats. The weights, which are named after the axes,
    and `confidence` run from 0 to 1, and `energy` from 0 to 10.

    When they were asked for, `features` holds a column (rows,) for each named feature, and `vectors` (rows, dimensions)
    places each window in a space where near means "sounds like". `records` (rows,) is the table as it is stored.
    """

    legend: Legend
    records: np.ndarray
    events: tuple[Event, ...] = ()
    features: dict[str, np.ndarray] = field(default_factory=dict)
    vectors: np.ndarray | None = None

    @classmethod
    def empty(cls, legend: Legend, events: Sequence[Event] = ()) -> "Readings":
        """A table with no rows, for the model of `legend`."""
        return cls(legend, np.empty(0, record_type(len(legend.axes))), tuple(events))

    @classmethod
    def concatenate(cls, parts: Sequence["Readings"]) -> "Readings":
        """Consecutive tables from one model, at least one, as a single table."""
        filled = [part for part in parts if len(part)] or parts[:1]
        records = np.concatenate([part.records for part in filled], dtype=parts[0].records.dtype)
        features = {name: np.concatenate([part.features[name] for part in filled]) for name in filled[0].features}
        vectors = [part.vectors for part in filled if part.vectors is not None]
        events = tuple(event for part in parts for event in part.events)
        whole = len(vectors) == len(filled)
        return cls(parts[0].legend, records, events, features, np.concatenate(vectors) if whole else None)

    @property
    def columns(self) -> list[str]:
        """The names in a row, in CSV order."""
        return [*exported_names(self.legend.axes), *self.features]

    def name_of(self, column: str) -> str:
        """What one of the engine's columns is called here: `energy_`, if an axis is called `energy`."""
        return beside_axes(column, self.legend.axes)

    def sections(self) -> list[Section]:
        """Stretches of one state, genre and style, settled in hindsight."""
        return hindsight(self).sections

    def tracks(self) -> list[Track]:
        """The pieces of music, settled in hindsight."""
        return hindsight(self).tracks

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
        vectors = None if self.vectors is None else self.vectors[key]
        return replace(self, records=records, events=events, features=features, vectors=vectors)

    def __iter__(self) -> Iterator[Reading]:
        names = self.columns
        for first in range(0, len(self), _ROWS_AT_ONCE):
            part = self[first : first + _ROWS_AT_ONCE] if len(self) > _ROWS_AT_ONCE else self
            for values in zip(*map(part.values, names), strict=True):
                yield Reading(zip(names, values, strict=True))

    def decimals(self, name: str) -> int:
        """The number of decimals with which a column of numbers is exported."""
        return _FEATURE_DIGITS if name in self.features else headings(self.legend.axes)[name][0].digits

    def values(self, name: str) -> list[Any]:
        """A column as a list of plain values, rounded as they are exported, with None where it is empty."""
        column = self._column(name)
        if column.dtype.kind == "U":
            return [text or None for text in column.tolist()]
        if not (decimals := self.decimals(name)):
            return [round(value) if isfinite(value) else None for value in column.tolist()]
        scale = 10.0**decimals
        return [round(value * scale) / scale if isfinite(value) else None for value in column.tolist()]

    def _column(self, name: str) -> np.ndarray:
        if name in self.features:
            return self.features[name]
        column, axis = headings(self.legend.axes).get(name) or (BY_NAME[name], None)
        if column.name == "color":
            return np.array(hex_colors(self.records["weights"]), "U7")
        stored = self.records[column.name]
        if column.names:
            return _name_table(tuple(column.names(self.legend))).take(stored)
        return stored if axis is None else stored[:, axis]


@lru_cache(maxsize=32)
def _name_table(names: tuple[str, ...]) -> np.ndarray:
    """With "" last, where NO_NAME points."""
    return np.array([*names, ""])
