"""Text that others wrote: tags, titles and playlists."""

import re

MAX_LINE = 300
_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


def as_text(data: bytes) -> str:
    """None of these sources says how it is encoded."""
    if data.isascii():  # Nearly always, which saves a slow import.
        return data.decode()
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup or ""


def one_line(text: str) -> str:
    """Short, and free of the control characters that would drive a terminal."""
    return _CONTROLS.sub(" ", text).strip()[:MAX_LINE]
