"""Tracks as CSV, as an M3U8 playlist, or as rekordbox XML."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from xml.sax.saxutils import quoteattr

from macroviz import __version__
from macroviz.errors import OutputError
from macroviz.files import replacing
from macroviz.library.catalogue import LibraryTrack
from macroviz.library.tables import open_library
from macroviz.model.legend import title
from macroviz.outputs.text import csv_cell
from macroviz.session import markers
from macroviz.text import one_line

CSV_COLUMNS = ("path", "duration_s", "artist", "title", "genre", "style", "bpm", "key", "energy")
_PRODUCT = '<PRODUCT Name="macroviz"'
_START_BYTES = 1000
_NOT_IN_XML = re.compile("[\ufffe\uffff]")
_FLATS = {"C#": "Db", "D#": "Eb", "G#": "Ab", "A#": "Bb"}  # As rekordbox spells them.


def check_export_path(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise OutputError(f"{path}: the name must end in .csv, .m3u8 or .xml (rekordbox)")
    if _is_from_another_program(path):
        raise OutputError(f"{path}: is another program's collection, which is never changed; choose another name")


def export(tracks: Sequence[LibraryTrack], path: Path) -> None:
    """In the format that the suffix names. An existing file is replaced only by a complete one."""
    check_export_path(path)
    with replacing(path) as file:
        file.writelines(text.encode(errors="surrogateescape") for text in _FORMATS[path.suffix.lower()](tracks, path))


def _is_from_another_program(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        start = file.read(_START_BYTES)
        return b"<DJ_PLAYLISTS" in start and _PRODUCT.encode() not in start
    return False


def _csv(tracks: Sequence[LibraryTrack], path: Path) -> Iterator[str]:
    yield "\ufeff" + ",".join(CSV_COLUMNS) + "\n"  # By the byte-order mark, spreadsheets know that it is UTF-8.
    for track in tracks:
        values = (getattr(track, column) for column in CSV_COLUMNS)
        yield ",".join("" if value is None else csv_cell(str(value)) for value in values) + "\n"


def _m3u8(tracks: Sequence[LibraryTrack], path: Path) -> Iterator[str]:
    yield "#EXTM3U\n"
    for track in tracks:
        place = str(track.path)
        is_plain = one_line(place).strip() == place  # A line cannot hold every name, but an address can.
        yield f"#EXTINF:{round(track.duration_s)},{track.name}\n{place if is_plain else track.path.as_uri()}\n"


def _rekordbox(tracks: Sequence[LibraryTrack], path: Path) -> Iterator[str]:
    """One playlist, named after the file, with markers as memory cues. There is no beat grid: we keep no phase."""
    unique, marked = {track.id: track for track in tracks}, _markers_by_track()
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<DJ_PLAYLISTS Version="1.0.0">\n'
    yield f'  {_PRODUCT} Version="{__version__}" Company=""/>\n  <COLLECTION Entries="{len(unique)}">\n'
    for track in unique.values():
        yield f"    <TRACK {_attributes(**_rekordbox_fields(track))}>\n"
        for time_s, name in marked.get(track.id, ()):
            yield f"      <POSITION_MARK {_attributes(Name=name, Type=0, Start=f'{time_s:.3f}', Num=-1)}/>\n"
        yield "    </TRACK>\n"
    yield '  </COLLECTION>\n  <PLAYLISTS>\n    <NODE Type="0" Name="ROOT" Count="1">\n'
    yield f"      <NODE {_attributes(Name=path.stem, Type=1, KeyType=0, Entries=len(tracks))}>\n"
    yield from (f'        <TRACK Key="{track.id}"/>\n' for track in tracks)
    yield "      </NODE>\n    </NODE>\n  </PLAYLISTS>\n</DJ_PLAYLISTS>\n"


def _rekordbox_fields(track: LibraryTrack) -> dict[str, object]:
    note, _, mode = track.key.partition(" ")
    host, _, place = track.path.as_uri().removeprefix("file://").partition("/")
    label = title(track.style or track.genre)
    return {
        "TrackID": track.id,
        "Name": track.title or track.path.stem,
        "Artist": track.artist,
        "Album": track.album,
        # Importing overwrites rekordbox's own fields, so the user's genre tag is kept unless they corrected it.
        "Genre": label if "genre" in track.corrected else track.tag_genre or label,
        "Grouping": ", ".join(filter(None, [label, "" if track.energy is None else f"energy {track.energy}"])),
        "TotalTime": round(track.duration_s),
        "AverageBpm": f"{track.bpm:.2f}" if track.bpm else "",
        "Tonality": _FLATS.get(note, note) + ("m" if mode == "minor" else ""),
        "Location": f"file://localhost/{f'/{host}/' if host else ''}{place}",
    }


def _attributes(**values: object) -> str:
    texts = {name: _NOT_IN_XML.sub("", one_line(str(value))) for name, value in values.items()}
    return " ".join(f"{name}={quoteattr(text)}" for name, text in texts.items() if text)


def _markers_by_track() -> dict[int, list[tuple[float, str]]]:
    if not (marked := markers.by_fingerprint()):
        return {}
    with open_library() as store:
        rows = store.execute("SELECT id, fingerprint FROM library_tracks")
        return {track_id: marked[fingerprint] for track_id, fingerprint in rows if fingerprint in marked}


_FORMATS: dict[str, Callable[[Sequence[LibraryTrack], Path], Iterator[str]]] = {
    ".csv": _csv,
    ".m3u8": _m3u8,
    ".xml": _rekordbox,
}
