"""What the window remembers between runs."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from platformdirs import user_config_path

from macroviz.files import replacing

FORMAT = 1
_RECENT = 10


@dataclass
class Settings:
    geometry: dict[str, str] = field(default_factory=dict)  # Qt's own, in hexadecimal, for each view.
    recent_files: list[str] = field(default_factory=list)
    stations: dict[str, str] = field(default_factory=dict)  # Names by address, latest first. Never a password.
    volume: int = 100
    muted: bool = False
    trail_s: int = 20
    zoomed: bool = False
    journalling: bool = True
    model: str = ""  # The shipped one when empty.
    tempo_range: list[int] = field(default_factory=list)
    osc_target: str = "127.0.0.1:9000"  # Only offered: sending is off at every start.

    @classmethod
    def load(cls) -> "Settings":
        """The default stands in for whatever is missing or of the wrong kind."""
        settings = cls()
        with suppress(OSError, ValueError, KeyError, TypeError):
            saved = json.loads(_path().read_bytes())
            for name, default in asdict(settings).items() if saved["format"] == FORMAT else ():
                if _fits(saved.get(name), default, int if name == "tempo_range" else str):
                    setattr(settings, name, saved[name])
        return settings

    def save(self) -> None:
        with replacing(_path()) as file:
            file.write(json.dumps({"format": FORMAT, **asdict(self)}, indent=2).encode())

    def remember_file(self, path: Path) -> None:
        self.recent_files = list(dict.fromkeys([str(path.absolute()), *self.recent_files]))[:_RECENT]

    def remember_station(self, public_url: str, name: str) -> None:
        others = [(url, known) for url, known in self.stations.items() if url != public_url]
        self.stations = dict([(public_url, name), *others][:_RECENT])


def _path() -> Path:
    return user_config_path("macroviz", appauthor=False) / "settings.json"


def _fits(value: Any, default: Any, item_type: type) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return type(value) is type(default) and all(type(item) is item_type for item in items)
