"""Playing a file with pause and seek."""

import threading
from dataclasses import dataclass
from pathlib import Path

from macroviz.audio.files.decode import AudioFile
from macroviz.audio.meter import Meter, measure
from macroviz.audio.playback.speaker import Speaker, Volume
from macroviz.log import explain

_AHEAD_S = 4.0


@dataclass
class _Run:
    """Playing from one position, until a pause or a seek."""

    start_s: float
    speaker: Speaker | None = None


class FilePlayer:
    """Starts paused at 0 s. No call waits for the disk or the sound device.

    Pass the same `volume` to every player and Listener, and change its `level` and `muted` at any time.
    """

    def __init__(self, path: Path, volume: Volume | None = None) -> None:
        self.path = path
        self.volume = volume or Volume()
        self.duration_s: float | None = None  # An estimate, once the file is open.
        self.error = ""  # Why the file cannot be played.
        self._paused_s = 0.0
        self._run: _Run | None = None
        self._closed = False
        self._changed = threading.Condition()
        threading.Thread(target=self._decode, name="player", daemon=True).start()

    @property
    def position_s(self) -> float:
        """What is being heard now."""
        if (run := self._run) is None:
            return self._paused_s
        return run.start_s + (run.speaker.heard / run.speaker.sample_rate if run.speaker else 0.0)

    @property
    def playing(self) -> bool:
        return self._run is not None and not self.finished

    @property
    def finished(self) -> bool:
        """It has played to the end, or cannot be played."""
        return bool(self.error or ((speaker := self._speaker) and speaker.finished))

    @property
    def notice(self) -> str:
        """Why there is no sound, or ""."""
        return speaker.notice if (speaker := self._speaker) else ""

    @property
    def meter(self) -> Meter:
        speaker = self._speaker
        return measure(speaker.ring, speaker.sample_rate, at=speaker.heard) if speaker and self.playing else Meter()

    def play(self) -> None:
        """From where it is or, once finished, from the beginning."""
        if not self.playing:
            self._move(0.0 if self.finished else self.position_s, playing=True)

    def pause(self) -> None:
        self._move(self.position_s, playing=False)

    def seek(self, seconds: float) -> None:
        self._move(max(seconds, 0.0), playing=self.playing)

    def close(self) -> None:
        self._closed = True
        self.pause()

    @property
    def _speaker(self) -> Speaker | None:
        return run.speaker if (run := self._run) else None

    def _move(self, position_s: float, *, playing: bool) -> None:
        with self._changed:
            if speaker := self._speaker:
                speaker.close()
            self._paused_s, self._run = position_s, _Run(position_s) if playing else None
            self._changed.notify()

    def _decode(self) -> None:
        try:
            with AudioFile(self.path) as file:
                self.duration_s = file.duration_s
                while run := self._next_run(file):
                    self._feed(file, run)
        except Exception as error:
            self.error = explain(error, self.path)
            if speaker := self._speaker:
                speaker.close()

    def _next_run(self, file: AudioFile) -> _Run | None:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or (self._run and not self._run.speaker))
            if self._closed or not self._run:
                return None
            self._run.speaker = Speaker(file.sample_rate, file.channels, self.volume, ahead_s=_AHEAD_S)
            return self._run

    def _feed(self, file: AudioFile, run: _Run) -> None:
        assert run.speaker
        for block in file.blocks(start_s=run.start_s):
            run.speaker.write(block)
            if run is not self._run:
                return
        run.speaker.end()
