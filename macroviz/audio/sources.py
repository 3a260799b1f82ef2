"""What can be listened to. These only describe a source, and nothing opens until a Listener starts."""

import re
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from macroviz.redaction import public_url
from macroviz.text import one_line

DEMO = Path(str(files("macroviz.assets") / "demo.opus"))

_MAX_NAME = 300
_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_BARE_ADDRESS = re.compile(r"://|\S:\S*@|^(?:[\w.-]+:\d{2,5}(?:[/?]|$)|[\w.-]+\.[a-zA-Z]{2,}[/?]|(?:\d+\.){3}\d+)")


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
        return one_line(public_url(self.url))[:_MAX_NAME]

    def __repr__(self) -> str:
        return f"Radio({self.name!r})"


Source = Device | SystemAudio | Radio | Path


def is_url(text: str) -> bool:
    return bool(_URL.match(text))


def typed_address(text: str) -> str:
    """The address that a user means, or "" for words to search for.

    It has a scheme, a login, a port or a path. Many stations are named like hosts, so "181.fm" alone is a name.
    """
    text = text.strip()
    return text if is_url(text) else f"http://{text}" if _BARE_ADDRESS.search(text) else ""
