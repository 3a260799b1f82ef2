"""Finding stations and keeping favourites."""

import json
import time

import pytest
from commands import assert_one_line, run
from directory_stand_in import StandIn, entry
from stations import Server

from macroviz.audio.radio import directory
from macroviz.audio.radio.directory import PAGE, Directory, Station
from macroviz.errors import AudioError
from macroviz.session.favourites import favourites, read_stations, save_favourites, write_stations
from macroviz.session.store import store_path

ENTRIES = [
    entry(1, "Jazz Köln", tags="jazz,swing", clickcount=5),
    entry(2, "Radio Bleu", tags="jazz,blues", countrycode="FR", clickcount=9),
    entry(3, "Jazz, but broken", lastcheckok=0),
    entry(4, "Thames", countrycode="GB"),
    *(entry(number, f"Filler {number}", tags="filler") for number in range(10, 20 + PAGE)),
]


@pytest.fixture
def stand_in():
    with StandIn(ENTRIES) as server:
        yield server


def names(page):
    return [station.name for station in page.stations]


def test_search_by_name_tag_and_country(stand_in):
    found = Directory(stand_in.url)
    assert not stand_in.requests
    assert names(found.search("köln")) == names(found.search("jazz")) == ["Jazz Köln"]
    assert names(found.search(tag="Jazz")) == names(found.search_anywhere("jazz")) == ["Radio Bleu", "Jazz Köln"]
    assert names(found.search(tag="jazz, blues")) == names(found.search(tag="jazz", country="fr")) == ["Radio Bleu"]
    assert names(found.search_anywhere("france")) == ["Radio Bleu"]
    assert found.search_anywhere("man") == directory.Page([], has_more=False)
    assert names(found.search(country="uk")) == names(found.search(country="united kingdom")) == ["Thames"]
    assert all(headers["User-Agent"].startswith("macroviz/") for _, _, headers in stand_in.requests)


def test_pages_hold_each_station_once(stand_in):
    first, second = (Directory(stand_in.url).search(tag="filler", page=page) for page in (0, 1))
    assert (first.has_more, second.has_more) == (True, False)
    assert len({*names(first), *names(second)}) == PAGE + 10


def test_strangers_fields_are_only_text_and_only_web_addresses_are_taken(stand_in):
    unusable = ["file:///etc/passwd", "rtsp://127.0.0.1/a", "http://127.0.0.1/a\n/etc/passwd", "http://", " "]
    odd = entry(9, "A\x1b[31m\nB", stationuuid="../../x", tags=None, bitrate="many", url_resolved="", codec=7)
    reply = [*(entry(1, "Bad", url) for url in unusable), None, [], {}, odd]
    stand_in.routes["/json/stations/search"] = json.dumps(reply).encode()
    assert Directory(stand_in.url).search("a").stations == [Station(odd["url"], "A [31m B", country="DE")]


def drip(request):
    request.reply(b"[")
    while True:
        time.sleep(0.02)
        request.wfile.write(b" ")


@pytest.mark.parametrize(
    ("route", "cause"),
    [
        (b"<html>", "not a list of stations"),
        (b'{"error": 1}', "not a list of stations"),
        (lambda request: request.send_error(503), "503"),
        (lambda request: request.reply(b" " * (5 << 20)), "larger than|took more than"),
        (drip, "took more than"),
    ],
    ids=["page", "object", "busy", "huge", "slow"],
)
def test_a_bad_reply_names_its_cause(stand_in, monkeypatch, route, cause):
    monkeypatch.setattr(directory, "_REPLY_S", 0.5)
    stand_in.routes["/json/stations/search"] = route
    with pytest.raises(AudioError, match=f"station directory.*({cause})"):
        Directory(stand_in.url).search("jazz")


def test_a_failing_server_gives_way_to_the_next(stand_in, monkeypatch):
    with Server() as failing:
        listed = [{"ip": "127.0.0.1", "name": server.url.removeprefix("http://")} for server in (failing, stand_in)]
        stand_in.routes["/json/servers"] = json.dumps(listed).encode()
        monkeypatch.setattr(directory, "_SERVER_LIST", f"{stand_in.url}/json/servers")
        monkeypatch.setattr(directory.random, "sample", lambda *_: [failing.url, stand_in.url])
        monkeypatch.delenv(directory.ADDRESS_VARIABLE)
        found = Directory()
        assert names(found.search("thames")) == names(found.search("thames")) == ["Thames"]
        assert len(failing.requests) == stand_in.paths.count("/json/servers") == 1


def test_only_the_start_of_a_listed_station_is_counted(stand_in):
    found = Directory(stand_in.url)
    found.count_start(Station("http://127.0.0.1:1/typed"))
    found.count_start(found.search("thames").stations[0])
    assert stand_in.paths[1:] == [f"/json/url/{ENTRIES[3]['stationuuid']}"]


def test_favourites_go_through_m3u_and_never_hold_a_secret(tmp_path):
    listed = Station("http://127.0.0.1:1/a?aggregator=web", 'Café, "東京" #1', "abc-123")
    typed = Station("http://127.0.0.1:1/b", "Plain")
    save_favourites([listed, typed, Station("http://me:hunter2@127.0.0.1:1/c?token=hunter3")], followed=True)
    save_favourites([Station(typed.url)])
    assert favourites() == {listed: True, typed: True}
    assert not any(b"hunter" in path.read_bytes() for path in store_path().parent.iterdir())
    write_stations(favourites(), tmp_path / "out.m3u")
    assert read_stations(tmp_path / "out.m3u") == ([listed, typed], [])


def test_import_takes_other_players_lists_and_says_what_it_leaves(tmp_path):
    text = '#EXTM3U\r\n#EXTINF:-1 group-title="a,b",Радио Свобода и музыка\r\nhttp://127.0.0.1:1/a\r\n'
    text += "#EXTINF:1,Song\r\nsong.mp3\r\nhttp://127.0.0.1:1/b\r\nhttp://me:hunter2@127.0.0.1:1/c\r\n"
    (path := tmp_path / "list.m3u").write_bytes(text.encode("cp1251"))
    stations, left_out = read_stations(path)
    assert stations == [Station("http://127.0.0.1:1/a", "Радио Свобода и музыка"), Station("http://127.0.0.1:1/b")]
    assert len(left_out) == 2 and "hunter2" not in str(left_out)


def test_the_command_searches_exports_imports_and_fails_in_one_line(stand_in, tmp_path):
    found = run("stations", "--tag", "jazz", "--directory", stand_in.url, "--export", tmp_path / "jazz.m3u")
    assert [line.split()[-1] for line in found.stdout.splitlines()] == ["Address", ENTRIES[1]["url"], ENTRIES[0]["url"]]
    kept = run(
        "stations", "--import", tmp_path / "jazz.m3u", "--remove", ENTRIES[1]["url"], "--directory", stand_in.url
    )
    assert "Jazz Köln" in kept.stdout and "Bleu" not in kept.stdout and len(stand_in.requests) == 1
    empty = run("stations", "nothing", "--directory", stand_in.url)
    assert (empty.returncode, empty.stdout) == (0, "") and "no station matches" in empty.stderr
    stand_in.routes["/json/stations/search"] = lambda request: request.send_error(500)
    assert_one_line(run("stations", "jazz", "--directory", stand_in.url), "directory", "500")
