"""Searching radio-browser.info, the community's directory of stations. Anyone can edit it, so nothing is trusted."""

import json
import os
import random
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from macroviz.audio.radio.web import Web, WebError
from macroviz.audio.text import tidy_title
from macroviz.errors import AudioError
from macroviz.redaction import public_url

ADDRESS_VARIABLE = "MACROVIZ_DIRECTORY"
PAGE = 50
_SERVER_LIST = "https://all.api.radio-browser.info/json/servers"
_SERVERS_TRIED = 3
_REPLY_S = 10.0
_REPLY_BYTES = 4 << 20
_STREAM_URL = re.compile(r"https?://[^\s/?#\x00-\x1f\x7f]+[^\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]{0,2000}", re.I)
_UUID = re.compile(r"[0-9a-z-]{1,36}", re.I)
_ADVICE_FOR_STREAMS = re.compile(r"(?<=answered 40[34]):.*")
_SERVER_NAME = re.compile(r"[a-z0-9.-]+(:\d+)?", re.I)


@dataclass(frozen=True)
class Station:
    """`uuid` is the directory's name for it, and empty for an address that the user gave."""

    url: str = field(repr=False)
    name: str = ""
    uuid: str = ""
    tags: str = ""
    country: str = ""
    quality: str = ""  # Such as "MP3 128 kbit/s".
    listeners: int = 0  # How many started it through the directory in the last day.

    @property
    def shown_url(self) -> str:
        """The directory's addresses are public. The user's own may hold a password or a key."""
        return self.url if self.uuid else public_url(self.url)


@dataclass(frozen=True)
class Page:
    stations: list[Station]
    has_more: bool


class Directory:
    """Makes no request until it is asked something. `address` names one server in place of the public ones."""

    def __init__(self, address: str | None = None) -> None:
        self._address = (address or os.environ.get(ADDRESS_VARIABLE, "")).strip().rstrip("/")
        self._servers = [self._address] if self._address else []

    def search(self, name: str = "", *, tag: str = "", country: str = "", page: int = 0) -> Page:
        """Working stations that match all that is given, the most popular first.

        `tag` may list several with commas, and `country` is a name or a two-letter code. Pages count from 0.
        """
        tags, country = [part.strip().lower() for part in tag.split(",") if part.strip()], country.strip()
        wanted = {"name": name.strip(), "tagList" if len(tags) > 1 else "tag": ",".join(tags)}
        if len(country) == 2 and country.isascii():
            wanted["countrycode"] = country.upper().replace("UK", "GB")
        else:
            wanted["country"] = country.title() if country.islower() else country
        query = {key: value for key, value in wanted.items() if value}
        query |= {"order": "clickcount", "reverse": "true", "hidebroken": "true"}
        query |= {"offset": str(page * PAGE), "limit": str(PAGE)}
        entries = self._ask(f"/json/stations/search?{urlencode(query, errors='replace')}")
        # The directory matches any part of a country's name, so that "man" would find all of Germany.
        in_country = re.compile(rf"(?<!\w){re.escape(wanted.get('country', ''))}", re.IGNORECASE).search
        found = [_station(entry) for entry in entries[:PAGE] if in_country(_text(entry, "country"))]
        return Page([station for station in found if station], has_more=len(entries) >= PAGE and any(found))

    def search_anywhere(self, text: str, *, tag: str = "", country: str = "", page: int = 0) -> Page:
        """As `search`, with `text` tried as a name, and also as the tag and the country where those are not given."""
        pages = [self.search(text, tag=tag, country=country, page=page)]
        if text and not tag:
            pages.append(self.search(tag=text, country=country, page=page))
        if text and not country:
            pages.append(self.search(tag=tag, country=text, page=page))
        found = {station.url: station for part in pages for station in part.stations}
        return Page(sorted(found.values(), key=lambda s: -s.listeners), any(part.has_more for part in pages))

    def count_start(self, station: Station) -> None:
        """Tells the directory that the user started one of its stations, as it asks. A failure is of no account."""
        if station.uuid:
            with suppress(AudioError):
                self._ask(f"/json/url/{station.uuid}", dict)

    def _ask(self, path: str, kind: type = list) -> Any:
        try:
            self._servers = self._servers or _public_servers()
            *others, last = self._servers[:_SERVERS_TRIED]
            for server in others:
                with suppress(WebError):
                    return _fetch(server + path, kind)
                self._servers = [*(other for other in self._servers if other != server), server]
            return _fetch(last + path, kind)
        except WebError as error:
            where = f" at {public_url(self._address)}" if self._address else ""
            cause = _ADVICE_FOR_STREAMS.sub("", str(error))
            raise AudioError(f"the station directory{where} cannot be searched: {cause}") from None


def is_stream_url(text: str) -> bool:
    return bool(_STREAM_URL.fullmatch(text))


def as_uuid(text: str) -> str:
    """It goes into a request's path, so anything but an identifier is dropped."""
    return text if _UUID.fullmatch(text) else ""


def _public_servers() -> list[str]:
    """In a random order, which spreads the load as the directory asks."""
    names = {_text(entry, "name") for entry in _fetch(_SERVER_LIST, list)}
    scheme = _SERVER_LIST.partition(":")[0]
    servers = [f"{scheme}://{name}" for name in names if _SERVER_NAME.fullmatch(name)]
    if not servers:
        raise WebError("it names no servers")
    return random.sample(servers, len(servers))


def _fetch(url: str, kind: type) -> Any:
    deadline, body = time.monotonic() + _REPLY_S, bytearray()
    with Web(threading.Event()).get(url) as response:
        for chunk in response.chunks():
            body += chunk
            if time.monotonic() > deadline:
                raise WebError(f"its answer took more than {_REPLY_S:.0f} s")
            if len(body) > _REPLY_BYTES:
                raise WebError(f"its answer is larger than {_REPLY_BYTES >> 20} MB")
    with suppress(ValueError, RecursionError):
        if isinstance(reply := json.loads(body), kind):
            return reply
    raise WebError("its answer is not a list of stations")


def _station(entry: Any) -> Station | None:
    if not isinstance(entry, dict):
        return None
    addresses = [value.strip() for key in ("url_resolved", "url") if isinstance(value := entry.get(key), str)]
    if not (url := next(filter(is_stream_url, addresses), "")):
        return None
    bitrate = _number(entry, "bitrate")
    return Station(
        url=url,
        name=_text(entry, "name") or public_url(url),
        uuid=as_uuid(_text(entry, "stationuuid")),
        tags=", ".join(tag.strip() for tag in _text(entry, "tags").split(",") if tag.strip()),
        country=_text(entry, "countrycode")[:2].upper(),
        quality=f"{_text(entry, 'codec')[:12].replace('UNKNOWN', '')} {f'{bitrate} kbit/s' * bool(bitrate)}".strip(),
        listeners=_number(entry, "clickcount"),
    )


def _text(entry: Any, key: str) -> str:
    value = entry.get(key) if isinstance(entry, dict) else None
    return tidy_title(value) if isinstance(value, str) else ""


def _number(entry: dict[str, Any], key: str) -> int:
    value = entry.get(key)
    return value if isinstance(value, int) and 0 < value < 10**9 else 0
