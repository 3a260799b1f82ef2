"""The bytes of an Icecast or Shoutcast stream: titles between the audio, and Ogg's chain of tracks."""

import re
from collections.abc import Callable, Iterable, Iterator

from macroviz.audio.text import as_title
from macroviz.errors import AudioError

OGG_PAGE = b"OggS\0"
_OGG_HEADER_BYTES = 27
_OGG_FIRST_PAGE = 2
# Titles hold apostrophes and semicolons unescaped, so one ends only at the next field or at the end.
_TITLE = re.compile(rb"StreamTitle='(.*?)'(?:;\s*\w+=|;?\s*$)", re.DOTALL)


class Reader:
    """Chunks of bytes as a file. FFmpeg cannot pass an exception on, so a failure ends it and is kept in `error`."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self.error: AudioError | None = None
        self._chunks = iter(chunks)
        self._held = bytearray()

    def peek(self, size: int) -> bytes:
        """Short only at the end."""
        try:
            while len(self._held) < size and (chunk := next(self._chunks, None)) is not None:
                self._held += chunk
        except AudioError as error:
            self.error = error
        return bytes(self._held[:size])

    def take(self, size: int) -> bytes:
        """Short only at the end."""
        data = self.peek(size)
        del self._held[:size]
        return data

    def read(self, size: int) -> bytes:
        """What has arrived, up to `size`. Empty only at the end."""
        self.peek(1)
        return self.take(min(size, len(self._held)))

    def rest(self) -> Iterator[bytes]:
        """All that is left, raising any failure."""
        while chunk := self.read(1 << 16):
            yield chunk
        self.check()

    def check(self) -> None:
        if self.error:
            raise self.error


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
