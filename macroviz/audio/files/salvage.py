"""The time of each frame in a file, whole or damaged.

The sound that decodes is the timeline. Timestamps only tell how long a hole is where bytes were really lost, as they
also jump in healthy files: a stream saved from a station starts hours in, and starts again with each song.
"""

import mmap
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

import av

from macroviz.audio.files.formats import Format
from macroviz.audio.files.headers import TAG_MARKS

JITTER_S = 0.1  # Timestamps of sound files stray by less.
MAX_FILL_S = 600.0  # Of silence in all, so that damage cannot make a small file endless.
_SEARCH_BYTES = 1 << 22
FRAMING_BYTES = 1024  # What a container may need for itself around a few packets.
_BITRATE_SWING = 4  # How far the bitrate of a lost stretch may lie below the file's mean.
_SURE_LOSS_S = 0.25
_ROUNDING_S = 0.0025  # Matroska and ASF give times in whole milliseconds, and the errors must not add up.
LIKELY_HOLE_S = 10.0  # After damage, a demuxer may need this long to find its place.


class Timeline:
    """Follows the packets of one reading of a file."""

    def __init__(self, path: Path, form: Format) -> None:
        self.position_s = 0.0  # Where the frame that was given last begins; after the last, where that ends.
        self.due_s: float | None = None  # The timestamp that the next frame should have.
        self.is_damaged = False
        self.is_regular = True  # The timestamps agree with the timeline, so a seek by them is true.
        self.first_place = 0  # Of the first packet of sound, in bytes.
        self._path = path
        self._format = form
        self._origin_s: float | None = None
        self._filled_s = 0.0
        self._last_good: av.Packet | None = None
        self._failed_bytes = 0
        self._failed_s = 0.0
        self._packet_bytes = 0
        self._last_place = 0
        # Bytes of the file that were in no packet, so far, at the last few places. Ogg shows a jump one page late.
        self._passed_over: deque[int] = deque(maxlen=3)

    def frames(self, packets: Iterable[av.Packet], from_s: float = 0.0) -> Iterator[tuple[float, av.AudioFrame]]:
        """Each frame, with the seconds lost just before it. Packets before `from_s` are counted, and not decoded."""
        stream, tick_s = None, 0.0
        for packet in packets:
            if packet.stream is not stream:
                stream, tick_s = packet.stream, float(packet.stream.time_base or 0)
            if not isinstance(stream, av.AudioStream):
                self._packet_bytes += packet.size
                continue
            self._count_bytes(packet)
            length_s = (packet.duration or 0) * tick_s
            if length_s > 0 and self.position_s + length_s < from_s:
                stamp_s = None if packet.pts is None else packet.pts * tick_s
                if stamp_s is not None and self.due_s is not None and abs(stamp_s - self.due_s) < _ROUNDING_S:
                    self.position_s += stamp_s - self.due_s
                self._begin_frame(packet, stamp_s, length_s)
                self.position_s += length_s
                continue
            try:
                frames = stream.decode(packet)
            except av.FFmpegError:
                # Files that were joined end to end have tags in the middle, which take no time.
                if not bytes(packet).startswith(TAG_MARKS):
                    self._failed_bytes += packet.size
                    self._failed_s += length_s
                continue
            for frame in frames:
                length_s = frame.samples / frame.sample_rate
                hole_s = self._begin_frame(packet, None if frame.pts is None else frame.pts * tick_s, length_s)
                if self.position_s + length_s >= from_s:
                    yield hole_s, frame
                self.position_s += length_s

    def _count_bytes(self, packet: av.Packet) -> None:
        if (place := packet.pos) is not None and place != self._last_place:
            self.first_place = self.first_place or place
            self._last_place = place
            self._passed_over.append(place - self._packet_bytes)
        self._packet_bytes += packet.size

    def _begin_frame(self, packet: av.Packet, stamp_s: float | None, length_s: float) -> float:
        """Moves on past any hole before a frame, and gives the hole's length."""
        stamp_s = self.due_s if stamp_s is None else stamp_s
        hole_s = 0.0
        if stamp_s is not None:
            if self.due_s is not None and (self._failed_bytes or stamp_s - self.due_s > JITTER_S):
                hole_s = self._hole_s(packet, late_s=stamp_s - self.due_s)
                self.position_s += hole_s
            if self._origin_s is None:
                self._origin_s = stamp_s
            if abs(stamp_s - self._origin_s - self.position_s) > JITTER_S:
                self.is_regular = False
            self.due_s = stamp_s + length_s
        self._failed_bytes, self._failed_s = 0, 0.0
        if packet.size:
            self._last_good = packet
        return hole_s

    def _hole_s(self, packet: av.Packet, late_s: float) -> float:
        byte_s = (self.position_s - self._filled_s) / max(self._packet_bytes - self._failed_bytes - packet.size, 1)
        passed_over = self._passed_over[-1] - self._passed_over[0] if self._passed_over else 0
        lost_s = max(passed_over - FRAMING_BYTES, 0) * byte_s
        least_s = 0.0 if self._format.unframed else min(late_s / _BITRATE_SWING, _SURE_LOSS_S)
        if not self._failed_bytes and lost_s <= least_s:
            return 0.0
        self.is_damaged = True
        if self._format.bare and self._last_good:
            hole_s = max(late_s, _bytes_between(self._path, self._last_good, packet) * byte_s)
        else:
            lost_s += max(self._failed_s, self._failed_bytes * byte_s)
            hole_s = max(late_s, 0.0) if late_s <= _BITRATE_SWING * lost_s + LIKELY_HOLE_S else lost_s
        if self._filled_s + hole_s > MAX_FILL_S:
            return 0.0
        self._filled_s += hole_s
        return hole_s


def find_bytes(path: Path, wanted: bytes, start: int) -> int:
    """Where `wanted` is next, if that is near `start`, or -1."""
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return data.find(wanted, start, start + _SEARCH_BYTES)
    except (OSError, ValueError):
        return -1


def _bytes_between(path: Path, before: av.Packet, after: av.Packet) -> int:
    """The packets are looked up, because FFmpeg's positions leave out junk that it has skipped."""
    end = find_bytes(path, bytes(before), before.pos or 0) + before.size
    return max(find_bytes(path, bytes(after), end) - end, 0) if end >= before.size else 0
