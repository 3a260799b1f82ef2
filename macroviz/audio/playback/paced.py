"""Feeds that are decoded ahead and then sound at their own pace: files and radio."""

import threading
import time
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from macroviz.audio.feed import Feed
from macroviz.audio.files.decode import AudioFile
from macroviz.audio.pcm import song_title
from macroviz.audio.playback.speaker import Speaker, Volume
from macroviz.audio.ring import Block
from macroviz.audio.sources import Source
from macroviz.text import one_line

_LAST_SOUND_S = 2.5  # After a station fails, what was buffered plays on for this long at most.
_LONGEST_WAIT_S = 0.1
_OPENING_WAIT_S = 0.02


class PlayedFeed(Feed):
    """Its present is what the speaker is playing, so readings follow what is heard. Silent with no `volume`."""

    opening_s = 30.0
    patience_s = 5.0

    def __init__(self, source: Source, volume: Volume | None) -> None:
        super().__init__(source)
        self._volume = volume
        self._speaker: Speaker | None = None
        self._speaker_lock = threading.Lock()  # No change of volume, and no closing, is lost while it is made.
        self._speaker_notice = ""
        self._stopped_at = float("inf")

    @property
    def present(self) -> int:
        return self._speaker.heard if self._speaker else 0

    @property
    def over(self) -> bool:
        if not self._speaker:
            return self.error is not None
        if self.error and self.live and time.monotonic() > self._stopped_at + _LAST_SOUND_S:
            return True
        return self._speaker.finished

    def wait(self, frame: int) -> None:
        due_s = (frame - self.present) / self.sample_rate if self._speaker else _OPENING_WAIT_S
        self._closed.wait(min(max(due_s, 0) + 0.002, _LONGEST_WAIT_S))
        if self._speaker and (notice := self._speaker.notice) != self._speaker_notice:
            self._speaker_notice = notice
            if self._volume:
                self.notices.append(notice or "The sound output is back")

    def set_volume(self, volume: Volume | None) -> None:
        with self._speaker_lock:
            self._volume = volume
            if self._speaker:
                self._speaker.set_volume(volume)

    def close(self) -> None:
        with self._speaker_lock:
            super().close()
            if self._speaker:
                self._speaker.close()

    def discard(self) -> None:
        super().discard()
        self._speaker = None

    def _run(self) -> None:
        super()._run()
        self._stopped_at = time.monotonic()
        if self._speaker:
            self._speaker.end()

    def _play(self, blocks: Iterable[Block], sample_rate: int, *, ahead_s: float, cushion_s: float = 0.0) -> None:
        for block in blocks:
            with self._speaker_lock:
                if self._closed.is_set():
                    return
                if not self._speaker:
                    speaker = Speaker(sample_rate, block.shape[1], self._volume, ahead_s=ahead_s, cushion_s=cushion_s)
                    self.sample_rate, self.ring, self._speaker = sample_rate, speaker.ring, speaker
            self._speaker.write(block)

    def _announce(self, title: str) -> None:
        """`title` begins with the next block."""
        self.titles.append((self.ring.written if self.ring else 0, title))


class FileFeed(PlayedFeed):
    patience_s = 30.0  # A disk may have to spin up.

    def __init__(self, path: Path, volume: Volume | None) -> None:
        super().__init__(path, volume)
        self._path = path
        self.live = False

    def _fill(self) -> None:
        with AudioFile(self._path) as file:
            self._announce(song_title(file.tags) or one_line(self._path.stem))
            self._play(self._blocks(file), file.sample_rate, ahead_s=4.0)

    def _blocks(self, file: AudioFile) -> Iterable[Block]:
        told = 0
        for block in chain(file.blocks(), [None]):
            self.notices.extend(f"{self.name}: {notice}" for notice in file.notices[told:])
            told = len(file.notices)
            if block is not None:
                yield block
