"""The user's edits of tracks, kept between runs in the store as a list that undoing shortens."""

from dataclasses import astuple
from pathlib import Path

from macroviz.session.store import Tables, connect
from macroviz.tracking.corrections import Corrections, TrackEdit

_EDITS = Tables(
    "track_edits",
    (
        "CREATE TABLE track_edits "
        "(id INTEGER PRIMARY KEY, key TEXT, from_s REAL, until_s REAL, cut_s REAL, title TEXT)",
        "CREATE INDEX track_edits_by_key ON track_edits (key)",
    ),
)


def load_corrections(key: str, audio: Path | None = None) -> Corrections:
    """The edits stored under `key`, if there is one, and the tracks of a CUE sheet beside the file `audio`."""
    listed: tuple[tuple[float, str], ...] = ()
    if audio:
        from macroviz.audio.files.cue import tracks_of

        listed = tuple((track.start_s, track.name) for track in tracks_of(audio))
    if not key:
        return Corrections(listed)
    with connect(_EDITS) as store:
        rows = store.execute("SELECT from_s, until_s, cut_s, title FROM track_edits WHERE key = ? ORDER BY id", [key])
        return Corrections(listed, tuple(TrackEdit(*row) for row in rows))


def save_edit(key: str, edit: TrackEdit) -> None:
    with connect(_EDITS) as store:
        store.execute("INSERT INTO track_edits VALUES (NULL, ?, ?, ?, ?, ?)", [key, *astuple(edit)])


def delete_edit(key: str, edit: TrackEdit) -> None:
    """The latest like it, so that one window does not undo another's."""
    alike = "key = ? AND from_s = ? AND until_s = ? AND cut_s IS ? AND title IS ?"
    with connect(_EDITS) as store:
        store.execute(
            f"DELETE FROM track_edits WHERE id = (SELECT max(id) FROM track_edits WHERE {alike})", [key, *astuple(edit)]
        )
