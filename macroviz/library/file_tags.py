"""Reading a file's tags."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from tinytag import TinyTag, TinyTagException

from macroviz.audio.files.decode import AudioFile
from macroviz.audio.pcm import read_tags
from macroviz.errors import AudioError
from macroviz.library.tags import Tags, as_tags


def file_tags(path: Path) -> Tags:
    """Never fails: a file whose tags are damaged is still music."""
    with suppress(TinyTagException, OSError):
        found = TinyTag.get(path, duration=False).as_dict()
        texts = {name: ", ".join(dict.fromkeys(texts)) for name, texts in found.items() if isinstance(texts, list)}
        wanted = "artist", "albumartist", "title", "album", "genre", "bpm", "tempo", "initial_key"
        return _from_fields(read_tags({name: texts[name] for name in wanted if name in texts}))
    with suppress(AudioError), AudioFile(path) as file:  # TinyTag does not read Matroska, WavPack or APE.
        return _from_fields(file.tags)
    return {}


def _from_fields(fields: Mapping[str, str]) -> Tags:
    def first(*names: str) -> str:
        return next(filter(None, map(fields.get, names)), "")

    return as_tags(
        artist=first("artist", "albumartist"),
        title=first("title"),
        album=first("album"),
        genre=first("genre"),
        bpm=first("bpm", "tbpm", "tempo"),
        key=first("initial_key", "initialkey", "tkey", "key"),
    )
