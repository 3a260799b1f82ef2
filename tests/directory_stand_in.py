"""A station directory on loopback, written from radio-browser.info's documentation."""

import json
from urllib.parse import parse_qsl, urlsplit

from stations import Server

COUNTRIES = {"DE": "Germany", "FR": "France", "GB": "The United Kingdom Of Great Britain And Northern Ireland"}


def entry(number, name, url=None, **fields):
    url = url or f"http://127.0.0.1:1/{number}.mp3"
    usual = {"tags": "pop", "countrycode": "DE", "codec": "MP3", "bitrate": 128, "clickcount": 0, "lastcheckok": 1}
    uuid = f"00000000-0000-0000-0000-{number:012}"
    listed = {"stationuuid": uuid, "name": name, "url": url, "url_resolved": url, **usual, **fields}
    return listed | {"country": COUNTRIES[listed["countrycode"]]}


class StandIn(Server):
    def __init__(self, entries):
        super().__init__()
        self.entries = entries
        self.routes["/json/stations/search"] = self._search
        for listed in entries:
            counted = {"ok": "true", "stationuuid": listed["stationuuid"], "url": listed["url"]}
            self.routes[f"/json/url/{listed['stationuuid']}"] = json.dumps(counted).encode()

    @property
    def paths(self):
        return [path for _, path, _ in self.requests]

    def _search(self, request):
        query = dict(parse_qsl(urlsplit(request.path).query))
        found = [listed for listed in self.entries if _matches(listed, query)]
        found.sort(key=lambda listed: listed[query.get("order", "name")], reverse=query.get("reverse") == "true")
        found = found[int(query.get("offset", 0)) :][: int(query.get("limit", 100_000))]
        request.reply(json.dumps(found).encode(), {"Content-Type": "application/json"})


def _matches(listed, query):
    return (
        query.get("name", "").lower() in listed["name"].lower()
        and all(tag in listed["tags"] for tag in [query.get("tag", ""), *query.get("tagList", "").split(",")])
        and query.get("countrycode", listed["countrycode"]) == listed["countrycode"]
        and query.get("country", "").lower() in listed["country"].lower()
        and (listed["lastcheckok"] or query.get("hidebroken") != "true")
    )
