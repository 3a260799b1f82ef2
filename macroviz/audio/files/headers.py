"""What a file's header promises, against what the file holds.

FFmpeg does not tell. It stops where a stale header says, and shortens the duration of a file that was cut off.
"""

import io
import os
import re
from dataclasses import dataclass, field
from typing import BinaryIO, Literal

from macroviz.audio.files.frames import ends_inside_a_frame, frame_bytes
from macroviz.audio.files.view import probes

_HEAD_BYTES = 4096
_MAX_CHUNKS = 1000
_MAX_FRAGMENTS = 200_000
_SLACK_BYTES = 4096  # Less than this, missing or extra, is padding or a writer's miscount.
_TAIL_BYTES = 1 << 15
_ID3V1_BYTES = 128
TAG_MARKS = (b"ID3", b"TAG", b"APETAGEX")
_CHUNK_NAME = re.compile(rb"[A-Za-z_(][A-Za-z0-9_ )]{3}")
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67"
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_OGG_PAGE = b"OggS\0"
_OGG_MAX_PAGE_BYTES = 65_307
_OGG_LAST_PAGE_FLAG = 4
_VORBIS_START = b"\x01vorbis"

ByteOrder = Literal["little", "big"]


@dataclass(frozen=True)
class Header:
    """All is at its default for a whole file, and for one that promises nothing."""

    share_present: float = 1.0  # Of the bytes that it promises.
    mpeg_frames: int = 0  # As an MP3's first frame counts them.
    breaks_off: bool = False  # The end is missing, and nothing says how long it was.
    is_stale: bool = False  # There is sound past the end that it gives.
    patches: dict[int, bytes] = field(default_factory=dict)  # By position, new values for the bytes that hide sound.
    next_file: int | None = None  # Where another file begins that was joined to this one.
    sound_at: int | None = None  # Where the first packet of an Ogg file should be found.
    starts_at_zero: bool = False  # A FLAC file that is no excerpt, so its first timestamp should be 0.

    def counted_s(self, sample_rate: int) -> float:
        """How long `mpeg_frames` last."""
        return self.mpeg_frames * (1152 if sample_rate >= 32_000 else 576) / sample_rate


@dataclass(frozen=True)
class _Layout:
    """A format made of chunks, each with a name and a size."""

    first_chunk: int
    sound_chunk: bytes
    order: ByteOrder
    name_bytes: int = 4
    size_bytes: int = 4
    alignment: int = 2
    size_includes_head: bool = False


_WAV = _Layout(12, b"data", "little")
_LAYOUTS = {
    b"RIFF": _WAV,
    b"RF64": _WAV,
    b"BW64": _WAV,
    b"RIFX": _Layout(12, b"data", "big"),
    b"FORM": _Layout(12, b"SSND", "big"),
    b"caff": _Layout(8, b"data", "big", size_bytes=8, alignment=1),
    b"riff": _Layout(40, b"data", "little", name_bytes=16, size_bytes=8, alignment=8, size_includes_head=True),
}
_RF64_SOUND_SIZE_AT = 28


def read_header(file: BinaryIO, start: int = 0) -> Header:
    """Of the audio file that begins `start` bytes into `file`. Positions count from there."""
    reader = _Reader(file, start)
    head = reader.bytes_at(0, _HEAD_BYTES)
    if head[:4] == b"RIFF" and head[8:12] == b"AVI ":
        return _promising(reader.number_at(4, 4, "little"), reader.size)
    if head[:4] in _LAYOUTS:
        return _chunked(reader, head[:4])
    if head[:4] == b".snd":
        return _promising(reader.number_at(8, 4, "big"), reader.size - reader.number_at(4, 4, "big"))
    if head[:4] == b"FRM8":
        return _promising(reader.number_at(4, 8, "big"), reader.size)
    if head[:4] == b"\x1aE\xdf\xa3" and (at := head.find(_MATROSKA_SEGMENT) + 4) > 4:
        width = 9 - reader.number_at(at, 1, "big").bit_length()  # The first bit that is set ends the width's count.
        unknown = (1 << 7 * width) - 1
        size = reader.number_at(at, width, "big") & unknown
        return Header() if size == unknown else _promising(size, reader.size)
    if head[:4] == b"0&\xb2u" and (at := head.find(_ASF_FILE_PROPERTIES)) > 0:
        return _promising(reader.number_at(at + 40, 8, "little"), reader.size)
    if head.startswith(_OGG_PAGE):
        return _ogg(reader)
    if head[:4] == b"fLaC":
        return _flac(reader)
    if head[4:8] == b"ftyp":
        return Header(breaks_off=_fragments_break_off(reader))
    return _framed(reader)


def header_from_start(first_bytes: bytes, size: int) -> Header:
    """Of a file of `size` bytes that is still arriving. Only `share_present` and `mpeg_frames` can be trusted."""

    class Start(io.BytesIO):
        def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
            return super().seek(size + offset) if whence == os.SEEK_END else super().seek(offset, whence)

    return read_header(Start(first_bytes))


def past_stray_tags(file: BinaryIO, start: int) -> int:
    """Where the file at `start` really begins. Some taggers put ID3 tags before any file, which FFmpeg may refuse."""
    reader = _Reader(file, start)
    position = _past_id3(reader)
    magic = reader.bytes_at(position, 8)
    is_stray = magic[:4] in _LAYOUTS or magic.startswith(_OGG_PAGE) or magic.endswith(b"ftyp")
    return start + position if is_stray else start


class _Reader:
    def __init__(self, file: BinaryIO, start: int) -> None:
        self.file = file
        self.start = start
        self.size = file.seek(0, os.SEEK_END) - start

    def bytes_at(self, position: int, count: int) -> bytes:
        self.file.seek(self.start + min(max(position, 0), self.size))
        return self.file.read(count)

    def number_at(self, position: int, count: int, order: ByteOrder) -> int:
        return int.from_bytes(self.bytes_at(position, count), order)


def _is_unknown(size: int) -> bool:
    """A writer that cannot go back, as into a pipe, puts about the largest size that fits, signed or not."""
    return size >> 16 in (0x7F00, 0x7FFF, 0x8000, 0xFFFF, 0x10000) or size >= 1 << 56


def _promising(promised_bytes: int, present_bytes: int) -> Header:
    if _is_unknown(promised_bytes) or not 0 < present_bytes < promised_bytes - _SLACK_BYTES:
        return Header()
    return Header(share_present=present_bytes / promised_bytes)


def _chunked(reader: _Reader, magic: bytes) -> Header:
    layout = _LAYOUTS[magic]
    position = layout.first_chunk
    for _ in range(_MAX_CHUNKS):
        if reader.bytes_at(position, 4) == layout.sound_chunk:
            break
        position = _chunk_end(reader, layout, position)
    else:
        return Header()
    size_at, size_bytes = position + layout.name_bytes, layout.size_bytes
    begin = size_at + size_bytes
    end = _chunk_end(reader, layout, position)
    if magic in (b"RF64", b"BW64"):
        size_at, size_bytes = _RF64_SOUND_SIZE_AT, 8
        end = begin + reader.number_at(size_at, size_bytes, "little")

    # Past 4 GB a 32-bit size wraps around. FFmpeg takes the largest size for "to the end".
    true_size = reader.size - (position if layout.size_includes_head else begin)
    patches = {size_at: min(true_size, 256**size_bytes - 1).to_bytes(size_bytes, layout.order)}
    if magic == b"FORM":  # FFmpeg refuses an AIFF whose outer size was never filled in.
        patches[4] = min(reader.size - 8, 2**31 - 1).to_bytes(4, layout.order)

    if end > reader.size - _SLACK_BYTES:
        return Header(patches=patches) if _is_unknown(end - begin) else _promising(end - begin, reader.size - begin)
    if reader.bytes_at(end, 4) == magic:
        return Header(next_file=end)
    if _is_sound_at(reader, layout, end):
        return Header(is_stale=end - begin > _SLACK_BYTES, patches=patches)
    return Header()


def _chunk_end(reader: _Reader, layout: _Layout, position: int) -> int:
    size = reader.number_at(position + layout.name_bytes, layout.size_bytes, layout.order)
    head = 0 if layout.size_includes_head else layout.name_bytes + layout.size_bytes
    return position + head + size + -size % layout.alignment


def _is_sound_at(reader: _Reader, layout: _Layout, position: int) -> bool:
    """Whether the bytes from here on are neither a chunk, nor a tag, nor all blank."""
    for at in position, position - 1:  # Some writers leave out the byte that pads a chunk to an even size.
        name = reader.bytes_at(at, 8)
        is_chunk = _CHUNK_NAME.match(name) and _chunk_end(reader, layout, at) <= reader.size + _SLACK_BYTES
        if is_chunk or name.startswith(TAG_MARKS):
            return False
    step = max((reader.size - position) // 64, _SLACK_BYTES)
    return any(probe.strip(b"\0") for probe in probes(reader.file, reader.start + position, step=step))


def _flac(reader: _Reader) -> Header:
    position = len(b"fLaC")
    for _ in range(_MAX_CHUNKS):
        is_last = reader.number_at(position, 1, "big") & 0x80
        position += 4 + reader.number_at(position + 1, 3, "big")
        if is_last:
            frame = reader.bytes_at(position, 5)  # Two bytes of sync, two of format, and the frame's number.
            return Header(starts_at_zero=not frame.startswith(b"\xff") or frame.endswith(b"\0"))
    return Header()


def _fragments_break_off(reader: _Reader) -> bool:
    """An MP4 that is written in fragments has no total length, but its boxes must still fill the file."""
    position, is_fragmented = 0, False
    for _ in range(_MAX_FRAGMENTS):
        box = reader.bytes_at(position, 16)
        size = int.from_bytes(box[8:] if box[:4] == b"\0\0\0\1" else box[:4], "big")
        if size < 8 or not _CHUNK_NAME.match(box[4:]):
            break
        is_fragmented = is_fragmented or box[4:8] == b"moof"
        position += size
    return is_fragmented and abs(position - reader.size) > _SLACK_BYTES and not box.startswith(TAG_MARKS)


def _ogg(reader: _Reader) -> Header:
    """A stream that was saved from a station lacks its last page and is not cut short: it lacks its first ones too."""
    serial = reader.bytes_at(14, 4)
    position, sound_at, patches = 0, None, {}
    for number in range(_MAX_CHUNKS):
        if reader.bytes_at(position, 5) != _OGG_PAGE:
            sound_at = sound_at or position
            break
        if reader.bytes_at(position + 14, 4) != serial or reader.number_at(position + 18, 4, "little") != number:
            return Header()
        if 0 < reader.number_at(position + 6, 8, "little") < 1 << 63:  # The samples so far; none in the headers.
            sound_at = position
            break
        segments = reader.number_at(position + 26, 1, "little")
        if number and reader.bytes_at(position + 27 + segments, len(_VORBIS_START)) == _VORBIS_START:
            # Some taggers leave the old headers after the new. FFmpeg refuses those, but skips a bad checksum's page.
            patches[position + 22] = bytes([reader.number_at(position + 22, 1, "little") ^ 1])
        position += 27 + segments + sum(reader.bytes_at(position + 27, segments))
    return Header(sound_at=sound_at, patches=patches, breaks_off=_lacks_last_page(reader, serial))


def _lacks_last_page(reader: _Reader, serial: bytes) -> bool:
    tail = reader.bytes_at(reader.size - 2 * _OGG_MAX_PAGE_BYTES, 2 * _OGG_MAX_PAGE_BYTES)
    last = tail[tail.rfind(_OGG_PAGE) :]
    if len(last) < 27:
        return not tail.strip(b"\0") or last.startswith(_OGG_PAGE)
    return last[14:18] == serial and not last[5] & _OGG_LAST_PAGE_FLAG


def _past_id3(reader: _Reader) -> int:
    position = 0
    for _ in range(_MAX_CHUNKS):
        if not (tag := reader.bytes_at(position, 10)).startswith(b"ID3"):
            break
        position += 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(tag[6:])))
    return position


def _framed(reader: _Reader) -> Header:
    """MP3 and other bare frames. Encoders count an MP3's frames in its first one, which follows any ID3 tags."""
    frame = reader.bytes_at(_past_id3(reader), _HEAD_BYTES).lstrip(b"\0")[:64]
    if count := re.match(
        rb"\xff.{12,37}(?:(?:Xing|Info)\0\0\0[\1\3\5\7\x09\x0b\x0d\x0f]|VBRI.{10})(.{4})", frame, re.S
    ):
        return Header(mpeg_frames=int.from_bytes(count[1], "big"))
    tail = reader.bytes_at(reader.size - _TAIL_BYTES, _TAIL_BYTES)
    if not tail.strip(b"\0"):
        return Header(breaks_off=frame.startswith((b"\xff", b"\x0b\x77")))
    # A stream that was saved from a station begins inside a frame too. A file that ends with a tag was finished.
    was_finished = tail[-_ID3V1_BYTES:].startswith(b"TAG")
    return Header(breaks_off=bool(frame_bytes(frame)) and not was_finished and ends_inside_a_frame(tail))
