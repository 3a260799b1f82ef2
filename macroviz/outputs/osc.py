"""Open Sound Control messages over UDP, for lighting and VJ programs. docs/outputs.md lists the addresses."""

import socket
from collections.abc import Iterator
from itertools import count
from urllib.parse import urlsplit

import numpy as np
from pythonosc.osc_message_builder import build_msg

from macroviz.errors import OutputError
from macroviz.model.legend import Legend, rgb
from macroviz.tracking.columns import COLUMNS, Column
from macroviz.tracking.events import Event
from macroviz.tracking.readings import Readings

Message = tuple[str, list[float | str]]

_SENT = [column for column in COLUMNS if column.osc]


class OscSender:
    """Sends to `HOST:PORT`, which is looked up once. Sending never waits, and nobody needs to be listening."""

    def __init__(self, target: str, legend: Legend) -> None:
        if len(legend.axes) != 3:
            raise OutputError(f"OSC needs a model with three axes, and this one has {len(legend.axes)}")
        self.target = target.strip()
        self.trouble = ""  # Why the last messages were not sent.
        self._beat_numbers = count(1)
        family, self._address = _resolve(target)
        self._socket = socket.socket(family, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)

    def send(self, readings: Readings) -> None:
        events = (message for event in readings.events for message in _event_messages(event))
        self._send([*_reading_messages(readings), *events])

    def send_beat(self) -> None:
        """Any thread may call it."""
        self._send([("beat", [next(self._beat_numbers)])])

    def _send(self, messages: list[Message]) -> None:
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


def _reading_messages(readings: Readings) -> Iterator[Message]:
    for record in readings.records:
        for column in _SENT:
            values = _arguments(column, record, readings.legend)
            yield str(column.osc), values
            if column.name == "weights":  # Also one by one, for programs that map an address to a single fader.
                yield from ((f"axis/{number}", [weight]) for number, weight in enumerate(values, 1))


def _arguments(column: Column, record: np.void, legend: Legend) -> list:
    """Empty numbers are 0 and empty names "". A column without decimals gives integers."""
    if column.name == "color":
        return (rgb(record["weights"]) / 255).tolist()
    if column.names:
        return [(*column.names(legend), "")[record[column.name]]]
    values = [0.0 if value != value else value for value in np.ravel(record[column.name]).tolist()]
    return [round(value, column.digits or None) for value in values]


def _event_messages(event: Event) -> Iterator[Message]:
    if event.type == "transition":
        yield "transition", [event.before or "", event.after or ""]
    elif event.type == "character":
        yield "character", [event.text or ""]
    elif event.type == "status" and event.status == "lost":
        yield "state", ["lost"]
