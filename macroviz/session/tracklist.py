"""The tracklist of an audio file, with the titles that it brings along."""

from dataclasses import replace
from pathlib import Path

from macroviz.api import analyze
from macroviz.audio.files.cue import tracks_of
from macroviz.audio.files.decode import AudioFile
from macroviz.audio.pcm import song_title
from macroviz.model.scorer import Model
from macroviz.outputs.recording import Recording
from macroviz.outputs.reports.logs import Log, log_of
from macroviz.outputs.reports.titles import split_title
from macroviz.tracking.events import Event


def tracklist(path: Path, model: Model, tempo_range: tuple[float, float] | None) -> Log:
    """A CUE sheet beside the file gives the tracks and their titles. The file's tags name it if it is one song."""
    readings = analyze(path, model=model, tempo_range=tempo_range)
    titles = [Event("title", track.start_s, text=track.name) for track in tracks_of(path)]
    log = log_of(Recording(replace(readings, events=(*readings.events, *titles)), path.name))
    if titles or sum(play.kind == "song" for play in log.plays) != 1:
        return log
    with AudioFile(path) as file:
        artist, title = split_title(song_title(file.tags))
    return replace(log, plays=[replace(p, artist=artist, title=title) if p.kind == "song" else p for p in log.plays])
