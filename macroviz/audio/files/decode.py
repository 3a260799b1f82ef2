"""Reading audio files, whole or damaged."""

import stat
from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Self

import av
from av.container import InputContainer

from macroviz.audio.files.bulk import read_while_clean
from macroviz.audio.files.folders import find_audio  # noqa: F401
from macroviz.audio.files.formats import AUDIO_SUFFIXES  # noqa: F401
from macroviz.audio.files.salvage import MAX_FILL_S, find_bytes, in_time, salvaged_frames
from macroviz.audio.pcm import (
    FULL_BAND_RATE,
    NARROW_BAND,
    Gatherer,
    audio_stream,
    open_container,
    read_tags,
)
from macroviz.audio.ring import Block
from macroviz.errors import AudioError

_OGG_START = b"OggS\0\2"  # The first page of each link in a chained Ogg stream.

_BLOCK_SAMPLES = 1 << 18  # Over all channels: 3 s of CD audio, and still within the processor's cache.
_PREROLL_S = 0.5  # Decoders need some packets before their output is right.
_MAX_READ_ERRORS = 100
_EXACT_SEEKING = ("aac", "aiff", "flac", "mov", "mp3", "wav")
_UNTIMED = ("aac", "mp3")  # Bare frames: FFmpeg counts them to tell the time, and guesses the duration.


class AudioFile:
    """An open file. `duration_s` is only an estimate, and `notices` grows as `blocks` meets damage."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self.notices: list[str] = []
        self._container = self._open()
        try:
            stream = audio_stream(self._container, str(path))
        except AudioError:
            self.close()
            raise
        self.sample_rate: int = stream.codec_context.sample_rate
        self.channels: int = stream.codec_context.channels
        self.duration_s = self._container.duration / av.time_base if self._container.duration else None
        self._format = self._container.format.name.partition(",")[0]
        self._stream_index = stream.index
        self._declared_s = float((stream.duration or 0) * (stream.time_base or 0))
        if len(self._container.streams) == 1:
            self._declared_s = self._declared_s or self.duration_s or 0.0
        self._raw_tags = dict(stream.metadata), dict(self._container.metadata)
        self._block_frames = min(_BLOCK_SAMPLES // self.channels, 3 * self.sample_rate)
        self._unread = True
        if self.sample_rate < FULL_BAND_RATE:
            self._note(NARROW_BAND.format(self.sample_rate))

    @cached_property
    def tags(self) -> dict[str, str]:
        return read_tags(*self._raw_tags)

    def blocks(self, *, start_s: float = 0.0) -> Generator[Block, None, None]:
        """The sound from `start_s` on, with silence in place of what is damaged. One reading at a time."""
        position = round(start_s * self.sample_rate)
        finished = False
        if position == 0 and self._format in _EXACT_SEEKING:
            position, finished = yield from read_while_clean(
                self.path,
                self._format,
                self._stream_index,
                sample_rate=self.sample_rate,
                channels=self.channels,
                block_frames=self._block_frames,
            )
        if not finished:
            for block in self._read_with_care(position / self.sample_rate):
                position += len(block)
                yield block
        if position == 0:
            raise AudioError(f"{self.path}: has no sound that can be decoded")
        end_s = position / self.sample_rate
        if self._format not in _UNTIMED and end_s < self._declared_s - 1:
            self._note(f"cut short: only {end_s:.0f} of its {self._declared_s:.0f} s could be read")

    def close(self) -> None:
        self._container.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _note(self, text: str) -> None:
        if text not in self.notices:
            self.notices.append(text)

    def _open(self, *, offset: int = 0) -> InputContainer:
        try:
            status = self.path.stat()
            if not stat.S_ISREG(status.st_mode):
                raise AudioError(f"{self.path}: is {'a folder, ' if self.path.is_dir() else ''}not a file")
            if not status.st_size:
                raise AudioError(f"{self.path}: is empty")
            # An absolute path, or FFmpeg takes what precedes a colon for a protocol.
            options = {"protocol_whitelist": "file", "skip_initial_bytes": str(offset)}
            return open_container(str(self.path.absolute()), options=options)
        except (FileNotFoundError, UnicodeEncodeError) as error:
            raise AudioError(f"{self.path}: no such file") from error
        except PermissionError as error:
            raise AudioError(f"{self.path}: cannot be read: {error.strerror}") from error
        except av.FFmpegError as error:
            raise AudioError(f"{self.path}: is not audio, or is too damaged to open") from error
        except OSError as error:
            raise AudioError(f"{self.path}: cannot be read: {error.strerror}") from error

    def _read_with_care(self, start_s: float) -> Iterator[Block]:
        """Packet by packet, keeping each frame at its time."""
        sought = self._seek(start_s - _PREROLL_S)
        frames = salvaged_frames(self._packets(), self.path if self._format in _UNTIMED else None)
        if (first := next(frames, None)) is None:
            return
        begins_s = (first[0].time or 0) - self._origin_s if sought else 0.0
        skip = round((start_s - begins_s) * self.sample_rate)
        gatherer = Gatherer(self.sample_rate, self.channels, block_s=self._block_frames / self.sample_rate)
        yield from gatherer.silence(min(begins_s - start_s, MAX_FILL_S))
        for block in in_time(chain([first], frames), gatherer, self._note):
            if len(block) > skip:
                yield block[max(skip, 0) :]
            skip -= len(block)

    @cached_property
    def _origin_s(self) -> float:
        """The timestamp of the first sample, which is not always the start that the file declares."""
        with self._open() as container:
            first = next(salvaged_frames(container.demux(container.streams[self._stream_index]), None), None)
        return (first[0].time or 0.0) if first else 0.0

    def _seek(self, time_s: float) -> bool:
        """Go to `time_s` or earlier. False if that is the very beginning."""
        unread, self._unread = self._unread, False
        if time_s > 0:
            stream = self._container.streams[self._stream_index]
            with suppress(av.FFmpegError, OverflowError):
                self._container.seek(int((self._origin_s + time_s) / (stream.time_base or 1)), stream=stream)
                return True
        if not unread:
            self.close()
            self._container = self._open()
        return False

    def _packets(self) -> Iterator[av.Packet]:
        errors = offset = 0
        stream = self._container.streams[self._stream_index]
        while errors < _MAX_READ_ERRORS:
            try:
                for packet in self._container.demux(stream):
                    errors, offset = 0, packet.pos or offset
                    yield packet
                return
            except av.error.PatchWelcomeError:  # FFmpeg cannot follow a chained Ogg to another rate or codec.
                if (offset := find_bytes(self.path, _OGG_START, offset + 1)) < 0:
                    break
                self.close()
                self._container = self._open(offset=offset)
                stream = audio_stream(self._container, str(self.path))
            except av.FFmpegError:
                errors += 1
        self._note("damaged: its end could not be read")
