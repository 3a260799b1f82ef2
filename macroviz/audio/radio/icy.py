"""The bytes of an Icecast or Shoutcast stream: titles between the audio, and Ogg's chain of tracks."""

import re
from collections.abc import Callable, Iterable, Iterator

from macroviz.audio.radio.reader import Reader
from macroviz.audio.text import as_title

OGG_PAGE = b"OggS\0"
_OGG_HEADER_BYTES = 27
_OGG_FIRST_PAGE = 2
# Titles hold apostrophes and semicolons unescaped, so one ends only at the next field or at the end.
_TITLE = re.compile(rb"StreamTitle='(.*?)'(?:;\s*\w+=|;?\s*$)", re.DOTALL)


def without_titles(chunks: Iterable[bytes], interval: int, on_title: Callable[[str], None]) -> Iterator[bytes]:
    """The audio of a stream that has a length byte and metadata after every `interval` bytes."""
    reader, left = Reader(chunks), interval
    while audio := reader.read(left):
        yield audio
        left -= len(audio)
        if not left:
            left = interval
            metadata = reader.take(16 * int.from_bytes(reader.take(1)))
            if match := _TITLE.search(metadata.rstrip(b"\0")):
                on_title(as_title(match[1]))
    reader.check()


def ogg_link(reader: Reader) -> Iterator[bytes]:
    """The pages of one track. FFmpeg cannot follow a chain to another rate, so each track is opened by itself."""
    begun = False
    while (header := reader.peek(_OGG_HEADER_BYTES)).startswith(OGG_PAGE) and len(header) == _OGG_HEADER_BYTES:
        if header[5] & _OGG_FIRST_PAGE and begun:
            return
        begun = not header[5] & _OGG_FIRST_PAGE
        header = reader.take(_OGG_HEADER_BYTES + header[-1])
        yield header + reader.take(sum(header[_OGG_HEADER_BYTES:]))
