"""Stations of every kind, up to their decoded sound. HLS is in test_hls.py, and recovery in test_live.py."""

import time
from base64 import b64encode
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sounds import pitch_hz, save, sweep, sweep_time_s, tone
from stations import Icecast, Server, live, ranged, redirect, self_signed, with_metadata
from tuning import downloaded, hear, received, refusal, tuned
from virtual_card import wait_for

from macroviz.audio.radio import station, web
from macroviz.audio.radio.icy import ogg_link, without_titles
from macroviz.audio.radio.reader import Reader
from macroviz.audio.sources import Radio
from macroviz.errors import AudioError


@pytest.fixture(scope="module")
def mp3(tmp_path_factory):
    return save(tmp_path_factory.mktemp("radio") / "a.mp3", tone(440, 4), "-write_xing", 0, "-id3v2_version", 0)


@pytest.fixture
def server(mp3):
    with Server() as server:
        server.routes["/live"] = live(mp3.read_bytes())
        yield server


@pytest.fixture(scope="module")
def icecast():
    with Icecast() as icecast:
        yield icecast


@pytest.mark.parametrize(
    ("mount", "content_type", "options"),
    [
        ("/mp3", "audio/mpeg", ("-f", "mp3")),
        ("/aac", "audio/aac", ("-f", "adts")),
        ("/vorbis", "application/ogg", ("-c:a", "libvorbis", "-f", "ogg")),
        ("/opus", "audio/ogg", ("-c:a", "libopus", "-f", "ogg")),
    ],
)
def test_icecast_gives_sound_name_and_title(icecast, mp3, mount, content_type, options):
    in_ogg = "ogg" in content_type
    tags = ("-metadata", "artist=Björk", "-metadata", "title=It's; here", "-page_duration", "200000") * in_ogg
    url = icecast.broadcast(mp3, mount, content_type, *options, *tags)
    with tuned(f"{url}.m3u") as feed:  # Icecast's own playlist.
        assert pitch_hz(received(feed, 0.5), rate=feed.sample_rate) == pytest.approx(440, abs=2)
        if not in_ogg:
            icecast.announce(mount, "Björk - It's; here")
        wait_for(lambda: "Björk - It's; here" in [title for _, title in list(feed.titles)])
        assert (feed.name, feed.live, feed.error) == ("Test FM", True, None)


def test_old_shoutcast_is_understood_and_titles_keep_their_place(server, tmp_path):
    audio = save(tmp_path / "a.mp3", sweep(8), "-b:a", "128k").read_bytes()[1001:]  # Joined in mid-frame.
    titles = [b"StreamTitle='One';", b"", b"", b"", b"StreamTitle='Caf\xe9';StreamUrl='';"]
    headers = {"icy-metaint": 16_000, "icy-name": "Radio Café", "content-type": "audio/aacp"}
    server.routes["/;"] = live(with_metadata(audio, 16_000, titles), headers, "ICY 200 OK")
    with tuned(f"{server.url}/;") as feed:
        samples = received(feed, 7)
    assert sweep_time_s(samples[288_000:297_600]) == pytest.approx(6.1, abs=0.15)
    assert [title for _, title in feed.titles] == ["One", "Café"]
    assert feed.titles[1][0] / 48_000 == pytest.approx(5, abs=0.6)
    assert feed.name == "Radio Café"


def test_a_stream_whose_first_bytes_leave_the_decoder_unsure_is_still_heard(server, mp3):
    server.routes["/live"] = live(np.random.default_rng(0).bytes(8192) + mp3.read_bytes())
    assert hear(f"{server.url}/live") == pytest.approx(440, abs=3)


def test_a_recording_with_a_large_tag_is_played_to_its_end(server, tmp_path):
    tags = "-metadata", "title=Episode 1", "-metadata", f"comment={'x' * 100_000}"
    server.routes["/episode"] = save(tmp_path / "a.mp3", tone(440, 0.5), *tags).read_bytes()
    with tuned(f"{server.url}/episode") as feed:
        wait_for(lambda: feed.over)
    assert (feed.error, feed.live, list(feed.titles)) == (None, False, [(0, "Episode 1")])
    assert feed.present == pytest.approx(24_000, abs=2400)


def test_titles_and_names_in_legacy_encodings_are_read_as_written(server, mp3):
    sent = {
        "Синий ветер - Дорога домой": "cp1251",
        "푸른 바람 - 집으로 가는 길": "cp949",
        "青い風 - 帰り道の歌": "shift_jis",
    }
    metadata = [f"StreamTitle='{title}';".encode(encoding) for title, encoding in sent.items()]
    headers = {"icy-metaint": 4000, "icy-name": "Радио Северный ветер".encode("cp1251").decode("latin-1")}
    server.routes["/live"] = live(with_metadata(mp3.read_bytes(), 4000, metadata), headers)
    with tuned(f"{server.url}/live") as feed:
        received(feed, 3)
    assert ([title for _, title in feed.titles], feed.name) == (list(sent), "Радио Северный ветер")


@pytest.mark.parametrize("has_ranges", [True, False])
@pytest.mark.parametrize(
    ("name", "options"),
    [("last.m4a", ()), ("first.m4a", ("-movflags", "faststart")), ("last.caf", ())],
)
def test_a_recording_plays_wherever_its_index_is(server, tmp_path, name, options, has_ranges):
    data = save(tmp_path / name, sweep(12), "-c:a", "alac", *options).read_bytes()
    server.routes["/episode"] = ranged(data) if has_ranges else data
    _, samples = downloaded(f"{server.url}/episode")
    np.testing.assert_allclose(samples[: 12 * 48_000], sweep(12), atol=1e-4)
    assert len(server.requests) <= (1 if options else 4)


@pytest.mark.parametrize("has_ranges", [True, False])
def test_a_dropped_recording_goes_on_where_it_stopped(server, tmp_path, has_ranges):
    data = save(tmp_path / "a.flac", sweep(3)).read_bytes()

    def drop_once(request):
        server.routes["/episode"] = ranged(data) if has_ranges else data
        request.reply(data[: len(data) // 2], {"Content-Length": len(data)})

    server.routes["/episode"] = drop_once
    np.testing.assert_allclose(downloaded(f"{server.url}/episode")[1], sweep(3), atol=1e-4)


def chunked(data, ending=b"0\r\n\r\n", headers=None):
    body = b"%x\r\n%b\r\n%b" % (len(data), data, ending)
    return lambda request: request.reply(body, {"Transfer-Encoding": "chunked", **(headers or {})}, "HTTP/1.1 200 OK")


@pytest.mark.parametrize("route", [chunked, lambda data: lambda request: request.reply(data)])
def test_a_recording_of_undeclared_length_ends(server, mp3, route):
    server.routes["/episode"] = route(mp3.read_bytes())
    assert len(downloaded(f"{server.url}/episode")[1]) / 48_000 == pytest.approx(4, abs=0.1)


def in_real_time(data):
    def route(request):
        request.reply(data[:2000])
        time.sleep(0.5)
        request.wfile.write(data[2000:8000])

    return route


@pytest.mark.parametrize(
    "route", [lambda data: chunked(data, b""), lambda data: chunked(data, headers={"icy-name": "FM"}), in_real_time]
)
def test_a_station_that_closes_is_lost_and_has_not_ended(server, mp3, route):
    server.routes["/live"] = route(mp3.read_bytes())
    with tuned(f"{server.url}/live") as feed:
        assert isinstance(wait_for(lambda: feed.error), AudioError)
    assert feed.live


def test_an_unexpected_error_is_handed_on_as_it_is(server, monkeypatch):
    def failing(response):
        yield response.read(5000)
        raise ZeroDivisionError

    monkeypatch.setattr(web.Response, "chunks", failing)
    with tuned(f"{server.url}/live") as feed:
        assert isinstance(wait_for(lambda: feed.error), ZeroDivisionError)


def test_a_chained_ogg_may_change_rate_and_codec(server, tmp_path):
    first = save(tmp_path / "1.ogg", tone(440, 2), "-ar", 44_100, "-metadata", "title=One").read_bytes()
    second = save(tmp_path / "2.opus", tone(880, 3), "-ac", 1, "-metadata", "title=Two").read_bytes()
    server.routes["/ogg"] = live(first + second)
    with tuned(f"{server.url}/ogg") as feed:
        samples = received(feed, 4)
    assert [pitch_hz(part, rate=44_100) for part in (samples[:80_000], samples[100_000:])] == [440, 880]
    assert [(round(frame / 44_100, 1), title) for frame, title in feed.titles] == [(0, "One"), (2, "Two")]


@pytest.mark.parametrize(
    "playlist",
    [
        b"[playlist]\r\nNumberOfEntries=2\r\nFile1=URL/gone\r\nTitle1=Caf\xe9 \xff\r\nFile2=URL/live\r\n",
        b"\xef\xbb\xbf#EXTM3U\n#EXTINF:-1,Station\n../live\n",
        b"URL/inner.pls",
        b'<ASX version="3"><Entry><Ref href="mms://radio.invalid/a"/><REF HREF="URL/live?a=1&b=2"></entry></asx>',
        b'<?xml version="1.0"?><playlist><trackList><track><location>URL/live</location></track></trackList>',
    ],
)
def test_redirects_playlists_and_mirrors_lead_to_the_stream(server, playlist, monkeypatch):
    monkeypatch.setattr(station, "_MIRROR_PAUSE_S", 0)
    server.routes |= {"/listen": redirect("/a b/list"), "/a%20b/list": playlist.replace(b"URL", server.url.encode())}
    server.routes["/inner.pls"] = b"[playlist]\nFile1=live"
    assert hear(f"{server.url}/listen") == pytest.approx(440, abs=1)


@pytest.mark.parametrize(
    "route",
    [
        lambda url: url.encode(),
        lambda url: f"[playlist]\nFile1={url}".encode(),
        lambda url: f"#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{url}\n#EXT-X-ENDLIST".encode(),
        lambda url: f"#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\n{url}".encode(),
        redirect,
    ],
)
def test_nothing_remote_can_lead_to_a_local_file(server, mp3, route):
    server.routes["/list"] = route(mp3.as_uri())
    assert "only http and https" in refusal(f"{server.url}/list")
    server.routes["/list"] = route(str(mp3))
    assert "404" in refusal(f"{server.url}/list")


def endless(request):
    request.reply(b"#EXTM3U\n")
    while True:
        request.wfile.write(b"# and more\n" * 10_000)


@pytest.mark.parametrize(
    ("route", "cause"),
    [
        (None, "404"),
        (b"\n<!DOCTYPE html><html><body>Listen live!</body></html>", "web page, not a stream. Look on it for a link"),
        (b"", "empty"),
        (b"/x\n", "nested more than 5 deep"),
        (redirect("/x"), "redirects more than 8 times"),
        (endless, "larger than the limit"),
        (b"\x89PNG\r\n\x1a\n" + bytes(5000), "no sound"),
        (b'#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXT-X-KEY:METHOD=SAMPLE-AES,URI="k"\n#EXTINF:4,\na.ts', "encrypted"),
        (b"#EXTM3U\n#EXT-X-TARGETDURATION:soon\n", "empty"),
        (lambda request: None, "dropped"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_station_is_refused_with_its_cause(server, route, cause):
    server.routes["/x"] = route
    message = refusal(f"{server.url}/x")
    assert message.startswith(f"{server.url}/x: ")
    assert cause in message


@pytest.mark.parametrize(("address", "trusted"), [("127.0.0.1", True), ("127.0.0.1", False), ("127.0.0.2", True)])
def test_certificates_are_verified_for_streams_and_segments(server, mp3, tmp_path, monkeypatch, address, trusted):
    certificate = self_signed(tmp_path / "certificate.pem", address=address)
    monkeypatch.setattr(web, "_tls", web._tls.__wrapped__)
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with Server(certificate) as secure:
        secure.routes["/a.mp3"] = mp3.read_bytes()
        server.routes["/hls"] = f"#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{secure.url}/a.mp3".encode()
        for url in f"{secure.url}/a.mp3", f"{server.url}/hls":
            if trusted and address == "127.0.0.1":
                assert hear(url) == pytest.approx(440, abs=1)
            else:
                assert "certificate cannot be trusted" in refusal(url)
                assert not secure.requests


def test_a_password_goes_to_its_own_server_only(server):
    with Server() as first:
        first.routes |= {"/list": b"next\n", "/next": redirect(f"{server.url}/live")}
        hear(first.url.replace("//", "//dj:s3%2Fcr@t@") + "/list")
    assert [headers["Authorization"] for *_, headers in first.requests] == [
        f"Basic {b64encode(b'dj:s3/cr@t').decode()}"
    ] * 2
    assert "Authorization" not in server.requests[0][2]


@pytest.mark.parametrize(
    "form",
    [
        "dj:s3cret@{}/x",
        "s3cret@{}/x",
        "dj:a@s3cret@{}/x",
        "dj:s3cret/a@{}/x",
        "dj:a#s3cret@{}/x",
        "{}/x?a=1&Password=s3cret",
    ],
)
def test_a_password_is_in_no_name_or_message(server, form):
    host = server.url.removeprefix("http://")
    radio = Radio("http://" + form.format(host))
    assert radio.name.startswith(f"{server.url}/x")
    assert "s3cret" not in f"{radio.name} {radio!r} {refusal(radio.url)}"


def test_a_key_that_the_server_repeats_is_hidden(server, mp3):
    address = f"{server.url}/live?t=s3cret"
    body = with_metadata(mp3.read_bytes(), 4000, [f"StreamTitle='{address}';".encode()])
    server.routes |= {"/x": redirect(address), "/live": live(body, {"icy-metaint": 4000, "icy-name": address})}
    with tuned(f"{server.url}/x") as feed:
        received(feed, 3)
    assert feed.name == feed.titles[0][1] == f"{server.url}/live?t=***"


def test_closing_hangs_up_on_a_stalled_server(server, monkeypatch):
    monkeypatch.setattr(web, "TIMEOUT_S", 600)
    hung_up = []
    server.routes["/mute"] = lambda request: (request.stall(), hung_up.append(time.monotonic()))
    with tuned(f"{server.url}/mute"):
        wait_for(lambda: server.requests)
    wait_for(lambda: hung_up)


def cut(data, places):
    edges = [0, *sorted(place % (len(data) + 1) for place in places), len(data)]
    return [data[start:stop] for start, stop in pairwise(edges)]


places = st.lists(st.integers(0, 10_000))
titles = st.text("abé音 ';-", min_size=1).map(lambda text: " ".join(f"x{text}x".split()))


@given(st.binary(min_size=200, max_size=600), st.integers(1, 40), st.lists(titles, max_size=5), places)
def test_icy_gives_back_the_audio_and_titles_however_they_are_cut(audio, interval, sent, places):
    stream = with_metadata(audio, interval, [f"StreamTitle='{title}';StreamUrl='u';".encode() for title in sent])
    heard = []
    assert b"".join(without_titles(cut(stream, places), interval, heard.append)) == audio
    assert heard == sent


@given(st.binary(max_size=300), st.integers(1, 20), places)
def test_icy_makes_one_line_of_any_title(title, interval, places):
    heard = []
    stream = with_metadata(bytes(40), interval, [b"StreamTitle='" + title + b"';"])
    assert b"".join(without_titles(cut(stream, places), interval, heard.append)) == bytes(40)
    assert len(heard) == 1
    assert all(ord(character) >= 32 for character in heard[0])


@given(st.lists(st.lists(st.binary(max_size=200), min_size=2, max_size=4), max_size=4), places)
def test_an_ogg_chain_is_split_at_its_first_pages(links, places):
    def page(body, first):
        return b"OggS\0" + bytes([2 * first]) + bytes(20) + bytes([1, len(body)]) + body

    sent = [b"".join(page(body, number == 0) for number, body in enumerate(link)) for link in links]
    reader = Reader(cut(b"".join(sent), places))
    assert list(iter(lambda: b"".join(ogg_link(reader)), b"")) == sent


@pytest.mark.parametrize("name", ["a.mp3", "a.wav", "a.flac"])
def test_a_recording_that_was_uploaded_in_part_says_so(tmp_path, name):
    data = save(tmp_path / name, tone(440, 6)).read_bytes()
    with Server() as server:
        server.routes |= {"/whole": data, "/half": data[: len(data) // 2]}
        whole, half = (list(downloaded(f"{server.url}/{part}")[0].notices) for part in ("whole", "half"))
    assert (whole, half) == ([], [f"{server.url}/half: cut short: only 3 of its 6 s could be read"])
