"""What the user decides: corrections, crates, and which tracks are left out."""

import os
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

from macroviz.audio.text import tidy_title
from macroviz.errors import MacrovizError
from macroviz.library.tables import change_track, open_library, read_legends, read_track
from macroviz.library.tags import HIGHEST_BPM, LOWEST_BPM, parse_bpm, parse_key
from macroviz.library.words import fold, plain_genre
from macroviz.model.legend import Legend

DRAFT = ""  # The name of the unlisted crate that holds the set being planned.
_OWN = b""  # The source of the crates that the user made here.


def correct(
    ids: Iterable[int], *, genre: str | None = None, bpm: float | str | None = None, key: str | None = None
) -> None:
    """None leaves a value alone, and "" takes its correction back. `genre` may be a style, or a name of one's own."""
    values: dict[str, Any] = {}
    if bpm is not None:
        values["corrected_bpm"] = parse_bpm(f"{bpm:f}" if isinstance(bpm, Real) else str(bpm))
        if bpm != "" and not values["corrected_bpm"]:
            raise MacrovizError(f"{bpm} is not a tempo from {LOWEST_BPM:.0f} to {HIGHEST_BPM:.0f} bpm")
    if key is not None:
        values["corrected_key"] = known_key(key) if key != "" else None
    with open_library() as store:
        legends = read_legends(store)
        for track_id in ids:
            if genre is not None:
                named = _genre_and_style(tidy_title(str(genre)), legends[read_track(store, track_id)["model"]])
                values["corrected_genre"], values["corrected_style"] = named
            change_track(store, track_id, **values)


def believe_tags(ids: Iterable[int]) -> int:
    """Takes the tempo and key of these tracks' tags as corrections, and returns how many tracks had either."""
    changed = 0
    with open_library() as store:
        for track_id in ids:
            track = read_track(store, track_id)
            if values := {f"corrected_{name}": track[f"tag_{name}"] for name in ("bpm", "key") if track[f"tag_{name}"]}:
                change_track(store, track_id, **values)
                changed += 1
    return changed


def known_key(text: str) -> str:
    if not (key := parse_key(str(text))):
        raise MacrovizError(f"{text} is not a key; write one as `A minor`, `Am` or `8A`")
    return key


def _genre_and_style(name: str, legend: Legend) -> tuple[str | None, str | None]:
    if not name:
        return None, None
    choices = [*zip(legend.style_parents, legend.styles, strict=True), *((genre, "") for genre in legend.genres)]
    return next((pair for pair in choices if plain_genre(pair[1] or pair[0]) == plain_genre(name)), (name, ""))


def remove(ids: Iterable[int], *, undo: bool = False) -> None:
    """Their files are not touched, and their analyses and corrections return if they are added again."""
    with open_library() as store:
        for track_id in ids:
            change_track(store, track_id, removed=not undo, waiting=False)


def sources() -> list[Path]:
    """The folders, playlists and collections that a rescan looks at."""
    with open_library() as store:
        return [Path(os.fsdecode(path)) for (path,) in store.execute("SELECT path FROM library_sources ORDER BY path")]


def forget_source(source: Path) -> int:
    """A folder goes with the tracks in it, and a playlist or collection with its crates. Returns the tracks removed."""
    name, inside = os.fsencode(source), os.fsencode(source / "_")[:-1]
    is_inside = "substr(path, 1, length(:inside)) = :inside"
    with open_library() as store:
        store.execute(
            f"DELETE FROM library_sources WHERE path = :name OR {is_inside}", {"name": name, "inside": inside}
        )
        replace_crates(store, source, {})
        query = f"SELECT id, model NOTNULL FROM library_tracks WHERE {is_inside} AND NOT removed"
        rows = store.execute(query, {"inside": inside}).fetchall()
    remove(track_id for track_id, _ in rows)
    return sum(is_analysed for _, is_analysed in rows)


def replace_crates(store: sqlite3.Connection, source: Path, crates: Mapping[str, Sequence[int]]) -> None:
    """All the crates that came from one playlist or collection."""
    store.execute("DELETE FROM library_crates WHERE source = ?", [os.fsencode(source)])
    for name, ids in crates.items():
        _insert_crate(store, os.fsencode(source), name, ids)


def save_crate(name: str, ids: Sequence[int]) -> None:
    """Replaces the user's own crate of this name. With no tracks, deletes it."""
    if not (name := tidy_title(name)):
        raise MacrovizError("a crate needs a name")
    _save_own_crate(name, ids)


def add_to_crate(name: str, ids: Sequence[int]) -> None:
    save_crate(name, list(dict.fromkeys([*crate_ids(tidy_title(name)), *ids])))


def save_draft(ids: Sequence[int]) -> None:
    _save_own_crate(DRAFT, ids)


def _save_own_crate(name: str, ids: Sequence[int]) -> None:
    with open_library() as store:
        store.execute("DELETE FROM library_crates WHERE source = ? AND name = ?", [_OWN, name])
        _insert_crate(store, _OWN, name, ids)


def delete_crate(name: str) -> None:
    """One that came from a playlist or a collection returns with the next rescan."""
    with open_library() as store:
        store.execute("DELETE FROM library_crates WHERE name = ?", [name])


def crate_names() -> list[str]:
    with open_library() as store:
        names = store.execute("SELECT DISTINCT name FROM library_crates WHERE name != ?", [DRAFT])
        return sorted((name for (name,) in names), key=fold)


def require_crates(names: Iterable[str]) -> None:
    for name in names:
        if name not in crate_names():
            raise MacrovizError(f"{name}: no such crate; `macroviz library crates` lists them")


def crate_ids(name: str) -> list[int]:
    """Its tracks in order, each once. Crates of one name from several sources count as one."""
    with open_library() as store:
        rows = store.execute("SELECT track FROM library_crates WHERE name = ? ORDER BY source, position", [name])
        return list(dict.fromkeys(track_id for (track_id,) in rows))


def _insert_crate(store: sqlite3.Connection, source: bytes, name: str, ids: Sequence[int]) -> None:
    rows = [(source, name, position, int(track_id)) for position, track_id in enumerate(ids)]
    store.executemany("INSERT INTO library_crates VALUES (?, ?, ?, ?)", rows)
