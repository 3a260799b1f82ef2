"""Playlists, and the queue that files, folders and saved playlists make."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from macroviz.audio.files import cue
from macroviz.audio.files.entries import MAX_BYTES, MAX_ENTRIES, Locator, as_item, list_text, read_list, too_long
from macroviz.audio.files.folders import Tell, find_audio
from macroviz.audio.files.playlist_formats import is_xml, is_xml_playlist, line_tracks, xml_tracks
from macroviz.audio.text import as_text
from macroviz.errors import AudioError

SUFFIXES = (".m3u", ".m3u8", ".pls", ".xspf", ".asx", ".wax", ".wpl", cue.SUFFIX)
MAX_DEPTH = 5
_MAX_COMMENTS = 4 * MAX_ENTRIES  # Each may have to be looked for on disk.

Item = Path | str  # A file, or an address.


def is_web_page(data: bytes) -> bool:
    """Whether text, or its first kilobytes, is markup or JSON and no playlist."""
    text = as_text(data[:MAX_BYTES]).lstrip("\ufeff \t\r\n")
    return text.startswith(("<", "{")) and not is_xml_playlist(text)


def parse(data: bytes, name: str) -> list[str]:
    """The entries of an M3U, PLS, XSPF, ASX or WPL playlist, as written and in order. The content tells which."""
    return [place for places in _tracks(data, name, lambda entry: False) for place in places]


def expand(paths: Iterable[Item], left_out: Tell = lambda line: None) -> list[Item]:
    """Files, folders, saved playlists and URLs as one queue of files (Path) and URLs (str).

    A missing file stays in the queue, so that whoever opens it can say so and go on to the next. `left_out` is given
    a line for each folder, playlist or piece of music that adds nothing. If nothing is left, the first is raised.
    """
    problems: dict[str, None] = {}
    queue: list[Item] = []
    for item in map(as_item, paths):
        expansion = _Expansion(problems.setdefault)
        try:
            queue += list(expansion.items(item, ()))
        except AudioError as error:
            problems[str(error)] = None
    lines = list(problems)
    for line in lines if queue else lines[1:]:
        left_out(line)
    if lines and not queue:
        raise AudioError(lines[0])
    return queue


def _tracks(data: bytes, name: str, exists: Callable[[str], bool]) -> list[list[str]]:
    text = list_text(data, name)
    if is_xml(text) and not is_xml_playlist(text):
        raise AudioError(f"{name}: is not a playlist")
    if text.count("\n#") > _MAX_COMMENTS:
        raise too_long(name)
    tracks = xml_tracks(text) if is_xml(text) else line_tracks(text, exists)
    if not tracks:
        raise AudioError(f"{name}: the playlist is empty")
    if sum(map(len, tracks)) > MAX_ENTRIES:
        raise too_long(name)
    return tracks


class _Expansion:
    """Of one path. It counts entries and reads each list once, so lists that name each other cannot take long."""

    def __init__(self, left_out: Tell) -> None:
        self._left_out = left_out
        self._entries = 0
        self._contents: dict[Path, list[Item]] = {}

    def items(self, item: Item, within: tuple[Path, ...]) -> Iterator[Item]:
        """`within` holds the playlists that led here, outermost first."""
        self._entries += bool(within)
        if self._entries > MAX_ENTRIES:
            raise too_long(within[0])
        # Not Path's own tests, which raise on a name that is too long.
        if isinstance(item, Path) and os.path.isdir(item):  # noqa: PTH112
            for path in self._read(item, self._folder):
                yield from self.items(path, within)
        elif isinstance(item, Path) and item.suffix.lower() in SUFFIXES and os.path.isfile(item):  # noqa: PTH113
            if len(within) >= MAX_DEPTH or any(map(item.samefile, within)):
                self._left_out(f"{item}: playlists are nested more than {MAX_DEPTH} deep, or one names itself")
                return
            for entry in self._read(item, _saved_entries):
                yield from self.items(entry, (*within, item))
        else:
            yield item

    def _read(self, path: Path, reader: Callable[[Path], list[Item]]) -> list[Item]:
        if path not in self._contents:
            self._contents[path] = []
            try:
                self._contents[path] = reader(path)
            except AudioError as error:
                self._left_out(str(error))
        return self._contents[path]

    def _folder(self, path: Path) -> list[Item]:
        if not (found := find_audio(path, self._left_out)):
            raise AudioError(f"{path}: the folder has no audio files")
        return list(found)


def _saved_entries(path: Path) -> list[Item]:
    if path.suffix.lower() == cue.SUFFIX:
        return list(cue.read_cue(path).files)
    locator = Locator(path.parent)
    return [
        locator.locate(next(filter(locator.exists, places[:-1]), places[-1]))
        for places in _tracks(read_list(path), str(path), locator.exists)
    ]
