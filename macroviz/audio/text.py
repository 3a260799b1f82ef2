"""Bytes that others wrote: tags, titles and playlists. None of them says how it is encoded."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE

from chardetng_py import detect

from macroviz.text import one_line

MAX_TITLE_CHARACTERS = 300
_PYTHON_NAMES = {"Shift_JIS": "cp932", "EUC-KR": "cp949"}  # The web means the larger Windows sets by these names.


def as_text(data: bytes) -> str:
    """In the encoding that Firefox would guess. Notepad's UTF-16 names itself, and the guess does not cover it."""
    encoding = "utf-16" if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else detect(data, allow_utf8=True)
    return data.decode(_PYTHON_NAMES.get(encoding, encoding), errors="replace")


def as_title(data: bytes) -> str:
    """A tag, a song's title or a station's name, as one short line."""
    return tidy_title(as_text(data))


def tidy_title(text: str) -> str:
    return " ".join(one_line(text).split())[:MAX_TITLE_CHARACTERS]
