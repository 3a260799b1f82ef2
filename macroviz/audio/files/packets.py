"""Opening a file with FFmpeg, and getting every packet out of it."""

import stat
from collections.abc import Iterator
from pathlib import Path

import av

from macroviz.audio.files.formats import FORMATS
from macroviz.audio.files.headers import past_stray_tags, read_header
from macroviz.audio.files.salvage import find_bytes
from macroviz.audio.files.view import FileView
from macroviz.audio.pcm import audio_stream, open_container
from macroviz.errors import AudioError
from macroviz.redaction import redacted

_OGG_START = b"OggS\0\2"  # The first page of each link in a chained Ogg stream.
_MAX_READ_ERRORS = 100
_BUFFER_BYTES = 1 << 16


class Demuxer:
    """An open file with sound in it. Where files were joined end to end, `packets` moves on from one to the next."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._name = redacted(str(path))  # An address may have been taken for a path.
        self.gave_up = False  # Whether `packets` ended before the file did.
        self._open(0)

    def packets(self) -> Iterator[av.Packet]:
        """Those of the sound, and of any picture, whose bytes show that nothing between the sound's was lost."""
        errors = place = 0
        while errors < _MAX_READ_ERRORS:
            try:
                for packet in self.container.demux(self.stream, *self.container.streams.video):
                    errors, place = 0, packet.pos or place
                    yield packet
                if self.header.next_file is None:
                    return
                start = self.start + self.header.next_file
            except av.error.PatchWelcomeError:  # FFmpeg cannot follow a chained Ogg to another rate or codec.
                if (start := find_bytes(self.path, _OGG_START, self.start + place + 1)) < 0:
                    break
            except (av.FFmpegError, OSError):
                errors += 1
                continue
            except IndexError:  # PyAV's last step, if a stream has appeared since the file was opened.
                return
            self.close()
            try:
                self._open(start)
            except AudioError:
                break
            place = 0
        self.gave_up = True

    def close(self) -> None:
        self.container.close()
        self._view.close()

    def _open(self, start: int) -> None:
        try:
            self._open_container(start)
        except av.FFmpegError as error:
            raise AudioError(f"{self._name}: is not audio, or is too damaged to open") from error
        except (FileNotFoundError, ValueError) as error:  # The second for a name that no file can have.
            raise AudioError(f"{self._name}: no such file") from error
        except OSError as error:
            raise AudioError(f"{self._name}: cannot be read: {error.strerror}") from error
        try:
            self.stream = audio_stream(self.container, self._name)
        except AudioError:
            self.close()
            raise
        self.format_name = self.container.format.name.partition(",")[0]
        self.format = FORMATS[self.format_name]
        self._view.skips_filler = self.format.unframed

    def _open_container(self, start: int) -> None:
        status = self.path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise AudioError(f"{self._name}: is {'a folder, ' if self.path.is_dir() else ''}not a file")
        if not status.st_size:
            raise AudioError(f"{self._name}: is empty")
        self.size_bytes = status.st_size
        with self.path.open("rb") as file:
            self.start = past_stray_tags(file, start)  # In bytes, of the file that is being read.
            self.header = read_header(file, self.start)
        self._view = FileView(self.path, self.start, self.header.patches)
        try:
            self.container = open_container(
                self._view, options={"protocol_whitelist": "none"}, buffer_size=_BUFFER_BYTES
            )
        except BaseException:
            self._view.close()
            raise
