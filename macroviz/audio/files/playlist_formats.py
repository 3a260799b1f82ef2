"""The entries in the text of an M3U, PLS, XSPF, ASX or WPL playlist.

Each reader gives a list for each track: the places where that one track may be found.
"""

import html
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import PurePosixPath
from urllib.parse import urljoin

from macroviz.audio.files.formats import AUDIO_SUFFIXES

_PLS_ENTRY = re.compile(r"(?:file|ref)(\d{0,9})\s*=\s*(.+)", re.IGNORECASE)
_PLS_HEADINGS = ("[playlist]", "[reference]")
_M3U_DIRECTIVE = re.compile(r"#(EXT[A-Z0-9-]*|[A-Z]+):|.*://")

# ASX is seldom well-formed (bare ampersands, tags that close in another case), so an XML parser would refuse it.
# Picking out tags also means that no entity which a list declares is ever expanded or fetched.
_XML_ROOT = re.compile(r"<(?:\w{1,20}:)?(?:asx|playlist|smil)[\s>]", re.IGNORECASE)
_XML_TAG = re.compile(r"<(?:\w{1,20}:)?(track|entry|entryref|ref|media|location)(\s[^<>]*)?>([^<]*)", re.IGNORECASE)
_XML_ADDRESS = re.compile(r"""\s(?:href|src)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""", re.IGNORECASE)
_XML_BASE = re.compile(r"""(?:\sxml:base|<base\s+href)\s*=\s*["']([^"'<>]*)""", re.IGNORECASE)
_ABSOLUTE = re.compile(r"[/\\]|[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_XML_COMMENT_OR_CDATA = re.compile(r"<!--.*?(?:-->|\Z)|<!\[CDATA\[(.*?)(?:]]>|\Z)", re.DOTALL)
_XML_CHARACTER = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")


def is_xml(text: str) -> bool:
    return text.lstrip().startswith("<")


def is_xml_playlist(text: str) -> bool:
    return is_xml(text) and bool(_XML_ROOT.search(text))


def xml_tracks(text: str) -> list[list[str]]:
    text = _XML_COMMENT_OR_CDATA.sub(lambda match: html.escape(match[1] or ""), text)
    bases = _XML_BASE.findall(text)
    base = _unescaped(bases[0]) if len(bases) == 1 else ""  # Several would each hold for a part of the list.
    tracks: list[list[str]] = []
    for match in _XML_TAG.finditer(text):
        tag, attributes, content = match[1].lower(), match[2] or "", match[3]
        if tag in ("track", "entry", "entryref", "media") or (tag == "ref" and not tracks):
            tracks.append([])
        if tag != "location":
            content = address[address.lastindex or 0] if (address := _XML_ADDRESS.search(attributes)) else ""
        if tracks and content.strip():  # A location before the first track is that of the list itself.
            tracks[-1].append(_under(base, _unescaped(content)))
    return [places for places in tracks if places]


def _unescaped(text: str) -> str:
    return _XML_CHARACTER.sub(lambda character: html.unescape(character[0]), text).strip().replace("\n", "")


def _under(base: str, place: str) -> str:
    """Where `place` is in a list that names a `base` for its relative places."""
    if "://" in base:
        with suppress(ValueError):  # A malformed host, which whoever opens the place will name.
            return urljoin(base, place)
    return place if _ABSOLUTE.match(place) else base[: base.replace("\\", "/").rfind("/") + 1] + place


def line_tracks(text: str, exists: Callable[[str], bool]) -> list[list[str]]:
    """Of an M3U or PLS playlist. `exists` tells whether a line is the name of a file."""
    lines = [line for line in map(str.strip, text.split("\n")) if line]
    numbered = [match for match in map(_PLS_ENTRY.fullmatch, lines) if match]
    if numbered or any(line.lower() in _PLS_HEADINGS for line in lines):
        entries = [match[2] for match in sorted(numbered, key=lambda match: int(match[1] or 0))]
    else:
        entries = _m3u_entries(lines, exists)
    return [[entry[1:-1] if len(entry) > 2 and entry[0] == entry[-1] == '"' else entry] for entry in entries]


def _m3u_entries(lines: list[str], exists: Callable[[str], bool]) -> list[str]:
    """A line such as `#1 Crush.mp3` is a track if that file exists, or if nothing else answers its #EXTINF."""
    entries = []
    announced = False
    for line, following in zip(lines, [*lines[1:], "#EXTINF"], strict=False):
        if not line.startswith("#"):
            is_entry = True
        elif _M3U_DIRECTIVE.match(line) or PurePosixPath(line).suffix.lower() not in AUDIO_SUFFIXES:
            is_entry = False
        else:
            is_only_answer = announced and following.startswith("#EXTINF")
            is_entry = exists(line) or (is_only_answer and not exists(line.lstrip("# ")))
        if is_entry:
            entries.append(line)
        announced = not is_entry and (announced or line.startswith("#EXTINF"))
    return entries
