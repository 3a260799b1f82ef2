"""Play logs from journals and audio files, with the edits that the user made to their tracks."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from macroviz.errors import OutputError
from macroviz.outputs.journal import SUFFIX
from macroviz.outputs.recording import Recording
from macroviz.outputs.reports.logs import Log, log_of, station_logs
from macroviz.outputs.reports.titles import split_title
from macroviz.session.journals import file_stem
from macroviz.session.station_journals import journals_of, station_id
from macroviz.session.store import file_key, has_rows, live_key
from macroviz.session.track_edits import load_corrections
from macroviz.tracking.corrections import Corrections

if TYPE_CHECKING:
    from macroviz.model.scorer import Model

Tell = Callable[[str], object]


def journal_logs(journals: Iterable[Path], tell: Tell, since: float = -math.inf, until: float = math.inf) -> list[Log]:
    """As `station_logs`."""
    has_edits = _has_edits(tell)

    def corrections_of(source: str, started_at: float) -> Corrections:
        return load_corrections(live_key(source, started_at) if has_edits else "")

    return station_logs(journals, tell, since, until, corrections_of)


def log_of_station(url: str, name: str, folder: Path, tell: Tell, since: float, until: float) -> Log | None:
    """Between two Unix times. Journals that lie in `folder` itself have no station id, and are known by `name`."""
    loose = folder.glob(f"* {file_stem(name)}*{SUFFIX}")
    logs = journal_logs([*journals_of(url, folder), *loose], tell, since, until)
    own = [log for log in logs if log.station_id == station_id(url)]
    return next(iter(own or [log for log in logs if log.name == name]), None)


def tracklist(path: Path, model: "Model", tempo_range: tuple[float, float] | None, tell: Tell) -> Log:
    """Of an audio file. A CUE sheet beside it gives the tracks and their titles. Its tags name it if it is one song."""
    from macroviz.api import analyze  # A report on journals needs neither the engine nor the decoders.
    from macroviz.audio.files.decode import AudioFile
    from macroviz.audio.pcm import song_title

    readings = analyze(path, model=model, tempo_range=tempo_range)
    corrections = load_corrections(file_key(path) if _has_edits(tell) else "", path)
    log = log_of(Recording(readings, path.name, corrections=corrections))
    songs = [play for play in log.plays if play.kind == "song"]
    if len(songs) != 1 or songs[0].title:
        return log
    with AudioFile(path) as file:
        artist, title = split_title(song_title(file.tags))
    return replace(log, plays=[replace(p, artist=artist, title=title) if p in songs else p for p in log.plays])


def _has_edits(tell: Tell) -> bool:
    try:
        return has_rows("track_edits")
    except OutputError as error:
        tell(f"Edited tracks are left out. {error}")
        return False
