"""From folders, playlists and collections to rows in the store: which files are new, changed, moved or missing."""

import json
import os
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from macroviz.audio.files import cue, playlist
from macroviz.audio.files.entries import folded
from macroviz.audio.files.folders import Tell
from macroviz.audio.text import tidy_title
from macroviz.errors import AudioError
from macroviz.library import dj_collections
from macroviz.library.analysis import file_state
from macroviz.library.catalogue import source_path
from macroviz.library.edits import replace_crates
from macroviz.library.file_tags import file_tags
from macroviz.library.tables import change_track, new_track, read_track
from macroviz.library.tags import NO_TAGS, Tags
from macroviz.session.store import fingerprint

# What belongs to a file's content, and so goes with it to a new name or to a copy.
_CONTENT = (
    *("fingerprint", "model", "duration_s", "genre", "style", "bpm", "key", "energy", "weights", "strip", "vector"),
    *("corrected_genre", "corrected_style", "corrected_bpm", "corrected_key"),
)
_FILES_AT_ONCE = 500  # In one transaction, during which other programs cannot write.


@dataclass
class Found:
    """The files that some sources name, each with the tags that a collection gives it, and each source's crates."""

    files: dict[Path, Tags] = field(default_factory=dict)
    crates: dict[Path, dict[str, list[Path]]] = field(default_factory=dict)
    sources: list[Path] = field(default_factory=list)  # The folders and lists that could be read.


@dataclass
class Changes:
    """`waiting` are the ids of the tracks to analyse."""

    waiting: list[int] = field(default_factory=list)
    unchanged: int = 0
    moved: int = 0
    copied: int = 0
    missing: int = 0


class _Known(NamedTuple):
    id: int
    size: int | None
    modified_ns: int | None
    waiting: bool
    missing: bool
    removed: bool
    listed: str


def find_files(sources: Iterable[Path], problem: Tell) -> Found:
    """Reads no audio and writes nothing."""
    real_folder = cache(os.path.realpath)

    def kept_as(path: Path) -> Path:
        """As `library_path`, with each folder looked up once."""
        folder, name = os.path.split(path)
        return Path(real_folder(folder), name)

    found = Found()
    for source in sources:
        collection = _read_source(source, problem)
        for path, tags in collection.tracks.items():
            found.files.setdefault(kept_as(path), {}).update(tags)
        if collection.tracks and source not in collection.tracks:  # A single file needs no more than its row.
            found.sources.append(home := source_path(source))
            if collection.is_whole:
                found.crates[home] = {name: list(map(kept_as, paths)) for name, paths in collection.crates.items()}
    return found


def _read_source(source: Path, problem: Tell) -> dj_collections.Collection:
    suffix = source.suffix.lower()
    if not os.path.exists(source):  # noqa: PTH110 (Path raises on a name that is too long)
        problem(f"{source}: no such file or folder")
        return dj_collections.Collection()
    if suffix in dj_collections.SUFFIXES and source.is_file():
        return dj_collections.read_collection(source, problem)
    try:
        entries = playlist.expand([source], problem)
    except AudioError as error:
        problem(str(error))
        entries = []
    paths = [entry for entry in entries if isinstance(entry, Path)]
    if len(paths) < len(entries):
        problem(f"{source}: lists streams, which cannot be added")
    is_crate = suffix in playlist.SUFFIXES and suffix != cue.SUFFIX and source.is_file()
    return dj_collections.Collection(
        {path: {} for path in paths}, {tidy_title(source.stem) or "Playlist": paths} if is_crate else {}
    )


def register(store: sqlite3.Connection, found: Found, within: Sequence[Path] | None, problem: Tell) -> Changes:
    """Brings the rows into line with the files. The tracks in the folders `within` are looked at even if not found.

    With None for `within` it is a rescan: every track is looked at, and those that the user removed stay so.
    """
    rows = store.execute(f"SELECT path, {', '.join(_Known._fields)} FROM library_tracks")
    known = {path: _Known(*row) for path, *row in rows}
    folders = (b"",) if within is None else tuple(os.fsencode(folder / "_")[:-1] for folder in within)
    files = {os.fsencode(path): tags for path, tags in found.files.items()}
    asked_for = set(files) if within is not None else files.keys() - known.keys()
    for path, row in known.items():
        if row.removed and within is None:
            files.pop(path, None)
        elif not row.removed and (row.size or row.waiting) and path.startswith(folders):
            files.setdefault(path, {})
    registrar = _Registrar(store, known, problem)
    # Every file is looked at before anything is written, so that two files may swap their names.
    steps = [registrar.look_at(path, tags, is_asked_for=path in asked_for) for path, tags in files.items()]
    for count, step in enumerate(sorted(filter(None, steps), key=lambda step: step.is_gone), 1):
        registrar.write(step)
        if count % _FILES_AT_ONCE == 0:
            store.commit()
    ids = _former_paths(store) | registrar.ids
    for source, crates in found.crates.items():
        members = {name: [os.fsencode(path) for path in paths] for name, paths in crates.items()}
        replace_crates(store, source, {name: [ids[p] for p in paths if p in ids] for name, paths in members.items()})
    store.executemany("INSERT OR IGNORE INTO library_sources VALUES (?)", [[os.fsencode(s)] for s in found.sources])
    store.commit()
    return registrar.changes


@dataclass
class _Step:
    """What is to be written about one file. `twin` is the row, as it was, of a file with the same content."""

    path: bytes
    values: dict[str, Any]
    twin: dict[str, Any] | None = None
    is_gone: bool = False


class _Registrar:
    def __init__(self, store: sqlite3.Connection, known: dict[bytes, _Known], problem: Tell) -> None:
        self._store, self._known, self._problem = store, known, problem
        self._sizes = {row.size for row in known.values()}
        self._former_paths = _former_paths(store)
        self._moved: set[int] = set()
        self.ids = {path: row.id for path, row in known.items()}
        self.changes = Changes()

    def look_at(self, name: bytes, listed: Tags, *, is_asked_for: bool) -> _Step | None:
        """None if there is nothing to write. A new file that is asked for and is not there gets a line."""
        path, row = Path(os.fsdecode(name)), self._known.get(name)
        listed_before = json.loads(row.listed) if row and row.listed != "{}" else {}
        values = {"listed": json.dumps(listed), **listed} if listed and listed != listed_before else {}
        try:
            state = file_state(path)
            is_unchanged = row and (row.size, row.modified_ns) == (state["size"], state["modified_ns"])
            twin = None if is_unchanged else self._twin(path, state["size"], row)
        except AudioError as error:
            if not row and name in self._former_paths:
                return None
            if is_asked_for and not (row and row.size):
                self._problem(str(error))
            return _Step(name, values | {"missing": True, "waiting": False}, is_gone=True)
        if row and (row.missing or row.removed):
            values |= {"missing": False, "removed": False}
        if twin:
            values["waiting"] = bool(row and row.size and row.waiting)
            tags = NO_TAGS | file_tags(path) | (listed or listed_before or json.loads(twin["listed"]))
            return _Step(name, values | state | tags | {column: twin[column] for column in _CONTENT}, twin)
        if not row or not is_unchanged or row.waiting:
            return _Step(name, values | {"waiting": True})
        self.changes.unchanged += 1
        return _Step(name, values) if values else None

    def write(self, step: _Step) -> None:
        row, values = self._known.get(step.path), step.values
        if step.is_gone and row:
            self.changes.missing += bool(row.size) and row.id not in self._moved
            if row.id in self._moved or (row.missing and "listed" not in values):
                return
        if step.twin:
            self._follow_twin(step, step.twin)
        if step.path not in self.ids:
            self.ids[step.path] = new_track(self._store, step.path)
        change_track(self._store, self.ids[step.path], **values)
        if values.get("waiting"):
            self.changes.waiting.append(self.ids[step.path])

    def _twin(self, path: Path, size: int, own: _Known | None) -> dict[str, Any] | None:
        """A file is opened only if its size is known, so that the first scan of a slow disk starts at once."""
        if size not in self._sizes:
            return None
        query = "SELECT id FROM library_tracks WHERE size = ? AND fingerprint = ?"
        twins = [read_track(self._store, id) for (id,) in self._store.execute(query, [size, fingerprint(path)])]
        # Its own row is the best, and then one whose file has gone.
        return min(twins, key=lambda twin: (not own or twin["id"] != own.id, not has_left(twin, path)), default=None)

    def _follow_twin(self, step: _Step, twin: dict[str, Any]) -> None:
        path, row = Path(os.fsdecode(step.path)), self._known.get(step.path)
        if row and row.size:
            self.changes.unchanged += twin["id"] == row.id
            self.changes.moved += twin["id"] != row.id
        elif has_left(twin, path) and twin["id"] not in self._moved:
            take_over(self._store, twin["id"], step.path)
            self._moved.add(twin["id"])
            self.ids.pop(twin["path"], None)
            self.ids[step.path] = twin["id"]
            self.changes.moved += 1
        else:
            self.changes.copied += 1


def _former_paths(store: sqlite3.Connection) -> dict[bytes, int]:
    return dict(store.execute("SELECT path, track FROM library_former_paths"))


def has_left(track: dict[str, Any], new_path: Path) -> bool:
    """Whether a row's file is no longer under its name. Many disks still answer to a name whose case has changed."""
    old_path = os.fsdecode(track["path"])
    is_respelt = folded(old_path) == folded(str(new_path))
    return not os.path.exists(old_path) or (is_respelt and new_path.samefile(old_path))  # noqa: PTH110


def take_over(store: sqlite3.Connection, track_id: int, path: bytes) -> None:
    """A track moves to `path`, with its crates. A row that was waiting there, never analysed, is merged into it."""
    for (other,) in store.execute("SELECT id FROM library_tracks WHERE path = ?", [path]).fetchall():
        store.execute("UPDATE library_crates SET track = ? WHERE track = ?", [track_id, other])
        change_track(store, other, path=f"merged {other}".encode(), waiting=False, removed=True)
    store.execute(
        "INSERT OR REPLACE INTO library_former_paths SELECT path, id FROM library_tracks WHERE id = ?", [track_id]
    )
    change_track(store, track_id, path=path, missing=False, removed=False)
