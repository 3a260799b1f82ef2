"""Open Sound Control messages over UDP, for lighting and VJ programs. docs/outputs.md lists the addresses."""

import socket
from collections.abc import Iterator
from urllib.parse import urlsplit

from pythonosc.osc_message_builder import build_msg

from macroviz.errors import OutputError
from macroviz.model.legend import Legend
from macroviz.tracking.events import Event
from macroviz.tracking.readings import Reading, Readings

Message = tuple[str, list[float | str]]


class OscSender:
    """Sends to `HOST:PORT`, which is looked up once. Sending never waits, and nobody needs to be listening."""

    def __init__(self, target: str, legend: Legend) -> None:
        if len(legend.axes) != 3:
            raise OutputError(f"OSC needs a model with three axes, and this one has {len(legend.axes)}")
        self.target = target.strip()
        self.trouble = ""  # Why the last messages were not sent.
        family, self._address = _resolve(target)
        self._socket = socket.socket(family, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)

    def send(self, readings: Readings) -> None:
        messages = [message for row in readings for message in _reading_messages(row, readings.legend)]
        messages += [message for event in readings.events for message in _event_messages(event)]
        try:
            for address, values in messages:
                self._socket.sendto(build_msg(f"/macroviz/{address}", values).dgram, self._address)
        except OSError as error:
            if self._socket.fileno() < 0:
                return  # Closed from another thread.
            # A network that is down for a moment costs a few messages, which the next reading replaces.
            self.trouble = f"OSC cannot be sent to {self.target}: {error.strerror}. Tracking goes on."
        else:
            self.trouble = "" if messages else self.trouble

    def close(self) -> None:
        self._socket.close()

    def __enter__(self) -> "OscSender":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _resolve(target: str) -> tuple[socket.AddressFamily, tuple]:
    try:
        parts = urlsplit(f"//{target.strip()}")
        if not parts.hostname or not parts.port:
            raise ValueError(target)
        found = socket.getaddrinfo(parts.hostname, parts.port, type=socket.SOCK_DGRAM)
    except ValueError as error:
        raise OutputError(f"{target}: OSC needs HOST:PORT, such as 127.0.0.1:9000") from error
    except OSError as error:
        raise OutputError(f"{target}: the OSC host cannot be found: {error.strerror}") from error
    # IPv4 first: "localhost" may also be ::1, where few lighting programs listen.
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, address


def _reading_messages(row: Reading, legend: Legend) -> Iterator[Message]:
    weights = [row[axis] or 0.0 for axis in legend.axes]
    yield "state", [row.state]
    yield "level", [row.level_db]
    yield "weights", weights
    for number, weight in enumerate(weights, 1):
        yield f"axis/{number}", [weight]
    yield "color", [byte / 255 for byte in bytes.fromhex((row.color or "#000000")[1:])]
    yield "genre", [row.genre or ""]
    yield "confidence", [row.confidence or 0.0]
    yield "bpm", [row.bpm or 0.0]


def _event_messages(event: Event) -> Iterator[Message]:
    if event.type == "transition":
        yield "transition", [event.before or "", event.after or ""]
    elif event.type == "character":
        yield "character", [event.text or ""]
    elif event.type == "status" and event.status == "lost":
        yield "state", ["lost"]
