"""Decoding past damage, so that what follows it keeps its time."""

import mmap
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import av

from macroviz.audio.pcm import Gatherer
from macroviz.audio.ring import Block

JITTER_S = 0.1  # Timestamps of sound files stray by less.
MAX_FILL_S = 600.0  # Of silence in all, so that corrupt timestamps cannot make a small file endless.
_TAG_MARKS = (b"ID3", b"TAG", b"APETAGEX")
_SEARCH_BYTES = 1 << 22

# A frame, with None unless packets failed just before it: then the seconds that they took, as far as is known.
Salvaged = tuple[av.AudioFrame, float | None]


def salvaged_frames(packets: Iterable[av.Packet], untimed_file: Path | None) -> Iterator[Salvaged]:
    """All that decodes. In an `untimed_file`, MP3 or AAC, only the bytes lost tell how much time was."""
    failed = False
    previous, good_bytes, good_s = None, 0, 0.0
    for packet in packets:
        try:
            frames = packet.decode()
        except av.FFmpegError:
            # Files that were joined end to end have tags in the middle, which take no time.
            failed = failed or not bytes(packet).startswith(_TAG_MARKS)
            continue
        for frame in frames:
            lost_s = 0.0 if failed else None
            if failed and untimed_file and previous:
                lost_s = _bytes_between(untimed_file, previous, packet) * good_s / good_bytes
            failed = False
            good_s += frame.samples / frame.sample_rate
            yield frame, lost_s
        if packet.size:
            previous, good_bytes = packet, good_bytes + packet.size


def in_time(frames: Iterable[Salvaged], gatherer: Gatherer, note: Callable[[str], None]) -> Iterator[Block]:
    """Blocks with silence in each hole."""
    due_s, filled_s = None, 0.0
    for frame, lost_s in frames:
        if (time_s := frame.time) is None:
            time_s = due_s
        late_s = 0.0 if time_s is None or due_s is None else time_s - due_s
        if lost_s is not None or late_s > JITTER_S:
            note("damaged: what could not be read counts as silence")
            hole_s = max(late_s, lost_s or 0.0)
            if filled_s + hole_s <= MAX_FILL_S:
                filled_s += hole_s
                yield from gatherer.silence(hole_s)
        if time_s is not None:
            due_s = time_s + frame.samples / frame.sample_rate
        yield from gatherer.add(frame)
    yield from gatherer.flush()
    if gatherer.was_mended:
        note("damaged: samples that were not sound were silenced")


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
