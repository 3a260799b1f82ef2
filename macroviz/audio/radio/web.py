"""Fetching over http and https, and nothing else, in a way that another thread can cut short."""

import http.client
import socket
import ssl
import string
import threading
import time
import urllib.error
import urllib.request
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any
from urllib.parse import quote, unquote, urljoin, urlsplit
from weakref import WeakSet

import certifi

from macroviz import __version__
from macroviz.audio.text import as_title
from macroviz.errors import AudioError

MAX_REDIRECTS = 8
TIMEOUT_S = 6.0
_CHUNK_BYTES = 1 << 16
_REDIRECTS = (301, 302, 303, 307, 308)
_MEANINGS = {
    401: "it needs a login: write user:password@ before the name of the server",
    403: "it refuses this listener",
    404: "there is no such stream; the station may be off the air",
}


class WebError(AudioError):
    """Its message is only the cause. It never quotes an address, which may hold a password."""


class Response(http.client.HTTPResponse):
    """`url` is where it came from, after redirects."""

    size: int | None = None  # Of the body, in bytes, if it is declared.
    waited_s = 0.0  # For the body, so far.

    def begin(self) -> None:
        super().begin()
        self.size = self.length

    def chunks(self) -> Iterator[bytes]:
        """The body, as it arrives."""
        with _explained():
            while True:
                began = time.monotonic()
                if not (chunk := self.read1(_CHUNK_BYTES)):
                    break
                self.waited_s += time.monotonic() - began
                yield chunk
        if self.length:
            raise WebError("the connection was dropped")

    def text_header(self, name: str) -> str:
        return as_title(self.headers.get(name, "").encode("latin-1"))

    def _read_status(self) -> tuple[str, int, str]:
        """Old Shoutcast servers answer `ICY 200 OK`, which http.client refuses here and has no public hook for."""
        if self.fp.peek(3)[:3] == b"ICY":
            return "HTTP/1.0", int(self.fp.readline(256)[4:7]), ""
        return super()._read_status()  # type: ignore[misc]


class Web(urllib.request.HTTPHandler, urllib.request.HTTPSHandler):
    """The requests of one connection to a station. A password is sent only to the server that it was given for.

    Cookies last as long as the connection, and are never stored.
    """

    def __init__(self, closed: threading.Event) -> None:
        super().__init__()
        self._closed = closed
        self._sockets: WeakSet[socket.socket] = WeakSet()
        self._lock = threading.Lock()
        self._logins: dict[tuple[str, str], str] = {}
        self._opener = urllib.request.OpenerDirector()  # Unlike the usual one, it has no handler for file: or ftp:.
        self._opener.addheaders = [("User-Agent", f"macroviz/{__version__}"), ("Accept", "*/*")]
        self._opener.add_handler(urllib.request.ProxyHandler())
        self._opener.add_handler(urllib.request.HTTPCookieProcessor())
        self._opener.add_handler(self)

    def get(self, url: str, headers: dict[str, str] | None = None) -> Response:
        for _ in range(MAX_REDIRECTS + 1):
            with _explained():
                response: Response = self._opener.open(self._request(url, headers or {}), timeout=TIMEOUT_S)
            if response.status in (200, 206):
                return response
            response.close()
            if response.status not in _REDIRECTS or "Location" not in response.headers:
                meaning = _MEANINGS.get(response.status, "try again later")
                raise WebError(f"the server answered {response.status}: {meaning}")
            url = resolve(response.url, quote(response.headers["Location"], string.punctuation, "latin-1"))
        raise WebError(f"it redirects more than {MAX_REDIRECTS} times")

    def pause(self, seconds: float) -> None:
        if self._closed.wait(seconds):
            raise WebError("stopped")

    def hang_up(self) -> None:
        """Ends a stalled read, which closing the response does not."""
        with self._lock:
            for connection in self._sockets:
                with suppress(OSError):
                    socket.socket.shutdown(connection, socket.SHUT_RDWR)

    def http_open(self, req: urllib.request.Request) -> http.client.HTTPResponse:
        return self._open_with(http.client.HTTPConnection, req)

    def https_open(self, req: urllib.request.Request) -> http.client.HTTPResponse:
        return self._open_with(http.client.HTTPSConnection, req, context=_tls())

    def _open_with(self, kind: type, request: urllib.request.Request, **options: Any) -> http.client.HTTPResponse:
        def respond(connection: socket.socket, *args: Any, **keywords: Any) -> Response:
            with self._lock:
                self._sockets.add(connection)
            self.pause(0)
            return Response(connection, *args, **keywords)

        def connect(*args: Any, **keywords: Any) -> http.client.HTTPConnection:
            connection = kind(*args, **keywords)
            connection.response_class = respond
            return connection

        return self.do_open(connect, request, **options)

    def _request(self, url: str, headers: dict[str, str]) -> urllib.request.Request:
        self.pause(0)
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https"):
            raise WebError("only http and https addresses are followed")
        login, _, host = parts.netloc.rpartition("@")
        if not parts.hostname or parts.port == 0:
            raise ValueError
        origin = parts.scheme, host.lower()
        if login:
            self._logins[origin] = b64encode(unquote(login if ":" in login else f"{login}:").encode()).decode()
        if origin in self._logins:
            headers = headers | {"Authorization": f"Basic {self._logins[origin]}"}
        path, query = (quote(part, string.punctuation) for part in (parts.path, parts.query))
        address = parts._replace(netloc=host.encode("idna").decode(), path=path, query=query, fragment="")
        return urllib.request.Request(address.geturl(), headers=headers)


def resolve(base: str, link: str) -> str:
    with _explained():
        return urljoin(base, link)


@cache
def _tls() -> ssl.SSLContext:
    """Trusts the system's authorities and Mozilla's, since some builds of Python find none on the system."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (OSError, http.client.HTTPException, ValueError) as error:
        raise WebError(_cause(error.reason if isinstance(error, urllib.error.URLError) else error)) from None


def _cause(error: object) -> str:
    match error:
        case ssl.SSLCertVerificationError():
            return f"its certificate cannot be trusted: {error.verify_message}"
        case ssl.SSLError():
            return "no secure connection could be made; the server may only speak http"
        case socket.gaierror():
            return "the server was not found; check the address and the network"
        case TimeoutError():
            return f"the server sent nothing for {TIMEOUT_S:.0f} s"
        case ValueError() | http.client.InvalidURL():
            return "the address is not valid; in a password, write / ? # as %2F %3F %23"
        case OSError() if error.strerror:
            return f"the connection failed: {error.strerror}"
    return "the connection was dropped"
