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
DIGEST = b"mvjD"
DAMAGE = b""  # Not in the file: it stands for bytes that were skipped.
KIND_PREFIX = b"mvj"
FRAME = struct.Struct("<4sII")


def first_line(version: int) -> bytes:
    return NAME + b"%d\n" % version


def pack(kind: bytes, body: bytes) -> bytes:
    return FRAME.pack(kind, len(body), zlib.crc32(body)) + body


def pack_json(kind: bytes, value: Any) -> bytes:
    return pack(kind, json.dumps(value).encode())


def body_at(data: bytes | mmap, at: int) -> bytes | None:
    """The body of the chunk that starts at byte `at`, if a sound one does."""
    if not 0 <= at <= len(data) - FRAME.size:
        return None
    kind, length, checksum = FRAME.unpack_from(data, at)
    if not kind.startswith(KIND_PREFIX) or at + FRAME.size + length > len(data):
        return None
    body = data[at + FRAME.size : at + FRAME.size + length]
    return body if zlib.crc32(body) == checksum else None


def unpack(data: bytes | mmap, at: int = 0) -> Iterator[tuple[bytes, bytes]]:
    """The kind and body of each sound chunk from byte `at` on, known or not, and DAMAGE for what is skipped.

    A last chunk that is cut short is no damage: a journal that is being written looks like that.
    """
    while at + FRAME.size <= len(data):
        kind, length, _ = FRAME.unpack_from(data, at)
        if (body := body_at(data, at)) is not None:
            yield kind, body
            at += FRAME.size + length
            continue
        following = data.find(KIND_PREFIX, at + 1)
        is_torn = kind.startswith(KIND_PREFIX) and at + FRAME.size + length > len(data) and following < 0
        if not is_torn and data[at : at + len(NAME)] != NAME:
            yield DAMAGE, b""
        at = following if following >= 0 else len(data)
