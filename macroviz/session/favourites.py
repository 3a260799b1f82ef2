"""The stations that the user keeps, in the store and as M3U."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from macroviz.audio.files import playlist
from macroviz.audio.files.entries import list_text, read_list
from macroviz.audio.radio.directory import Station, as_uuid, is_stream_url
from macroviz.audio.text import tidy_title
from macroviz.errors import AudioError
from macroviz.files import replacing
from macroviz.session.store import Tables, connect

MOST_IMPORTED = 2000
NOT_SAVED = "the address may hold a password or a key, and those are never saved"
_TABLES = Tables(
    "favourites",
    (
        "CREATE TABLE favourites (url TEXT PRIMARY KEY, name TEXT NOT NULL, uuid TEXT NOT NULL, tags TEXT NOT NULL, "
        "country TEXT NOT NULL, followed INTEGER NOT NULL DEFAULT 0)",
    ),
)
_UUID_LINE = "#RADIOBROWSERUUID:"  # As the directory's own playlists and other players write it.
_NAME_LINE = re.compile(r'#EXTINF:(?:[^",]|"[^"]*")*+,(.*)', re.IGNORECASE)


def favourites() -> dict[Station, bool]:
    """In the order in which they were added, each with whether the window was following it."""
    with connect(_TABLES) as store:
        rows = store.execute("SELECT url, name, uuid, tags, country, followed FROM favourites ORDER BY rowid")
        return {Station(*fields): bool(followed) for *fields, followed in rows}


def can_be_saved(station: Station) -> bool:
    return station.shown_url == station.url


def save_favourites(stations: Iterable[Station], *, followed: bool | None = None) -> None:
    """Adds or renames those that can be saved. Without `followed`, a known one stays as it was in that."""
    with connect(_TABLES) as store:
        store.executemany(
            "INSERT INTO favourites VALUES (:url, :name, :uuid, :tags, :country, coalesce(:followed, 0)) "
            "ON CONFLICT (url) DO UPDATE SET name = coalesce(nullif(:name, ''), name), "
            "followed = coalesce(:followed, followed)",
            [vars(station) | {"followed": followed} for station in stations if can_be_saved(station)],
        )


def remove_favourite(url: str) -> bool:
    """Whether there was one. Its journals stay."""
    with connect(_TABLES) as store:
        return bool(store.execute("DELETE FROM favourites WHERE url = ?", [url]).rowcount)


def read_stations(path: Path) -> tuple[list[Station], list[str]]:
    """The stations of a playlist, with the names that an M3U gives them, and a line on what was left out."""
    data = read_list(path)
    entries = dict.fromkeys(playlist.parse(data, str(path)))
    described = _described(list_text(data, str(path)))
    streams = [described.get(entry) or Station(entry) for entry in entries if is_stream_url(entry)]
    if not streams:
        raise AudioError(f"{path}: lists no http or https address")
    if len(streams) > MOST_IMPORTED:
        raise AudioError(f"{path}: lists {len(streams):,} stations, and the limit is {MOST_IMPORTED:,}")
    left_out = [f"{station.shown_url}: left out: {NOT_SAVED}" for station in streams if not can_be_saved(station)]
    if others := len(entries) - len(streams):
        left_out.append(f"{path}: left out {others} of {len(entries)} entries that are not http or https addresses")
    return list(filter(can_be_saved, streams)), left_out


def write_stations(stations: Iterable[Station], path: Path) -> None:
    """As an extended M3U in UTF-8."""
    lines = ["#EXTM3U"]
    for station in stations:
        lines += [f"#EXTINF:-1,{station.name}", *[_UUID_LINE + station.uuid] * bool(station.uuid), station.shown_url]
    with replacing(path) as file:
        file.write("".join(f"{line}\n" for line in lines).encode())


def _described(text: str) -> dict[str, Station]:
    """By address, with what the comment lines before each say."""
    stations, coming = {}, Station("")
    for line in map(str.strip, text.split("\n")):
        if name := _NAME_LINE.match(line):
            coming = replace(coming, name=tidy_title(name[1]))
        elif line.startswith(_UUID_LINE):
            coming = replace(coming, uuid=as_uuid(line.removeprefix(_UUID_LINE).strip()))
        elif line and not line.startswith("#"):
            url = line.strip('"')
            stations[url], coming = replace(coming, url=url), Station("")
    return stations
