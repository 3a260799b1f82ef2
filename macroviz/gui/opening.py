"""The slow steps before a source can be shown. They need no Qt, so they run off its thread or before it starts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path

from macroviz.audio.sources import Source
from macroviz.errors import AudioError, MacrovizError, OutputError
from macroviz.features.grid import WINDOW_S
from macroviz.gui import require_three_axes
from macroviz.model.file import load_model
from macroviz.model.scorer import Model
from macroviz.outputs.journal import is_journal, read_journal
from macroviz.outputs.recording import Recording
from macroviz.session import markers
from macroviz.session.base import Session
from macroviz.session.history import History
from macroviz.session.track_edits import load_corrections
from macroviz.tracking.corrections import Corrections


def open_model(path: Path | None) -> Model:
    model = load_model(path)
    require_three_axes(model.legend, path)
    return model


@dataclass(frozen=True)
class Prepared:
    """`journal` is the session of a journal, which is complete once read. Live sources have no field."""

    stored: markers.Stored | None = None
    journal: Session | None = None
    corrections: Corrections = field(default_factory=Corrections)  # Of an audio file.


def prepare(source: Source) -> Prepared:
    """Raises if the source is a file that cannot be shown."""
    if not isinstance(source, Path):
        import_module("macroviz.session.live")
        return Prepared()
    if is_journal(source):
        recording = _read_journal(source)
        session = Session(recording.source, History.of(recording.readings), recording.started_at)
        stored, corrections = _with_corrections(markers.of_journal(source, recording), None)
        session.history.correct(corrections)
        _go_to_last_music(session)
        return Prepared(stored, session)
    _require_one_window(source)
    import_module("macroviz.session.file")
    stored, corrections = _with_corrections(markers.of_file(source), source)
    return Prepared(stored, corrections=corrections)


def _with_corrections(stored: markers.Stored, audio: Path | None) -> tuple[markers.Stored, Corrections]:
    """A store that cannot be used costs the edits, and not the music."""
    try:
        return stored, load_corrections(stored.key, audio)
    except OutputError as error:
        return replace(stored, trouble=f"Track edits cannot be kept. {error}"), load_corrections("", audio)


def _go_to_last_music(session: Session) -> None:
    """A journal that ends in speech or silence would open with no dot."""
    settled = session.history.settled
    if settled.tracks and settled.sections[-1].state != "music":
        last = settled.tracks[-1]
        session.seek(max(last.end - WINDOW_S, (last.start + last.end) / 2))


def require_something_to_show(sources: Sequence[Source]) -> None:
    """Raises the first one's error if every source is bad. Otherwise the window names the bad ones as it meets them."""
    errors = []
    for source in sources:
        try:
            if isinstance(source, Path):
                (_read_journal if is_journal(source) else _require_one_window)(source)
            return
        except MacrovizError as error:
            errors.append(error)
    if errors:
        raise errors[0]


def _read_journal(path: Path) -> Recording:
    recording = read_journal(path)
    require_three_axes(recording.readings.legend, path)
    return recording


def _require_one_window(path: Path) -> None:
    from macroviz.audio.files.decode import AudioFile

    with AudioFile(path) as file:
        frames = 0
        for block in file.blocks():
            frames += len(block)
            if frames >= WINDOW_S * file.sample_rate:
                return
    raise AudioError(f"{path}: is only {frames / file.sample_rate:.1f} s long, and a reading needs {WINDOW_S:.0f} s")
