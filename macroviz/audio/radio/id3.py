"""The ID3 tags with which HLS names its songs (RFC 8216, section 3.4)."""

import io
import re

import av

from macroviz.audio.pcm import open_container, read_tags, song_title

_HEADER_BYTES = 10
_HAS_FOOTER = 0x10
_TITLE_FRAME = re.compile(rb"TIT2|TT2")
_TAG = re.compile(rb"ID3[\2-\4]\0")
_TAG_IN_MP4 = re.compile(rb"emsg.{4,24}?https://[\w./-]+(?:/ID3|-id3)\0.{0,64}?(?=ID3[\2-\4]\0)", re.DOTALL)
_SILENT_MP3 = (b"\xff\xfb\x90\0" + bytes(413)) * 3  # FFmpeg reads a tag only in front of some sound.


def segment_tags(segment: bytes) -> tuple[bytes, list[bytes]]:
    """The segment without the tags that lead bare audio, and those tags or else the ones in its MP4 event boxes."""
    tags, start = [], 0
    while _TAG.match(segment, start):
        tags.append(_tag_at(segment, start))
        start += len(tags[-1])
    return segment[start:], tags or [_tag_at(segment, box.end()) for box in _TAG_IN_MP4.finditer(segment)]


def tag_title(tag: bytes) -> str:
    """`Artist - Title`, or "" if the tag has no title or cannot be read."""
    if not _TITLE_FRAME.search(tag):  # Most hold only a timestamp.
        return ""
    try:
        with open_container(io.BytesIO(tag + _SILENT_MP3), options={}, format="mp3") as container:
            return song_title(read_tags(container.metadata))
    except av.FFmpegError:
        return ""


def _tag_at(data: bytes, start: int) -> bytes:
    header = data[start : start + _HEADER_BYTES].ljust(_HEADER_BYTES, b"\0")
    size = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(reversed(header[6:])))
    return data[start : start + size + _HEADER_BYTES * (2 if header[5] & _HAS_FOOTER else 1)]
