"""The table of columns. Readings, CSV, JSON, journals and OSC all follow from it.

To add a column, add its row here, and a tracker that fills it to `tracker.py`.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from operator import attrgetter

import numpy as np

from macroviz.features.grid import HOP_S
from macroviz.model.legend import STATES, Legend
from macroviz.tracking.key_names import KEYS
from macroviz.tracking.recurrent import EVIDENCE_SIZE

NO_NAME = -1
_GENRES = attrgetter("genres")
_STYLES = attrgetter("styles")


@dataclass(frozen=True)
class Column:
    """One field of a reading. It holds numbers, or with `names`, indexes into a list of names."""

    name: str
    type: str | None  # NumPy's, as stored. None for a column that is worked out from others when it is read.
    digits: int = 0  # Decimals in exports.
    names: Callable[[Legend], Sequence[str]] | None = None
    osc: str | None = None  # Its address under /macroviz/.
    exported: bool = True
    width: int = 1
    per_axis: str | None = None  # It has a value for each axis, exported under this prefix and the axis' name.

    @property
    def empty(self) -> float:
        return NO_NAME if self.names else math.nan

    def shape(self, axes: int) -> tuple[int, ...]:
        if self.per_axis is not None:
            return (axes,)
        return (self.width,) if self.width > 1 else ()


# In the order of a CSV file. Those after `level_db` are empty unless the state is music.
COLUMNS = (
    Column("time", "<f8", digits=1),
    Column("since", "<f8", exported=False),  # When the current section began.
    Column("state", "i1", names=lambda _: STATES, osc="state"),
    Column("level_db", "<f4", digits=1, osc="level"),
    Column("logliks", "<f4", digits=5, per_axis="loglik_"),
    Column("weights", "<f4", digits=5, per_axis="", osc="weights"),
    Column("color", None, osc="color"),
    Column("segment_genre", "i1", names=_GENRES),
    Column("genre", "i1", names=_GENRES, osc="genre"),
    Column("confidence", "<f4", digits=3, osc="confidence"),
    Column("bpm", "<f4", digits=1, osc="bpm"),
    Column("segment_style", "i1", names=_STYLES),
    Column("style", "i1", names=_STYLES, osc="style"),
    Column("track", "<f4", osc="track"),
    Column("key", "i1", names=lambda _: KEYS, osc="key"),
    Column("energy", "<f4", digits=1, osc="energy"),
    Column("next_beat", "<f8", digits=3),
    Column("runner_up", "i1", names=_GENRES, exported=False),  # The likeliest genre other than `genre`.
    Column("runner_up_confidence", "<f4", digits=3, exported=False),
    Column("heading", "i1", names=_GENRES, exported=False),  # The genre for which a transition is building.
    Column("blend", "<f2", digits=2, exported=False),  # The probability that another track is coming in.
    Column("evidence", "<f2", width=EVIDENCE_SIZE, exported=False),  # From which hindsight finds changes of track.
    Column("bands", "<f2", digits=3, width=3, osc="bands", exported=False),  # Low, middle and high, from 0 to 1.
)
BY_NAME = {column.name: column for column in COLUMNS}


@cache
def record_type(axes: int) -> np.dtype:
    """One reading, with a field for each stored column."""
    return np.dtype([(column.name, column.type, column.shape(axes)) for column in COLUMNS if column.type])


def empty_records(rows: int, record: np.dtype) -> np.ndarray:
    """(rows,) readings with every field empty. `record` is a `record_type`, or some of its fields."""
    return np.frombuffer(bytearray(_empty_record(record)) * rows, record)


@lru_cache(maxsize=16)
def _empty_record(record: np.dtype) -> bytes:
    return np.array(tuple(BY_NAME[name].empty for name in record.names or ()), record).tobytes()


def on_whole_seconds(times: np.ndarray) -> np.ndarray:
    """A mask of the `times` (readings,), in seconds, that hindsight looks at and a journal's digests keep."""
    return np.abs(times - np.rint(times)) < HOP_S / 2


def beside_axes(name: str, axes: Sequence[str]) -> str:
    """What a column is called in a table: an axis of the same name keeps it, and the column gains a `_`."""
    while name in axes:
        name += "_"
    return name


@cache
def exported_names(axes: tuple[str, ...]) -> tuple[str, ...]:
    """The `headings` that a row has, in CSV order."""
    return tuple(name for name, (column, _) in headings(axes).items() if column.exported)


@cache
def headings(axes: tuple[str, ...]) -> dict[str, tuple[Column, int | None]]:
    """Each name in a table of readings, with its column and, if it is one axis of that column, which."""
    found: dict[str, tuple[Column, int | None]] = {}
    for column in COLUMNS:
        if column.per_axis is None:
            found[beside_axes(column.name, axes)] = column, None
        else:
            found |= {column.per_axis + axis: (column, index) for index, axis in enumerate(axes)}
    return found
