"""Every analysed track in memory, a column at a time, so that 100,000 can be searched, sorted and drawn at once."""

import os
import sqlite3
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from macroviz.library.tables import open_library, read_legends
from macroviz.model.legend import AXIS_RGB, Legend, genre_title, hex_colors
from macroviz.text import one_line
from macroviz.tracking.key_names import KEYS

MOST_AXES = len(AXIS_RGB)
STRIP_PARTS = 32
NO_KEY = -1

# Each column's name, type and source. A correction wins over the analysis, and a tag fills in where that is unsure.
_COLUMNS = (
    ("id", "i8", "id"),
    ("is_shown", "?", "model NOTNULL AND NOT removed"),
    ("missing", "?", "missing"),
    ("path", "O", "path"),
    ("artist", "O", "artist"),
    ("title", "O", "title"),
    ("album", "O", "album"),
    ("tag_genre", "O", "tag_genre"),
    ("words", "O", "words"),
    ("model", "O", "model"),
    ("duration_s", "f8", "duration_s"),
    ("genre", "O", "ifnull(corrected_genre, genre)"),
    ("style", "O", "ifnull(corrected_style, style)"),
    ("bpm", "f8", "coalesce(corrected_bpm, bpm, tag_bpm)"),
    ("key", "O", "coalesce(corrected_key, key, tag_key)"),
    ("energy", "f8", "energy"),
    ("corrected", "u1", "(corrected_genre NOTNULL) + 2 * (corrected_bpm NOTNULL) + 4 * (corrected_key NOTNULL)"),
    ("weights", f"S{4 * MOST_AXES}", "weights"),
    ("strip", f"S{3 * STRIP_PARTS}", "strip"),
    ("vector", "O", "vector"),
)
_CORRECTABLE = ("genre", "bpm", "key")  # In the order of the bits of `corrected`.
_KEY_INDEX = {key: index for index, key in enumerate(KEYS)}
_ROWS_AT_ONCE = 4096  # Other threads run between parts, and only one part is held as Python objects.

Columns = dict[str, np.ndarray]


@dataclass(frozen=True, slots=True)
class LibraryTrack:
    """What is not known is empty or None. `corrected` names those of genre, bpm and key that the user has set.

    `duration_s` is in seconds, `bpm` in beats a minute, `energy` from 0 to 10, and `key` like `F# major`. `weights` has
    one for each axis, and they sum to 1; `color` is their `#rrggbb`. `model` is the hash of the one that analysed it.
    """

    id: int
    path: Path
    duration_s: float
    artist: str
    title: str
    album: str
    tag_genre: str
    genre: str
    style: str
    bpm: float | None
    key: str
    energy: float | None
    weights: tuple[float, ...]
    color: str
    model: str
    missing: bool
    corrected: tuple[str, ...]

    @property
    def name(self) -> str:
        """`Artist - Title`, with the file's name where there is no title."""
        return one_line(" - ".join(filter(None, [self.artist, self.title or self.path.stem])))

    @property
    def label(self) -> str:
        """Its style, or else its genre, as people read it."""
        return genre_title(self.style or self.genre)


@dataclass(frozen=True, eq=False)
class Catalogue:
    """The library at one moment, which never changes, so any thread may use it. Rows are in order of id.

    Besides the fields of LibraryTrack, with `key` as an index into KEYS, its columns are `weights` (rows, MOST_AXES),
    `strip` (rows, STRIP_PARTS, 3), `vector` (rows, dimensions), and `words`, which a search looks in.
    """

    columns: Columns = field(default_factory=lambda: _as_columns([]))
    legends: dict[str, Legend] = field(default_factory=dict)
    revision: int = 0
    waiting: int = 0  # How many tracks, here or not yet, are still to be analysed.

    def __len__(self) -> int:
        return len(self.columns["id"])

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name]

    def refreshed(self) -> "Catalogue":
        """With what has been stored since, by any program. It is this same object if nothing has."""
        with open_library() as store:
            store.execute("BEGIN")  # One moment for all the queries.
            (revision,) = store.execute("SELECT ifnull(max(revision), 0) FROM library_tracks").fetchone()
            if revision == self.revision:
                return self
            earlier = self if revision > self.revision else Catalogue()  # The store has been replaced.
            (waiting,) = store.execute("SELECT count(*) FROM library_tracks WHERE waiting").fetchone()
            return Catalogue(earlier._with_changes(store), read_legends(store), revision, waiting)

    @cached_property
    def models(self) -> Counter[str]:
        """How many tracks each model has analysed."""
        return Counter(self["model"].tolist())

    @cached_property
    def has_sound(self) -> np.ndarray:
        """A mask (rows,) of the tracks with music in them, and so a vector and a place on the triangle."""
        return np.isfinite(self["weights"][:, 0])

    def is_by(self, model: str) -> np.ndarray:
        """A mask (rows,) of the tracks that the model with this hash has analysed."""
        return self["model"] == model if len(self.models) > 1 else np.full(len(self), model in self.models)

    def rows_of(self, ids: Iterable[int]) -> np.ndarray:
        """The rows (tracks,) of these tracks, in the same order. Those that are not here are left out."""
        wanted = np.fromiter(ids, np.int64)
        rows = self["id"].searchsorted(wanted)
        return rows[np.append(self["id"], -1)[rows] == wanted]

    def row_of_file(self, path: Path) -> int | None:
        rows = np.flatnonzero(self["path"] == str(library_path(path)))
        return int(rows[0]) if len(rows) else None

    def tracks(self, rows: Iterable[int]) -> list[LibraryTrack]:
        rows = np.fromiter(rows, np.intp)
        plain = "id", "duration_s", "artist", "title", "album", "tag_genre", "genre", "style", "model", "missing"
        fields: dict[str, Any] = {name: self[name][rows].tolist() for name in plain}
        for name in "bpm", "energy":
            fields[name] = [None if value != value else value for value in self[name][rows].tolist()]
        fields["path"] = map(Path, self["path"][rows])
        fields["key"] = np.array([*KEYS, ""])[self["key"][rows]].tolist()
        fields["color"] = hex_colors(self["weights"][rows])
        fields["weights"] = [
            tuple(weights[: len(self.legends[model].axes)]) if color else ()
            for weights, model, color in zip(
                self["weights"][rows].astype(float).round(4).tolist(), fields["model"], fields["color"], strict=True
            )
        ]
        fields["corrected"] = [
            tuple(name for bit, name in enumerate(_CORRECTABLE) if bits >> bit & 1) if bits else ()
            for bits in self["corrected"][rows].tolist()
        ]
        return [LibraryTrack(**dict(zip(fields, row, strict=True))) for row in zip(*fields.values(), strict=True)]

    def track(self, row: int) -> LibraryTrack:
        return self.tracks([row])[0]

    def _with_changes(self, store: sqlite3.Connection) -> Columns:
        sources = ", ".join(source for _, _, source in _COLUMNS)
        # The first reading goes through the table in order, which is far quicker than through an index.
        changed = f"revision > {self.revision}" if self.revision else "model NOTNULL"
        cursor = store.execute(f"SELECT {sources} FROM library_tracks WHERE {changed}")
        parts = [_as_columns(rows) for rows in iter(lambda: cursor.fetchmany(_ROWS_AT_ONCE), [])]
        columns = _joined([self.columns, *parts])
        # Of two rows with one id, the later is the newer.
        _, from_the_end = np.unique(columns["id"][::-1], return_index=True)
        rows = len(columns["id"]) - 1 - from_the_end
        rows = rows[columns["is_shown"][rows]]
        if np.array_equal(rows, np.arange(len(columns["id"]))):
            return columns
        return {name: values[rows] for name, values in columns.items()}


def library_path(path: Path) -> Path:
    """The one name under which a file is kept, however its folder was reached."""
    return Path(os.path.realpath(path.parent), path.name)


def source_path(path: Path) -> Path:
    """The same for a folder, a playlist or a collection."""
    return Path(os.path.realpath(path)) if os.path.isdir(path) else library_path(path)  # noqa: PTH112


def _as_columns(rows: list[tuple]) -> Columns:
    """From the values of _COLUMNS."""
    table = np.array(rows, [(name, kind) for name, kind, _ in _COLUMNS])
    columns = {name: table[name].copy() for name, _, _ in _COLUMNS}
    columns["path"][:] = os.fsdecode(b"\0".join(columns["path"])).split("\0")
    for name in "model", "genre", "style":  # Few differ, and sharing them saves memory and time in comparing.
        columns[name][:] = [text and sys.intern(text) for text in columns[name].tolist()]
    columns["key"] = np.array([_KEY_INDEX.get(key, NO_KEY) for key in columns["key"]], np.int8)
    columns["weights"] = columns["weights"].view("<f4").reshape(len(rows), MOST_AXES)
    columns["strip"] = columns["strip"].view("u1").reshape(len(rows), STRIP_PARTS, 3)
    vectors = np.array([vector or b"\0\0" for vector in columns["vector"]], bytes)  # Padded to the longest.
    halves = np.frombuffer(vectors.tobytes(), "<f2").reshape(len(rows), vectors.itemsize // 2).astype(np.float32)
    # Made unit again, as half precision leaves their lengths up to 0.05% out.
    columns["vector"] = halves / np.linalg.norm(halves, axis=1, keepdims=True).clip(1e-6)
    return columns


def _joined(parts: list[Columns]) -> Columns:
    """Vectors of different models may differ in length. The shorter end in zeros."""
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0] if name != "vector"}
    vectors = [part["vector"] for part in parts]
    width = max(part.shape[1] for part in vectors)
    padded = [
        part if part.shape[1] == width else np.pad(part, ((0, 0), (0, width - part.shape[1]))) for part in vectors
    ]
    return columns | {"vector": np.concatenate(padded)}
