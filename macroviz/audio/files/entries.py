"""From what a playlist or a CUE sheet names to the file or address that it means."""

import os
from pathlib import Path
from unicodedata import normalize
from urllib.parse import unquote

from macroviz.audio.sources import is_url
from macroviz.audio.text import as_text
from macroviz.errors import AudioError

MAX_BYTES = 16 << 20
MAX_ENTRIES = 100_000
_NEIGHBOURS = ("cp1250", "cp1257", "iso8859_2", "iso8859_4")  # A few accents are too few to tell them from 1252.


def read_list(path: Path) -> bytes:
    """Enough of a playlist or sheet for `list_text` to accept or refuse it."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise AudioError(f"{path}: cannot be read: {error.strerror}") from error


def list_text(data: bytes, name: str) -> str:
    """The text of a playlist or sheet, with every line ending as a line feed."""
    if len(data) > MAX_BYTES:
        raise AudioError(f"{name}: the playlist is larger than the limit of {MAX_BYTES >> 20} MB")
    text = as_text(data).rstrip("\0\x1a")
    if "\0" in text:
        raise AudioError(f"{name}: is not a playlist")
    return text.replace("\r", "\n").replace("\ufeff", "\n")  # Lists that were joined have a byte order mark inside.


def too_long(name: Path | str) -> AudioError:
    return AudioError(f"{name}: the playlist has more than the limit of {MAX_ENTRIES:,} entries")


def as_item(given: Path | str) -> Path | str:
    """A Path for a file name or a file: address, and a str for any other address."""
    if isinstance(given, str) and given.lower().startswith("file:/"):
        from urllib.request import url2pathname  # Slow to import.

        host, path = "", given[len("file:/") :]
        if path.startswith("/"):
            host, _, path = path[1:].partition("/")
        return Path(url2pathname(f"/{path}" if host in ("", "localhost") else f"//{host}/{path}"))
    return given if isinstance(given, str) and is_url(given) else Path(given)


def folded(name: str) -> str:
    """The same for all names that Windows or macOS takes for one file."""
    return normalize("NFC", name).casefold()


def _as_western(name: str) -> list[str]:
    """What `name` would be, had a list in Windows-1252 been taken for one of its neighbours."""
    return [] if name.isascii() else [name.encode(page, "replace").decode("cp1252", "replace") for page in _NEIGHBOURS]


class Locator:
    """Finds the entries of a list that is kept in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._listings: dict[Path, dict[str, str]] = {}

    def locate(self, entry: str) -> Path | str:
        """The address or file that `entry` means, or where that file would be.

        Windows players write backslashes and any case, VLC writes percent escapes, and macOS splits accents from
        their letters.
        """
        item = as_item(entry)
        if isinstance(item, str):
            return item
        written = str(item).replace("\\", "/")
        spellings = dict.fromkeys([written, str(item), unquote(written), *_as_western(written)])
        # By way of UTF-8, which names on disk are in even where the locale is not.
        paths = [self.folder / os.fsdecode(name.encode(errors="surrogateescape")) for name in spellings]
        exact = next(filter(os.path.exists, paths), None)
        return exact or next(filter(None, map(self._in_any_case, paths)), paths[0])

    def exists(self, entry: str) -> bool:
        item = self.locate(entry)
        return isinstance(item, str) or os.path.exists(item)  # noqa: PTH110 (Path raises on a name that is too long)

    def names_in(self, folder: Path) -> dict[str, str]:
        """The names in `folder`, by their folded form."""
        if folder not in self._listings:
            try:
                self._listings[folder] = {folded(path.name): path.name for path in folder.iterdir()}
            except (OSError, ValueError):
                self._listings[folder] = {}
        return self._listings[folder]

    def _in_any_case(self, path: Path) -> Path | None:
        found = self.folder if path.is_relative_to(self.folder) else Path(path.anchor)
        for part in path.parts[len(found.parts) :]:
            name = part if part == ".." else self.names_in(found).get(folded(part))
            if name is None:
                return None
            found /= name
        return found if os.path.exists(found) else None  # noqa: PTH110
