"""A file's bytes as FFmpeg is given them."""

import os
from pathlib import Path
from typing import BinaryIO

# A run of bytes in which FFmpeg finds no frame is held in memory twice over, so this much of it is enough.
MAX_FILLER_BYTES = 16 << 20
_PROBE_BYTES = 4096


def is_filler(data: bytes) -> bool:
    """Zeros, text or one byte over and over, as in an unfinished download. Compressed sound is never like that."""
    return bool(data) and (data.isascii() or data.count(data[:1]) == len(data))


def has_long_filler(path: Path) -> bool:
    """True for every file that has MAX_FILLER_BYTES of it in a row, and for few others."""
    with path.open("rb", buffering=0) as file:
        return any(map(is_filler, probes(file, MAX_FILLER_BYTES // 2, step=MAX_FILLER_BYTES // 2)))


def probes(file: BinaryIO, start: int, *, step: int) -> list[bytes]:
    """A few kilobytes from every `step` bytes, from `start` to the end."""
    found = []
    for position in range(start, file.seek(0, os.SEEK_END), step):
        file.seek(position)
        found.append(file.read(_PROBE_BYTES))
    return found


class FileView:
    """The file from `start` on, with `patches` (bytes by position in the view) laid over it. Nothing is written.

    While `skips_filler`, a run of filler is cut short at MAX_FILLER_BYTES.
    """

    def __init__(self, path: Path, start: int, patches: dict[int, bytes]) -> None:
        self.name = f"audio{path.suffix if path.suffix.isascii() else ''}"  # FFmpeg's hint where the bytes are unclear.
        self.skips_filler = True
        self._file = path.open("rb", buffering=0)
        self._file.seek(start)
        self._start = start
        self._patches = patches
        self._filler_bytes = 0

    def read(self, size: int) -> bytes:
        position = self.tell()
        data = self._file.read(size)
        if self.skips_filler:
            self._filler_bytes = self._filler_bytes + len(data) if is_filler(data) else 0
            while self._filler_bytes > MAX_FILLER_BYTES and is_filler(data):
                data = self._file.read(size)
        for patch_position, patch in self._patches.items():
            if -len(patch) < (at := patch_position - position) < len(data):
                overlap = patch[max(-at, 0) : len(data) - at]
                data = data[: max(at, 0)] + overlap + data[max(at, 0) + len(overlap) :]
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._filler_bytes = 0
        try:
            return self._file.seek(offset + self._start * (whence == os.SEEK_SET), whence) - self._start
        except OSError:  # A damaged header points outside the file, which FFmpeg can deal with.
            return -1

    def tell(self) -> int:
        return self._file.tell() - self._start

    def close(self) -> None:
        self._file.close()
