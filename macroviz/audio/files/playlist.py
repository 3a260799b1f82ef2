"""M3U and PLS playlists, and the queue that files, folders and saved playlists make."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from unicodedata import normalize
from urllib.parse import unquote

from macroviz.audio.sources import is_url
from macroviz.audio.text import as_text
from macroviz.errors import AudioError

SUFFIXES = (".m3u", ".m3u8", ".pls")
MAX_BYTES = 16 << 20
MAX_ENTRIES = 100_000
MAX_DEPTH = 5

_PLS_ENTRY = re.compile(r"file(\d{0,9})\s*=\s*(.+)", re.IGNORECASE)


def parse(data: bytes, name: str) -> list[str]:
    """The entries of an M3U or PLS playlist, as written and in order."""
    if len(data) > MAX_BYTES:
        raise AudioError(f"{name}: the playlist is larger than the limit of {MAX_BYTES >> 20} MB")
    text = as_text(data).rstrip("\0\x1a")
    if "\0" in text:
        raise AudioError(f"{name}: is not a playlist")
    lines = [line for line in map(str.strip, re.split("[\r\n\ufeff]", text)) if line and not line.startswith("#")]
    numbered = [match for match in map(_PLS_ENTRY.fullmatch, lines) if match]
    if numbered or any(line.lower() == "[playlist]" for line in lines):
        lines = [match[2] for match in sorted(numbered, key=lambda match: int(match[1] or 0))]
    if not lines:
        raise AudioError(f"{name}: the playlist is empty")
    if len(lines) > MAX_ENTRIES:
        raise AudioError(f"{name}: the playlist has more than the limit of {MAX_ENTRIES:,} entries")
    return [line[1:-1] if len(line) > 2 and line[0] == line[-1] == '"' else line for line in lines]


def expand(paths: Iterable[Path | str]) -> list[Path | str]:
    """Files, folders, saved playlists and URLs as one queue of files (Path) and URLs (str).

    A missing file stays in the queue, so that whoever opens it can say so and go on to the next.
    """
    return [item for path in paths for item in _expand(_as_item(path), 0, count(1), {})]


def _as_item(given: Path | str) -> Path | str:
    if isinstance(given, str) and given.lower().startswith("file:/"):
        from urllib.request import url2pathname  # Slow to import.

        host, _, path = given[5:].removeprefix("//").partition("/")
        return Path(url2pathname(f"/{path}" if host in ("", "localhost") else f"//{host}/{path}"))
    return given if isinstance(given, str) and is_url(given) else Path(given)


def _expand(
    item: Path | str, depth: int, seen: Iterator[int], read: dict[Path, list[Path | str]]
) -> Iterator[Path | str]:
    """`seen` and `read` keep playlists that name each other many times over from taking long."""
    if depth and next(seen) > MAX_ENTRIES:
        raise AudioError(f"{next(iter(read))}: the playlist has more than the limit of {MAX_ENTRIES:,} entries")
    if isinstance(item, Path) and os.path.isdir(item):  # noqa: PTH112 (Path raises on a name that is too long)
        from macroviz.audio.files.decode import find_audio  # FFmpeg stays off the way to the window.

        if not (found := find_audio(item)):
            raise AudioError(f"{item}: the folder has no audio files")
        for path in found:
            yield from _expand(path, depth, seen, read)
    elif isinstance(item, Path) and item.suffix.lower() in SUFFIXES and os.path.isfile(item):  # noqa: PTH113
        if depth >= MAX_DEPTH:
            raise AudioError(f"{item}: playlists are nested more than {MAX_DEPTH} deep, or one names itself")
        if item not in read:
            read[item] = [_locate(entry, item.parent) for entry in parse(_read(item), str(item))]
        for entry in read[item]:
            yield from _expand(entry, depth + 1, seen, read)
    else:
        yield item


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise AudioError(f"{path}: cannot be read: {error.strerror}") from error


def _locate(entry: str, folder: Path) -> Path | str:
    """Windows players write backslashes, VLC writes percent escapes, and macOS splits accents from their letters."""
    item = _as_item(entry)
    if isinstance(item, str):
        return item
    written = str(item).replace("\\", "/")
    spellings = str(item), written, unquote(written), normalize("NFC", written), normalize("NFD", written)
    paths = [folder / os.fsdecode(name.encode()) for name in spellings]  # Even where the locale is not UTF-8.
    return next(filter(os.path.exists, paths), paths[1])
