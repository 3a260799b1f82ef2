"""What can be listened to. These only describe a source, and nothing opens until a Listener starts."""

import re
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from macroviz.text import one_line

DEMO = Path(str(files("macroviz.assets") / "demo.opus"))

_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
# To the last @ of the host part or, where what follows a colon is no port, to the last @ of all: people do not
# escape the slashes in their passwords.
_LOGIN = re.compile(r"(?<=://)(?:[^/:\[]*:(?!\d*(?:[/?#]|$)).*|[^/?#]*)@")
_SECRET_FIELD = re.compile(r"(?<=[?&;])([^=&;]*(?:pass|pw|token|key|auth|secret|sig)[^=&;]*=)[^&;]*", re.IGNORECASE)
_BARE_KEY = re.compile(r"(?<=\?)[0-9a-f]{12,}$", re.IGNORECASE)


@dataclass(frozen=True)
class Device:
    """An input by name, or by a part of its name that no other has. `channels` count from 1; none means all."""

    device: str = "default"
    channels: tuple[int, ...] = ()

    @property
    def name(self) -> str:
        name = "Default input" if self.device == "default" else self.device
        return f"{name}, channels {','.join(map(str, self.channels))}" if self.channels else name


@dataclass(frozen=True)
class SystemAudio:
    """Whatever the default output is playing."""

    name = "System audio"


@dataclass(frozen=True, repr=False)
class Radio:
    """A stream or a playlist on the web. `url` may hold a password: show and store `name`."""

    url: str

    @property
    def name(self) -> str:
        return public_url(self.url)

    def __repr__(self) -> str:
        return f"Radio({self.name!r})"


Source = Device | SystemAudio | Radio | Path


def is_url(text: str) -> bool:
    return bool(_URL.match(text))


def public_url(url: str) -> str:
    """Without the user, the password, and the parts of the query that look like keys."""
    return one_line(_BARE_KEY.sub("***", _SECRET_FIELD.sub(r"\1***", _LOGIN.sub("", url))))
