"""The library's tables in the store."""

import json
import sqlite3
from contextlib import AbstractContextManager
from typing import Any

from macroviz.library.words import SEARCHED, track_words
from macroviz.model.legend import Legend
from macroviz.session.store import FILES, Tables, connect

# A row is never deleted, and each change gives it the next `revision`: so a reader can fetch just what is new.
# Paths are bytes, as a file's name need not be text.
_TRACKS = """CREATE TABLE library_tracks (
    id INTEGER PRIMARY KEY,
    revision INTEGER NOT NULL DEFAULT 0,
    path BLOB NOT NULL UNIQUE,
    waiting INTEGER NOT NULL DEFAULT 0,  -- It is to be analysed.
    missing INTEGER NOT NULL DEFAULT 0,  -- Its file was not there at the last look.
    removed INTEGER NOT NULL DEFAULT 0,  -- By the user, so a rescan does not bring it back.
    size INTEGER, modified_ns INTEGER, fingerprint TEXT,  -- Of the file as it was analysed.
    listed TEXT NOT NULL DEFAULT '{}',  -- The tags that a DJ program's collection gives it, as JSON.
    artist TEXT NOT NULL DEFAULT '', title TEXT NOT NULL DEFAULT '', album TEXT NOT NULL DEFAULT '',
    tag_genre TEXT NOT NULL DEFAULT '', tag_bpm REAL, tag_key TEXT,
    words TEXT NOT NULL DEFAULT '',  -- Its tags and path, folded for searching: too slow to do at each opening.
    model TEXT,  -- The hash of the model that analysed it, and NULL until one has.
    duration_s REAL, genre TEXT, style TEXT, bpm REAL, key TEXT, energy REAL,
    weights BLOB,  -- Four little-endian float32, zero beyond the model's axes, or NaN if there is no music.
    strip BLOB,  -- Red, green and blue bytes for each equal part of its length.
    vector BLOB,  -- Little-endian float16, of unit length.
    corrected_genre TEXT, corrected_style TEXT, corrected_bpm REAL, corrected_key TEXT
)"""
_TABLES = Tables(
    "library",
    (
        _TRACKS,
        "CREATE INDEX library_by_revision ON library_tracks (revision)",
        "CREATE INDEX library_by_size ON library_tracks (size)",
        "CREATE INDEX library_by_sound ON library_tracks (substr(vector, 1, 8))",
        "CREATE INDEX library_waiting ON library_tracks (id) WHERE waiting",
        "CREATE TABLE library_models (model TEXT PRIMARY KEY, legend TEXT NOT NULL)",
        "CREATE TABLE library_sources (path BLOB PRIMARY KEY)",
        # `source` is the playlist or collection that a crate came from, and empty for the user's own.
        """CREATE TABLE library_crates (
            source BLOB, name TEXT, position INTEGER, track INTEGER NOT NULL, PRIMARY KEY (name, source, position)
        ) WITHOUT ROWID""",
        # Playlists and collections go on naming a file by the path that it has left.
        "CREATE TABLE library_former_paths (path BLOB PRIMARY KEY, track INTEGER NOT NULL)",
    ),
)
_NEXT_REVISION = "(SELECT ifnull(max(revision), 0) + 1 FROM library_tracks)"


def open_library() -> AbstractContextManager[sqlite3.Connection]:
    return connect(FILES, _TABLES)


def change_track(store: sqlite3.Connection, track_id: int, **values: Any) -> None:
    if not SEARCHED.isdisjoint(values):
        values["words"] = track_words(read_track(store, track_id) | values)
    settings = "".join(f"{column} = :{column}, " for column in values)
    store.execute(
        f"UPDATE library_tracks SET {settings}revision = {_NEXT_REVISION} WHERE id = :id", {**values, "id": track_id}
    )


def new_track(store: sqlite3.Connection, path: bytes) -> int:
    """Its id. Another program may just have added the same path."""
    store.execute("INSERT OR IGNORE INTO library_tracks (path) VALUES (?)", [path])
    return int(store.execute("SELECT id FROM library_tracks WHERE path = ?", [path]).fetchone()[0])


def read_track(store: sqlite3.Connection, track_id: int) -> dict[str, Any]:
    """Its row, by column."""
    cursor = store.execute("SELECT * FROM library_tracks WHERE id = ?", [track_id])
    return dict(zip([column[0] for column in cursor.description], cursor.fetchone(), strict=True))


def save_legend(store: sqlite3.Connection, legend: Legend) -> None:
    """So that a model's results can be named and drawn after the model itself has gone."""
    store.execute(
        "INSERT OR IGNORE INTO library_models VALUES (?, ?)", [legend.model_hash, json.dumps(legend.to_json())]
    )


def read_legends(store: sqlite3.Connection) -> dict[str, Legend]:
    rows = store.execute("SELECT model, legend FROM library_models")
    return {model: Legend.from_json(json.loads(legend)) for model, legend in rows}
