"""The collections of rekordbox, Traktor and Mixxx, with their crates and playlists. They are only ever read."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import ParseError, XMLParser

from macroviz.audio.files.entries import Locator
from macroviz.audio.text import tidy_title
from macroviz.errors import AudioError
from macroviz.library.tags import Tags, as_tags
from macroviz.tracking.key_names import KEYS

SUFFIXES = (".xml", ".nml", ".sqlite")
MAX_BYTES = 1 << 30  # 100,000 tracks with their cues and beat grids take about 200 MB.
MAX_DEPTH = 100
_BLOCK_BYTES = 1 << 20
_FOLDER_SEPARATOR = " / "
_TRAKTOR_KEYS = {str(index): key for index, key in enumerate(KEYS)}

Attributes = Mapping[str, str]


@dataclass
class Collection:
    """`is_whole` is False if it was damaged, and then it may lack tracks and crates."""

    tracks: dict[Path, Tags] = field(default_factory=dict)
    crates: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))
    is_whole: bool = True


def read_collection(path: Path, problem: Callable[[str], object]) -> Collection:
    """As much as can be read. If that is not all, `problem` is given one line."""
    collection = Collection()
    try:
        (_read_mixxx if path.suffix.lower() == ".sqlite" else _read_xml)(path, collection)
        if not collection.tracks:
            raise AudioError("the collection has no tracks")
    except (AudioError, OSError) as error:
        collection.is_whole = False
        kept = f"; the {len(collection.tracks):,} tracks before that are added" if collection.tracks else ""
        problem(f"{path}: {f'cannot be read: {error.strerror}' if isinstance(error, OSError) else error}{kept}")
    return collection


def _read_xml(path: Path, collection: Collection) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise AudioError(f"is larger than the limit of {MAX_BYTES >> 30} GB")
    parser = XMLParser(target=_XmlReader(collection, Locator(path.parent)))
    try:
        with path.open("rb") as file:
            block = file.read(_BLOCK_BYTES).lstrip()
            while block:
                parser.feed(block)
                block = file.read(_BLOCK_BYTES)
        parser.close()
    except DefusedXmlException as error:
        raise AudioError("declares XML entities, which no DJ program writes and which are not read") from error
    except (ParseError, ValueError, LookupError) as error:  # The last two are for encodings that Expat lacks.
        raise AudioError(f"is damaged, or is not XML ({error})") from error


class _XmlReader:
    """Takes the elements of either format as they are parsed, so that memory holds no tree of cues and beat grids."""

    def __init__(self, collection: Collection, locator: Locator) -> None:
        self._collection, self._locator = collection, locator
        self._open: list[tuple[str, Attributes]] = []  # The elements that have not ended, outermost first.
        self._entry: dict[str, Attributes] = {}  # The children of the present Traktor entry.
        self._by_key: dict[str, Path] = {}  # By what playlists call them.

    def start(self, tag: str, attributes: Attributes) -> None:
        self._open.append((tag, attributes))
        if self._open[0][0] not in ("DJ_PLAYLISTS", "NML"):
            raise AudioError("is not a collection from rekordbox or Traktor")
        if len(self._open) > MAX_DEPTH:
            raise AudioError(f"has folders nested more than {MAX_DEPTH} deep")

    def end(self, tag: str) -> None:
        _, attributes = self._open.pop()
        part = self._open[1][0] if len(self._open) > 1 else ""
        if part == "COLLECTION":
            if tag == "TRACK":
                self._add_rekordbox_track(attributes)
            elif tag == "ENTRY":
                self._add_traktor_track(attributes)
            else:
                self._entry[tag] = attributes
        elif part == "PLAYLISTS" and tag in ("TRACK", "PRIMARYKEY"):
            self._add_to_playlist(attributes.get("Key") or attributes.get("KEY", ""))

    def _add_rekordbox_track(self, track: Attributes) -> None:
        location = track.get("Location", "")
        # A streaming service's track has a place such as `file://localhostsoundcloud:tracks:1`, and no file.
        if not location or (location.startswith("file://localhost") and not location.startswith("file://localhost/")):
            return
        tags = as_tags(
            artist=track.get("Artist"),
            title=track.get("Name"),
            album=track.get("Album"),
            genre=track.get("Genre"),
            bpm=track.get("AverageBpm"),
            key=track.get("Tonality"),
        )
        self._add_track(location, tags, location, track.get("TrackID", ""))

    def _add_traktor_track(self, entry: Attributes) -> None:
        children, self._entry = defaultdict(dict, self._entry), {}
        volume, folder, name = (children["LOCATION"].get(part, "") for part in ("VOLUME", "DIR", "FILE"))
        if not name:
            return
        tags = as_tags(
            artist=entry.get("ARTIST"),
            title=entry.get("TITLE"),
            album=children["ALBUM"].get("TITLE"),
            genre=children["INFO"].get("GENRE"),
            bpm=children["TEMPO"].get("BPM"),
            key=_TRAKTOR_KEYS.get(children["MUSICAL_KEY"].get("VALUE", "")) or children["INFO"].get("KEY"),
        )
        on_volume = folder.replace("/:", "/") + name
        place = volume + on_volume if volume.endswith(":") or not volume else f"/Volumes/{volume}{on_volume}"
        # A Mac's system volume is named too, and may have been renamed since.
        is_on_root = not self._locator.exists(place) and self._locator.exists(on_volume)
        self._add_track(on_volume if is_on_root else place, tags, volume + folder + name)

    def _add_track(self, place: str, tags: Tags, *keys: str) -> None:
        if isinstance(path := self._locator.locate(place), Path):
            self._collection.tracks[path] = tags
            self._by_key |= dict.fromkeys(filter(None, keys), path)

    def _add_to_playlist(self, key: str) -> None:
        names = [node.get("Name") or node.get("NAME", "") for tag, node in self._open if tag == "NODE"]
        name = tidy_title(_FOLDER_SEPARATOR.join(names[1:] or names))  # The first is the root.
        # Traktor keeps its own lists, such as _LOOPS and _RECORDINGS, among the user's.
        if key in self._by_key and name not in ("", "_LOOPS", "_RECORDINGS"):
            self._collection.crates[name].append(self._by_key[key])


_MIXXX_TRACKS = """SELECT library.id, track_locations.location, artist, title, genre, bpm, key, {album}, fs_deleted
    FROM library JOIN track_locations ON track_locations.id = library.location WHERE NOT ifnull(mixxx_deleted, 0)"""
_MIXXX_CRATES = (
    "SELECT name, track_id FROM crates JOIN crate_tracks ON crate_id = crates.id",
    """SELECT name, track_id FROM Playlists JOIN PlaylistTracks ON playlist_id = Playlists.id
    WHERE NOT ifnull(hidden, 0) ORDER BY PlaylistTracks.position""",
)


def _read_mixxx(path: Path, collection: Collection) -> None:
    path.open("rb").close()  # For the system's own words on why it cannot be read.
    locator, by_id = Locator(path.parent), {}
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as mixxx:
            mixxx.text_factory = lambda data: data.decode(errors="replace")
            has_album = any(column[1] == "album" for column in mixxx.execute("PRAGMA table_info(library)"))
            rows = mixxx.execute(_MIXXX_TRACKS.format(album="album" if has_album else "NULL"))
            for track_id, place, artist, title, genre, bpm, key, album, was_gone in rows:
                if was_gone and not locator.exists(str(place)):
                    continue
                if place and isinstance(file := locator.locate(str(place)), Path):
                    by_id[track_id] = file
                    collection.tracks[file] = as_tags(
                        artist=artist, title=title, album=album, genre=genre, bpm=bpm, key=key
                    )
            for query in _MIXXX_CRATES:
                for name, track_id in mixxx.execute(query):
                    if track_id in by_id and (name := tidy_title(str(name or ""))):
                        collection.crates[name].append(by_id[track_id])
    except sqlite3.Error as error:
        raise AudioError(f"is damaged or busy, or is not a library from Mixxx ({error})") from error
