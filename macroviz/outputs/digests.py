"""Digests: chunks that repeat a journal in brief, so that a report on a month need not read all of it.

Each holds the readings on whole seconds, the events and the extras since the digest before, and says how far back that
one ends. A reader finds the last, and steps back from one to the next.
"""

import json
import mmap
import struct
import sys
from collections.abc import Iterator

import numpy as np

from macroviz.outputs import chunks
from macroviz.tracking.columns import on_whole_seconds

DIGEST_S = 300
# The bytes since the previous digest or the header ended, that digest's size or 0, and the size of the readings here.
_SIZES = struct.Struct("<QQQ")

Chunk = tuple[bytes, bytes]  # A kind and a body.


class DigestWriter:
    """Is shown everything that follows the header."""

    def __init__(self) -> None:
        self._previous_size = 0
        self._begin()

    def _begin(self) -> None:
        self._covered_bytes = 0
        self._seconds = 0
        self._rows = bytearray()
        self._notes: list[Chunk] = []

    def follow(self, size: int, records: list[np.ndarray], notes: list[Chunk]) -> bytes:
        """What to write after `size` bytes that hold `records` and the JSON chunks `notes`: a digest, or nothing."""
        self._covered_bytes += size
        self._notes += notes
        for part in records:
            kept = part[on_whole_seconds(part["time"])]
            self._rows += kept.tobytes()
            self._seconds += len(kept)
        if self._seconds < DIGEST_S:
            return b""
        text = json.dumps([(kind[-1:].decode(), body.decode()) for kind, body in self._notes]).encode()
        sizes = _SIZES.pack(self._covered_bytes, self._previous_size, len(self._rows))
        digest = chunks.pack(chunks.DIGEST, sizes + self._rows + text)
        self._previous_size = len(digest)
        self._begin()
        return digest


def digested_chunks(data: bytes | mmap.mmap, at: int) -> Iterator[Chunk]:
    """As `chunks.unpack` from the header at byte `at`, but with digests in place of all that they cover."""
    header = chunks.body_at(data, at)
    digests, end = _chain(data, at + chunks.FRAME.size + len(header or b""))
    if header is None or not digests:
        yield from chunks.unpack(data, at)
        return
    yield chunks.HEADER, header
    for body in digests:
        rows_end = _SIZES.size + _SIZES.unpack_from(body)[2]
        yield chunks.READINGS, body[_SIZES.size : rows_end]
        for letter, text in json.loads(body[rows_end:]):
            yield chunks.KIND_PREFIX + letter.encode(), text.encode()
    yield from chunks.unpack(data, end)


def _chain(data: bytes | mmap.mmap, header_end: int) -> tuple[list[bytes], int]:
    """The digests' bodies and where the last ends. None of them, unless they lead back unbroken to the header."""
    at = data.rfind(chunks.DIGEST, 0)
    while at >= 0 and chunks.body_at(data, at) is None:
        at = data.rfind(chunks.DIGEST, 0, at)
    bodies, end = [], at
    while (body := chunks.body_at(data, at)) is not None:
        bodies.append(body)
        covered_bytes, previous_size, _ = _SIZES.unpack_from(body)
        at -= covered_bytes + previous_size
        if not previous_size:
            return (bodies[::-1], end + chunks.FRAME.size + len(bodies[0])) if at == header_end else ([], 0)
        _fetch(data, at, previous_size)
    return [], 0


def _fetch(data: bytes | mmap.mmap, at: int, size: int) -> None:
    """Asks for just these bytes. Left to itself, the system reads so far around each digest that it reads it all."""
    if sys.platform != "win32" and isinstance(data, mmap.mmap) and 0 <= at < at + size <= len(data):
        data.madvise(mmap.MADV_WILLNEED, at - at % mmap.PAGESIZE, size + mmap.PAGESIZE)
