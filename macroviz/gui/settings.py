"""What the window remembers between runs."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from platformdirs import user_config_path
from PySide6.QtCore import QLockFile

from macroviz.errors import OutputError
from macroviz.files import replacing
from macroviz.session.journals import unused_path

FORMAT = 1
_RECENT = 10
_LOCK_MS = 2000


@dataclass
class Settings:
    geometry: dict[str, str] = field(default_factory=dict)  # Qt's own, in hexadecimal, for each view.
    recent_files: list[str] = field(default_factory=list)
    stations: dict[str, str] = field(default_factory=dict)  # Names by address, latest first. Never a password.
    volume: int = 100
    muted: bool = False
    trail_s: int = 20
    zoomed: bool = False
    appearance: str = "system"  # Or "light" or "dark".
    camelot: bool = True  # Whether keys are written "8A" rather than "A minor".
    hidden_lanes: list[str] = field(default_factory=list)
    stretch_colors: bool = False  # On the stage.
    osc_offset_ms: int = 0  # How much earlier than it is heard the beat is sent.
    journalling: bool = True
    model: str = ""  # The shipped one when empty.
    tempo_range: list[int] = field(default_factory=list)
    osc_target: str = "127.0.0.1:9000"  # Only offered: sending is off at every start.
    alert_after_s: int = 30  # Of dead air or an outage on a followed station.
    keep_days: int = 0  # For the journals of followed stations. 0 keeps them all.

    def __post_init__(self) -> None:
        self._last_saved = asdict(self)

    @classmethod
    def load(cls, tell: Callable[[str], object] = lambda line: None) -> "Settings":
        """The default stands in for whatever is missing or of the wrong kind. `tell` hears of a damaged file."""
        try:
            return cls(**_usable(_read(tell), tell))
        except OutputError as error:
            tell(str(error))
            return cls()

    def save(self) -> None:
        """Writes what has changed here over what the file holds now, and takes in another window's lists."""
        ours, before = asdict(self), self._last_saved
        if json.dumps(ours) == json.dumps(before):  # The order of the stations counts too.
            return
        with suppress(OSError):
            _path().parent.mkdir(parents=True, exist_ok=True)
        lock = QLockFile(f"{_path()}.lock")
        lock.tryLock(_LOCK_MS)  # Failing that, saving is still better than not.
        try:
            saved = _read(lambda line: None)
            theirs = asdict(Settings(**_usable(saved, lambda line: None)))
            changed = {name: value for name, value in ours.items() if value != before[name]}
            files = (dict.fromkeys(values["recent_files"]) for values in (ours, before, theirs))
            self.recent_files = changed["recent_files"] = list(_merged(*files))
            self.stations = changed["stations"] = _merged(ours["stations"], before["stations"], theirs["stations"])
            _write({"format": FORMAT} | theirs | saved | changed)
        finally:
            lock.unlock()
        self._last_saved = asdict(self)

    def remember_file(self, path: Path) -> None:
        self.recent_files = list(dict.fromkeys([str(path.absolute()), *self.recent_files]))[:_RECENT]

    def remember_station(self, public_url: str, name: str) -> None:
        others = [(url, known) for url, known in self.stations.items() if url != public_url]
        self.stations = dict([(public_url, name), *others][:_RECENT])


def _path() -> Path:
    return user_config_path("macroviz", appauthor=False) / "settings.json"


def _read(tell: Callable[[str], object]) -> dict[str, Any]:
    """A file that is not valid JSON is mended, and a copy kept. One that cannot be used raises, and so stays."""
    path = _path()
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise OutputError(f"{path}: cannot be read, so settings are not kept: {error.strerror}") from error
    try:
        saved = json.loads(data)
    except ValueError:
        saved = None
    if not isinstance(saved, dict):
        saved = _mend(data, tell)
    if (_whole_number(saved.get("format")) or FORMAT) > FORMAT:
        raise OutputError(f"{path}: written in a newer format, so settings are not kept; update macroviz")
    return saved


def _mend(data: bytes, tell: Callable[[str], object]) -> dict[str, Any]:
    import json_repair

    from macroviz.audio.text import as_text

    found = json_repair.loads(as_text(data))
    saved = {"format": FORMAT} | (found if isinstance(found, dict) else {})
    copy = unused_path(_path().parent, "settings, damaged", ".json")
    with replacing(copy) as file:
        file.write(data)
    _write(saved)
    tell(f"{_path()} was not valid JSON. What could be read is in use, and the original is kept as “{copy.name}”.")
    return saved


def _write(values: dict[str, Any]) -> None:
    with replacing(_path(), durable=True) as file:
        file.write(json.dumps(values, indent=2).encode())


def _usable(saved: dict[str, Any], tell: Callable[[str], object]) -> dict[str, Any]:
    """The settings that are of the right kind. One wrong item does not cost its whole list."""
    usable: dict[str, Any] = {}
    for name, default in asdict(Settings()).items():
        value = saved.get(name, default)
        if type(default) is int:
            value = _whole_number(value)
        if type(value) is not type(default):
            tell(f"{_path()}: “{name}” is not of the right kind, so its default is in use")
        elif isinstance(value, dict):
            usable[name] = {key: item if isinstance(item, str) and item else key for key, item in value.items()}
        elif name == "tempo_range":
            usable[name] = list(filter(None, map(_whole_number, value)))
        elif isinstance(value, list):
            usable[name] = [item for item in value if isinstance(item, str)]
        else:
            usable[name] = value
    return usable


def _whole_number(value: Any) -> int | None:
    """People also write 40 as 40.0 or "40"."""
    try:
        return round(float(value))
    except (TypeError, ValueError, OverflowError):
        return None


def _merged(ours: dict[str, Any], before: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
    """A list of recent things that two windows changed from `before`: what either added is in, or forgot is out."""
    if list(ours.items()) == list(before.items()):
        return theirs
    new_there = {key: value for key, value in theirs.items() if key not in before}
    latest = next(iter(ours), None)
    kept = {key: value for key, value in ours.items() if key in theirs or key not in before or key == latest}
    new_here = {key: value for key, value in kept.items() if key not in before or key == latest}
    return dict(list((new_here | new_there | kept).items())[:_RECENT])
