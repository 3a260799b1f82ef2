"""CUE sheets: the files that they name, and the tracks within those."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path, PureWindowsPath

from macroviz.audio.files.entries import MAX_ENTRIES, Locator, folded, list_text, read_list, too_long
from macroviz.audio.files.formats import AUDIO_SUFFIXES
from macroviz.audio.text import tidy_title
from macroviz.errors import AudioError

SUFFIX = ".cue"

_FRAMES_PER_S = 75
_SUFFIXES = tuple(sorted(AUDIO_SUFFIXES))
_FIRST_INDEX = re.compile(r"0*1\s+(\d{1,6}):(\d\d?)(?:[:.](\d\d?))?")
_FILE_TYPE = re.compile(r"\s(WAVE?|MP3|AIFF|FLAC|BINARY|MOTOROLA|AAC|M4A|MP4|OGG)$", re.IGNORECASE)


@dataclass(frozen=True)
class CueTrack:
    """A track that begins `start_s` into the audio file at `path`. Its title and performer may be empty."""

    path: Path
    start_s: float
    title: str
    performer: str

    @property
    def name(self) -> str:
        """`Performer - Title`, or "" where there is no title."""
        return f"{self.performer} - {self.title}" if self.performer and self.title else self.title


@dataclass(frozen=True)
class CueSheet:
    title: str
    files: tuple[Path, ...]
    tracks: tuple[CueTrack, ...]


def read_cue(path: Path) -> CueSheet:
    """A sheet's audio files, each once, and its tracks, in order. A file that is missing is still listed."""
    commands = list(_commands(list_text(read_list(path), str(path))))
    names = dict.fromkeys(value for command, value in commands if command == "FILE")
    if not names:
        raise AudioError(f"{path}: the CUE sheet names no file")
    if len(names) > MAX_ENTRIES:
        raise too_long(path)
    locator = Locator(path.parent)
    files = {name: _find_file(name, locator, path.stem if len(names) == 1 else "") for name in names}

    album: dict[str, str] = {}
    fields = album  # Those of the album, until the first track begins.
    file = next(iter(files.values()))
    starts = []
    for command, value in commands:
        if command == "FILE":
            file = files[value]
        elif command == "TRACK":
            fields = {}
        elif command in ("TITLE", "PERFORMER"):
            fields[command] = tidy_title(value)
        elif command == "INDEX" and (index := _FIRST_INDEX.match(value)):
            # A track's gap may lie at the end of the file before, so it belongs to the file that its index 1 is in.
            minutes, seconds, frames = (int(number or 0) for number in index.groups())
            starts.append((file, 60 * minutes + seconds + frames / _FRAMES_PER_S, fields))
    tracks = tuple(
        CueTrack(file, start_s, fields.get("TITLE", ""), fields.get("PERFORMER") or album.get("PERFORMER", ""))
        for file, start_s, fields in starts
    )
    return CueSheet(album.get("TITLE", ""), tuple(dict.fromkeys(files.values())), tracks)


def tracks_of(audio: Path) -> list[CueTrack]:
    """The tracks of an audio file by start, from a CUE sheet in its folder. Empty if no sheet names the file."""
    names = Locator(audio.parent).names_in(audio.parent)
    sheets = [audio.parent / name for key, name in sorted(names.items()) if key.endswith(SUFFIX)]
    for path in sorted(filter(os.path.isfile, sheets), key=lambda path: path.stem != audio.stem):
        with suppress(AudioError):
            sheet = read_cue(path)
            tracks = [track for track in sheet.tracks if track.path == audio]
            # The sheets that macroviz exports are titled with the file's name, and hold its guesses, not song titles.
            if tracks and sheet.title != audio.name:
                return sorted(tracks, key=lambda track: track.start_s)
    return []


def _commands(text: str) -> Iterator[tuple[str, str]]:
    """Each line's first word in capitals, and the rest without its quotes."""
    for line in text.split("\n"):
        if len(words := line.strip().split(maxsplit=1)) == 2:
            command, value = words[0].upper(), words[1]
            if value.startswith('"') and '"' in value[1:]:
                value = value[1 : value.rindex('"')]
            elif command == "FILE":
                value = _FILE_TYPE.sub("", value).strip()
            yield command, value


def _find_file(written: str, locator: Locator, sheet_stem: str) -> Path:
    """Rips are moved, compressed and renamed, while their sheets go on naming `C:\\Rips\\CDImage.wav`."""
    named = locator.locate(written)
    if isinstance(named, Path) and os.path.isfile(named):  # noqa: PTH113 (Path raises on a name that is too long)
        return named
    base = PureWindowsPath(written)
    stems = filter(None, map(folded, (base.stem, sheet_stem)))
    folders = [named.parent, locator.folder] if isinstance(named, Path) else [locator.folder]
    for stem, folder in product(stems, folders):
        names = locator.names_in(folder)
        for candidate in stem + base.suffix.lower(), stem, *(stem + suffix for suffix in _SUFFIXES):
            if candidate in names and candidate.endswith(_SUFFIXES):
                return folder / names[candidate]
    return named if isinstance(named, Path) else locator.folder / base.name
