"""The one SQLite file in the user's data folder, which the window and commands may use at once.

Each feature declares its own `Tables` in its own module and reaches them through `connect`.
"""

import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from macroviz.errors import AudioError, OutputError
from macroviz.files import data_folder

FORMAT = 1  # Of the file as a whole. Each set of tables also has a version: the number of its steps.
_BUSY_S = 10.0  # How long to wait for another program's transaction.
_SAMPLES = 8
_SAMPLE_BYTES = 8192
_SAME_LENGTH_S = 0.5
_OPENING_S = 3.0


@dataclass(frozen=True)
class Tables:
    """`steps` are SQL statements, each run once in a store's life. To change a released table, add a step."""

    name: str
    steps: tuple[str, ...]


FILES = Tables(
    "files",
    (
        "CREATE TABLE files (fingerprint TEXT PRIMARY KEY, key TEXT, path BLOB, duration_s REAL, opening TEXT)",
        "CREATE INDEX files_by_path ON files (path)",
    ),
)


def store_path() -> Path:
    return data_folder("macroviz.sqlite")


@contextmanager
def connect(*tables: Tables) -> Iterator[sqlite3.Connection]:
    """A connection for this thread, with `tables` up to date. Leaving commits, or rolls back after an error.

    A transaction starts at the first write; to read and then write as one, execute `BEGIN IMMEDIATE` first.
    """
    path = store_path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=_BUSY_S, isolation_level="IMMEDIATE")) as connection:
            _upgrade(connection, tables)
            with connection:
                yield connection
    except (sqlite3.Error, OSError) as error:
        raise OutputError(f"{path}: the store cannot be used: {getattr(error, 'strerror', None) or error}") from error


def has_rows(table: str) -> bool:
    """Makes neither the store nor the table."""
    if not os.path.exists(store_path()):  # noqa: PTH110
        return False
    with connect() as store:
        exists = store.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone()
        return bool(exists and store.execute(f"SELECT 1 FROM {table}").fetchone())


def fingerprint(path: Path) -> str:
    """Names a file by its size and 64 kB spread evenly over it, so that moving or renaming it changes nothing."""
    try:
        with path.open("rb", buffering=0) as file:
            size = os.fstat(file.fileno()).st_size
            digest = hashlib.blake2b(str(size).encode(), digest_size=16)
            for sample in range(_SAMPLES):
                file.seek(max(size - _SAMPLE_BYTES, 0) * sample // (_SAMPLES - 1))
                digest.update(file.read(_SAMPLE_BYTES))
    except OSError as error:
        raise AudioError(f"{path}: cannot be read: {error.strerror}") from error
    return digest.hexdigest()


def file_key(path: Path, duration_s: float | None = None) -> str:
    """What an audio file's rows are stored under. It outlasts a move, and also new tags.

    DJ programs rewrite tags unasked, which changes the fingerprint. So a file in the place of a known one counts as the
    same if it is as long and begins with the same sound. `duration_s` serves for a file that declares no length.
    """
    current, place = fingerprint(path), os.fsencode(path.resolve())
    with connect(FILES) as store:
        if known := store.execute("SELECT key, path FROM files WHERE fingerprint = ?", [current]).fetchone():
            if known[1] != place:
                store.execute("UPDATE files SET path = ? WHERE fingerprint = ?", [place, current])
            return known[0]
        opening, declared_s = _opening(path)
        duration_s = declared_s or duration_s or 0.0
        retagged = "SELECT key FROM files WHERE path = ? AND opening = ? AND abs(duration_s - ?) < ?"
        (key,) = store.execute(retagged, [place, opening, duration_s, _SAME_LENGTH_S]).fetchone() or [current]
        store.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?)", [current, key, place, duration_s, opening])
    return key


def carry_over(store: sqlite3.Connection, before: str, after: str, path: Path) -> None:
    """Gives the fingerprint `after` the key of `before`, for a file known to hold the same recording. Needs FILES."""
    store.execute(
        "INSERT OR IGNORE INTO files SELECT ?, key, ?, duration_s, opening FROM files WHERE fingerprint = ?",
        [after, os.fsencode(path.resolve()), before],
    )


def live_key(source: str, started_at: float) -> str:
    """What the rows of a stretch of live listening, and of its journal, are stored under."""
    return f"{int(started_at)} {source.encode(errors='replace').decode()}"


def _opening(path: Path) -> tuple[str, float | None]:
    """A hash of the first seconds of sound, and the length that the file declares in seconds."""
    from macroviz.audio.files.decode import AudioFile  # FFmpeg stays off the way to the window.

    digest = hashlib.blake2b(digest_size=16)
    with AudioFile(path) as file:
        frames_left = round(_OPENING_S * file.sample_rate)
        for block in file.blocks():
            digest.update(block[:frames_left].tobytes())
            frames_left -= len(block)
            if frames_left <= 0:
                break
        return digest.hexdigest(), file.duration_s


def _upgrade(connection: sqlite3.Connection, wanted: tuple[Tables, ...]) -> None:
    (found,) = connection.execute("PRAGMA user_version").fetchone()
    if found > FORMAT:
        raise _newer()
    if not found:
        # With a write-ahead log, reading never waits for a writer. Of two programs that ask at once, one is refused.
        with suppress(sqlite3.OperationalError):
            connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("CREATE TABLE IF NOT EXISTS versions (name TEXT PRIMARY KEY, steps INTEGER NOT NULL)")
        connection.execute(f"PRAGMA user_version = {FORMAT}")
    for tables in wanted:
        if _steps_to_do(connection, tables):
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                for step in _steps_to_do(connection, tables):  # Another program may have done them meanwhile.
                    connection.execute(step)
                connection.execute("INSERT OR REPLACE INTO versions VALUES (?, ?)", [tables.name, len(tables.steps)])


def _steps_to_do(connection: sqlite3.Connection, tables: Tables) -> tuple[str, ...]:
    (done,) = connection.execute("SELECT steps FROM versions WHERE name = ?", [tables.name]).fetchone() or [0]
    if done > len(tables.steps):
        raise _newer()
    return tables.steps[done:]


def _newer() -> OutputError:
    return OutputError(f"{store_path()}: written in a newer format; update macroviz to open it")
