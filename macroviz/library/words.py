"""Text as it is compared when searching and sorting."""

import os
import re
from collections.abc import Mapping
from typing import Any
from unicodedata import normalize

from macroviz.model.legend import genre_title
from macroviz.text import one_line

SEARCHED = frozenset({"title", "artist", "album", "tag_genre", "path"})

_ACCENTS = re.compile("[\u0300-\u036f]")


def fold(text: str) -> str:
    """Without case or accents."""
    return text.lower() if text.isascii() else _ACCENTS.sub("", normalize("NFKD", text)).casefold()


def plain_name(name: str) -> str:
    """The same for `drum_and_bass`, "Drum and bass" and "Drum & Bass"."""
    return "".join(filter(str.isalnum, fold(name).replace("&", "and")))


def plain_genre(name: str) -> str:
    """The same for a genre's own name and for how it is shown."""
    return plain_name(genre_title(name.lower()))


def track_words(track: Mapping[str, Any]) -> str:
    """All that a search looks at in a row of the store. It begins with the title as shown, and so sorts by that too."""
    path = one_line(os.fsdecode(track["path"]))
    name = track["title"] or path.rpartition(os.sep)[2]
    return fold("\n".join([name, track["artist"], track["album"], track["tag_genre"], path]))
