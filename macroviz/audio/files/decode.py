"""Reading audio files, whole or damaged."""

import math
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Self

import av

from macroviz.audio.files.bulk import read_while_clean
from macroviz.audio.files.packets import Demuxer
from macroviz.audio.files.salvage import FRAMING_BYTES, JITTER_S, LIKELY_HOLE_S, MAX_FILL_S, Timeline
from macroviz.audio.files.view import has_long_filler
from macroviz.audio.pcm import CUT_SHORT, FULL_BAND_RATE, LENGTH_SLACK_S, NARROW_BAND, Gatherer, read_tags
from macroviz.audio.ring import Block
from macroviz.errors import AudioError

_DAMAGED = "damaged: what could not be read counts as silence"
_BLOCK_SAMPLES = 1 << 18  # Over all channels: 3 s of CD audio, and still within the processor's cache.
_PREROLL_S = 0.5  # Decoders need some packets before their output is right.
_MAX_SURVEY_BYTES = 512 << 20  # A larger file is a film, and too slow to go through before a seek.


class AudioFile:
    """An open file. `duration_s` is only an estimate, and `notices` grows as `blocks` meets damage."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self.notices: list[str] = []
        self._demuxer = Demuxer(self.path)
        self._unread = True
        container, stream = self._demuxer.container, self._demuxer.stream
        self._header = self._demuxer.header
        self._format = self._demuxer.format
        self.sample_rate: int = stream.codec_context.sample_rate
        self.channels: int = stream.codec_context.channels
        self.duration_s = container.duration / av.time_base if container.duration else None
        self._declared_s = self._declared_length_s()
        self._picture_start_s = min(
            (
                float(video.start_time * (video.time_base or 0))
                for video in container.streams.video
                if video.start_time is not None and not video.disposition & av.stream.Disposition.attached_pic
            ),
            default=None,
        )
        self._raw_tags = dict(stream.metadata), dict(container.metadata)
        self._block_frames = min(_BLOCK_SAMPLES // self.channels, 3 * self.sample_rate)
        if self.sample_rate < FULL_BAND_RATE:
            self._note(NARROW_BAND.format(self.sample_rate))
        if self._header.is_stale:
            self._note("its header gives too short a length; all the sound in it is read")

    @cached_property
    def tags(self) -> dict[str, str]:
        return read_tags(*self._raw_tags)

    def blocks(self, *, start_s: float = 0.0) -> Generator[Block, None, None]:
        """The sound from `start_s` on as float32 (frames, channels), with silence in place of what is damaged.

        One reading at a time.
        """
        yield from self._gatherer().silence(self._lead_s - start_s)
        position = round(max(start_s - self._lead_s, 0) * self.sample_rate)
        first_position = position
        timeline = self._timeline()
        finished, may_seek = False, True
        if position == 0 and self._can_read_in_bulk():
            position, finished = yield from read_while_clean(
                self.path,
                self._demuxer.format_name,
                self._demuxer.stream.index,
                sample_rate=self.sample_rate,
                channels=self.channels,
                block_frames=self._block_frames,
            )
            may_seek = not self._format.restarts  # What stopped it may be a join, past which a seek could land.
        if not finished:
            for block in self._read_with_care(position / self.sample_rate, timeline, may_seek=may_seek):
                position += len(block)
                yield block
        if position == 0:
            raise AudioError(f"{self.path}: has no sound that can be decoded")
        if position > first_position:
            self._note_what_is_missing(position / self.sample_rate, timeline.due_s or 0.0)

    def measure_s(self) -> float:
        """The true duration. It takes a pass through the file, though most of that needs no decoding."""
        counted_s = self._lead_s + self._survey.position_s
        # A header that agrees is the finer of the two, as it leaves out the encoder's padding.
        return self.duration_s if self.duration_s and abs(self.duration_s - counted_s) < JITTER_S else counted_s

    def close(self) -> None:
        self._demuxer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _note(self, text: str) -> None:
        if text not in self.notices:
            self.notices.append(text)

    def _declared_length_s(self) -> float:
        """As written in the file, or 0."""
        stream = self._demuxer.stream
        if self._header.mpeg_frames:
            return self._header.counted_s(self.sample_rate)
        if not self._format.tells_length:
            return 0.0
        is_alone = len(self._demuxer.container.streams) == 1
        return float((stream.duration or 0) * (stream.time_base or 0)) or is_alone * (self.duration_s or 0.0)

    def _note_what_is_missing(self, end_s: float, last_stamp_s: float) -> None:
        """A file whose timestamps reach its declared end is whole, even if they jumped on the way."""
        is_short = max(end_s, last_stamp_s) < self._declared_s - LENGTH_SLACK_S
        whole_s = self._declared_s if is_short else end_s / self._header.share_present
        if whole_s > end_s + LENGTH_SLACK_S:
            self._note(CUT_SHORT.format(end_s, whole_s))
        elif self._header.breaks_off or self._header.share_present < 1:
            self._note(f"cut short: it breaks off after {end_s:.0f} s")

    def _gatherer(self) -> Gatherer:
        return Gatherer(self.sample_rate, self.channels, block_s=self._block_frames / self.sample_rate)

    def _timeline(self) -> Timeline:
        return Timeline(self.path, self._format)

    def _can_read_in_bulk(self) -> bool:
        if not self._format.exact or self._header.patches or self._header.next_file or self._demuxer.start:
            return False
        with suppress(OSError):
            return not (self._format.unframed and has_long_filler(self.path))
        return False

    def _read_with_care(self, start_s: float, timeline: Timeline, *, may_seek: bool) -> Iterator[Block]:
        """Packet by packet, keeping each frame at its time."""
        sought = self._seek(start_s - _PREROLL_S if may_seek else 0.0)
        frames = timeline.frames(self._demuxer.packets(), 0.0 if sought else start_s - _PREROLL_S)
        if first := next(frames, None):
            begins_s = (first[1].time or 0) - self._origin_s if sought else timeline.position_s
            skip = round((start_s - begins_s) * self.sample_rate)
            yield from self._gatherer().silence(min(begins_s - start_s, MAX_FILL_S))
            for block in self._gathered(chain([(0.0, first[1])], frames), timeline):
                if len(block) > max(skip, 0):
                    yield block[max(skip, 0) :]
                skip -= len(block)
        if self._demuxer.gave_up:
            self._note("damaged: its end could not be read")

    def _gathered(self, frames: Iterator[tuple[float, av.AudioFrame]], timeline: Timeline) -> Iterator[Block]:
        gatherer = self._gatherer()
        for hole_s, frame in frames:
            if timeline.is_damaged:
                self._note(_DAMAGED)
            if hole_s:
                yield from gatherer.silence(hole_s)
            yield from gatherer.add(frame)
        yield from gatherer.flush()
        if gatherer.was_mended:
            self._note("damaged: samples that were not sound were silenced")

    @cached_property
    def _opening(self) -> tuple[float, int]:
        """The timestamp of the first sample, which is not always the start that the file declares, and its byte."""
        timeline = self._timeline()
        with closing(Demuxer(self.path)) as demuxer:
            first = next(timeline.frames(demuxer.packets()), None)
        return (first[1].time or 0.0) if first else 0.0, timeline.first_place

    @property
    def _origin_s(self) -> float:
        return self._opening[0]

    @cached_property
    def _lead_s(self) -> float:
        """The silence before the first sample: a video runs before its sound begins, or the beginning was destroyed."""
        if self._picture_start_s is not None:
            lead_s = self._origin_s - self._picture_start_s
            return lead_s if JITTER_S < lead_s <= MAX_FILL_S else 0.0
        header = self._header
        is_found_late = header.sound_at and self._opening[1] > header.sound_at + FRAMING_BYTES
        if is_found_late or (header.starts_at_zero and self._origin_s > JITTER_S):
            self._note(_DAMAGED)
            return self._origin_s if 0 < self._origin_s <= LIKELY_HOLE_S else 0.0
        return 0.0

    @cached_property
    def _survey(self) -> Timeline:
        timeline = self._timeline()
        with closing(Demuxer(self.path)) as demuxer:
            next(timeline.frames(demuxer.packets(), from_s=math.inf), None)
        return timeline

    def _seek(self, time_s: float) -> bool:
        """Go to `time_s` or earlier by the timestamps. False if they cannot be used, and this is the very beginning."""
        unread, self._unread = self._unread, False
        may_jump = self._format.broadcast and self._demuxer.size_bytes <= _MAX_SURVEY_BYTES
        if time_s > 0 and not self._header.next_file and (not may_jump or self._survey.is_regular):
            stream = self._demuxer.stream
            with suppress(av.FFmpegError, OverflowError):
                self._demuxer.container.seek(int((self._origin_s + time_s) / (stream.time_base or 1)), stream=stream)
                return True
            unread = False
        if not unread:
            self.close()
            self._demuxer = Demuxer(self.path)
        return False
