"""Bytes from the web as the files that FFmpeg reads."""

import io
from collections.abc import Generator, Iterable, Iterator

from macroviz.audio.radio.web import Response, Web, WebError

_CHUNK_BYTES = 1 << 16
_MAX_SKIP_BYTES = 1 << 18  # Reading past this much is quicker than a new request.


class Reader:
    """Chunks of bytes as a file. FFmpeg cannot pass an exception on, so a failure ends it and is kept in `error`."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self.error: Exception | None = None
        self.position = 0
        self._chunks = iter(chunks)
        self._held = bytearray()

    def peek(self, size: int) -> bytes:
        """Short only at the end."""
        self._hold(size)
        return bytes(self._held[:size])

    def take(self, size: int) -> bytes:
        """Short only at the end."""
        data = self.peek(size)
        del self._held[:size]
        self.position += len(data)
        return data

    def read(self, size: int) -> bytes:
        """What has arrived, up to `size`. Empty only at the end."""
        self._hold(1)
        return self.take(min(size, len(self._held)))

    def skip(self, size: int) -> None:
        goal = self.position + size
        while self.position < goal and self.read(goal - self.position):
            pass

    def rest(self) -> Iterator[bytes]:
        """All that is left, raising any failure."""
        while chunk := self.read(_CHUNK_BYTES):
            yield chunk
        self.check()

    def check(self) -> None:
        if self.error:
            raise self.error

    def _hold(self, size: int) -> None:
        try:
            while len(self._held) < size and (chunk := next(self._chunks, None)) is not None:
                self._held += chunk
        except Exception as error:
            self.error = error


class SeekingReader(Reader):
    """A recording whose index may lie after its sound. Nothing is kept: what was passed is fetched again."""

    def __init__(self, web: Web, response: Response, chunks: Iterable[bytes]) -> None:
        """`chunks` is the body of `response`, from its beginning."""
        super().__init__(chunks)
        self._web, self._url, self._size = web, response.url, response.size
        self._first_response = response
        self._sought: int | None = None
        self._download: Generator[bytes, None, None] | None = None

    def tell(self) -> int:
        return self.position if self._sought is None else self._sought

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        """Nothing is fetched until the next read, as FFmpeg also seeks merely to learn the size."""
        if whence == io.SEEK_END and self._size is None:
            return -1
        self._sought = offset + (0, self.tell(), self._size or 0)[whence]
        return self._sought

    def read(self, size: int) -> bytes:
        if (goal := self._sought) is not None:
            if goal < 0 or (self._size is not None and goal >= self._size):
                return b""
            self._sought = None
            self._go_to(goal)
        return super().read(size)

    def hang_up(self) -> None:
        self._first_response.close()
        if self._download:
            self._download.close()

    def _go_to(self, goal: int) -> None:
        if 0 <= goal - self.position <= _MAX_SKIP_BYTES:
            self.skip(goal - self.position)
            return
        self.hang_up()
        self._download = download(self._web, self._url, goal)
        self._chunks = resumed(self._web, self._url, self._download, goal)
        self._held, self.position = bytearray(), goal


def download(web: Web, url: str, start: int = 0, stop: int | None = None) -> Generator[bytes, None, None]:
    """The bytes from `start` to `stop`, also from a server that ignores the range and sends them all."""
    is_part = bool(start) or stop is not None
    with web.get(url, {"Range": f"bytes={start}-{'' if stop is None else stop - 1}"} if is_part else {}) as response:
        reader = Reader(response.chunks())
        if response.status != 206:
            reader.skip(start)
        if stop is None:
            yield from reader.rest()
        else:
            while start < stop and (chunk := reader.read(stop - start)):
                start += len(chunk)
                yield chunk
            reader.check()


def resumed(web: Web, url: str, chunks: Iterable[bytes], position: int = 0) -> Iterator[bytes]:
    """The body of a recording, fetched further after each drop: servers hang up on those who read at its own pace."""
    while True:
        began = position
        try:
            for chunk in chunks:
                position += len(chunk)
                yield chunk
            return
        except WebError:
            if position == began:
                raise
            chunks = download(web, url, position)
