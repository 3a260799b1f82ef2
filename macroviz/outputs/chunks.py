"""The bytes of a journal: a first line, then chunks, each a kind, a length, a CRC-32 and a body."""

import json
import struct
import zlib
from collections.abc import Iterator
from mmap import mmap
from typing import Any

FORMAT = 2
NAME = b"macroviz journal "
HEADER = b"mvjH"
READINGS = b"mvjR"
EVENT = b"mvjE"
EXTRA = b"mvjX"
DAMAGE = b""  # Not in the file: it stands for bytes that were skipped.
_KIND_PREFIX = b"mvj"
_FRAME = struct.Struct("<4sII")


def first_line(version: int) -> bytes:
    return NAME + b"%d\n" % version


def pack(kind: bytes, body: bytes) -> bytes:
    return _FRAME.pack(kind, len(body), zlib.crc32(body)) + body


def pack_json(kind: bytes, value: Any) -> bytes:
    return pack(kind, json.dumps(value).encode())


def unpack(data: bytes | mmap, at: int = 0) -> Iterator[tuple[bytes, bytes]]:
    """The kind and body of each sound chunk from byte `at` on, known or not, and DAMAGE for what is skipped.

    A last chunk that is cut short is no damage: a journal that is being written looks like that.
    """
    size = len(data)
    while at + _FRAME.size <= size:
        kind, length, checksum = _FRAME.unpack_from(data, at)
        end = at + _FRAME.size + length
        is_chunk = kind.startswith(_KIND_PREFIX)
        if is_chunk and end <= size and zlib.crc32(body := data[at + _FRAME.size : end]) == checksum:
            yield kind, body
            at = end
            continue
        following = data.find(_KIND_PREFIX, at + 1)
        is_torn = is_chunk and end > size and following < 0
        if not is_torn and data[at : at + len(NAME)] != NAME:
            yield DAMAGE, b""
        at = following if following >= 0 else size
