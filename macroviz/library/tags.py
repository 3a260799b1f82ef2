"""What a file's tags, or a DJ program, say about a track."""

import re

from macroviz.audio.text import tidy_title
from macroviz.tracking.key_names import KEYS, NOTES, camelot

Tags = dict[str, str | float | None]  # By the store's columns. Only those that are known.

NO_TAGS: Tags = {"artist": "", "title": "", "album": "", "tag_genre": "", "tag_bpm": None, "tag_key": None}
LOWEST_BPM = 20.0
HIGHEST_BPM = 400.0

_BY_CAMELOT = {camelot(key): key for key in KEYS}
_OPEN_KEY_TO_CAMELOT_HOURS = 7  # Traktor's wheel has C major at 1, where Camelot has it at 8.
_WHEEL_KEY = re.compile(r"0?(1[0-2]|[1-9]) ?([abdm])\b", re.IGNORECASE)
_NAMED_KEY = re.compile(r"([a-g]) ?(#|♯|sharp|b|♭|flat)? ?(?:(min|minor|m)|maj|major)?(?![\w#♯♭])", re.IGNORECASE)


def as_tags(*, artist: object, title: object, album: object, genre: object, bpm: object, key: object) -> Tags:
    """From values as another program wrote them. What makes no sense is left out."""
    texts = {"artist": artist, "title": title, "album": album, "tag_genre": genre}
    tags: Tags = {name: tidy_title(str(text or "")) for name, text in texts.items()}
    tags |= {"tag_bpm": parse_bpm(str(bpm)), "tag_key": parse_key(str(key or ""))}
    return {name: value for name, value in tags.items() if value}


def parse_bpm(text: str) -> float | None:
    """`128`, `127.50`, `127,5` or `128 BPM`. Programs write 0 for a tempo that they do not know."""
    match = re.match(r"\s*(\d{1,3}(?:[.,]\d+)?)(?!\d)", text)
    bpm = float(match[1].replace(",", ".")) if match else 0.0
    return round(bpm, 2) if LOWEST_BPM <= bpm <= HIGHEST_BPM else None


def parse_key(text: str) -> str:
    """One of KEYS, or "", from `A minor`, `Am`, `Db`, Camelot's `8A` or Open Key's `1m`."""
    text = text.strip()
    if match := _WHEEL_KEY.match(text):
        hour, letter = int(match[1]), match[2].upper()
        if letter in "DM":
            hour, letter = (hour + _OPEN_KEY_TO_CAMELOT_HOURS - 1) % 12 + 1, "A" if letter == "M" else "B"
        return _BY_CAMELOT[f"{hour}{letter}"]
    if match := _NAMED_KEY.match(text):
        shift = 0 if not match[2] else 1 if match[2].lower() in ("#", "♯", "sharp") else -1
        return KEYS[(NOTES.index(match[1].upper()) + shift) % 12 + 12 * bool(match[3])]
    return ""
