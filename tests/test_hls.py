"""HTTP Live Streaming, as RFC 8216 has it and as servers get it wrong."""

import subprocess

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sounds import ffmpeg, pitch_hz, save, sweep, sweep_time_s, time_at, tone
from stations import Server, ranged
from tuning import downloaded, refusal, tuned
from virtual_card import wait_for

from macroviz.audio.radio import hls
from macroviz.audio.radio.hls_playlist import media_playlist, renditions
from macroviz.audio.radio.web import WebError

SPLICE = "#EXT-X-DISCONTINUITY"


@pytest.fixture(scope="module")
def segments(tmp_path_factory):
    """Each is a second of the tone in its name."""
    folder = tmp_path_factory.mktemp("hls")
    for hz, pid, rate in (440, 256, 48_000), (880, 400, 44_100):
        source = save(folder / f"{hz}.aac", tone(hz, 1), "-ar", rate)
        ffmpeg("-i", source, "-c", "copy", "-mpegts_start_pid", pid, folder / f"{hz}.ts")
        names = "-hls_fmp4_init_filename", f"{hz}.mp4", "-hls_segment_filename", folder / f"{hz}-%d.m4s"
        ffmpeg("-i", source, "-f", "hls", "-hls_segment_type", "fmp4", *names, folder / "a.m3u8")
    return {f"/{path.name}": path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def server(segments, monkeypatch):
    monkeypatch.setattr(hls, "_RETRY_S", 0)
    with Server() as server:
        server.routes |= segments | {"/page.ts": b"<html>Not here</html>" * 50, "/zeros.ts": bytes(9400)}
        yield server


def listing(*lines, end="#EXT-X-ENDLIST", target_s=1):
    body = [line if line.startswith("#") else f"#EXTINF:1,\n{line}" for line in lines]
    return "\n".join(["#EXTM3U", f"#EXT-X-TARGETDURATION:{target_s}", *body, end]).encode()


def header(hz):
    return f'#EXT-X-MAP:URI="{hz}.mp4"'


def play(server, *lines):
    """The feed, and the pitch in the middle of each second: 0 for silence."""
    server.routes["/list"] = listing(*lines)
    feed, samples = downloaded(f"{server.url}/list")
    rate = feed.sample_rate
    middles = [samples[second * rate :][rate // 2 : rate * 3 // 4] for second in range(round(len(samples) / rate))]
    return feed, [round(pitch_hz(middle, rate=rate), -1) for middle in middles]


@pytest.mark.parametrize("options", [(), ("-hls_segment_type", "fmp4"), ("-hls_flags", "single_file")])
@pytest.mark.parametrize("serve", [ranged, bytes])
def test_a_recording_is_played_to_its_end_without_a_seam(server, tmp_path, options, serve):
    source = save(tmp_path / "a.wav", sweep(4))
    ffmpeg("-i", source, "-c:a", "aac", "-f", "hls", "-hls_time", 1, "-hls_list_size", 0, *options, tmp_path / "a.m3u8")
    server.routes |= {f"/hls/{path.name}": serve(path.read_bytes()) for path in tmp_path.iterdir()}
    _, samples = downloaded(f"{server.url}/hls/a.m3u8")
    assert sweep_time_s(samples[168_000:177_600]) == pytest.approx(3.6, abs=0.04)
    assert np.abs(samples[4800:187_200, 0]).reshape(-1, 240).max(axis=1) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    ("lines", "heard"),
    [
        (["440.ts", SPLICE, "880.ts", SPLICE, "440.ts"], [440, 880, 440]),
        (["440.ts", "880.ts", "440.ts"], [440, 880, 440]),
        (["440.ts", SPLICE, "880.aac"], [440, 880]),
        ([header(440), "440-0.m4s", SPLICE, "440-0.m4s", header(880), "880-0.m4s"], [440, 440, 880]),
        ([header(440), "440-0.m4s", "440-0.m4s", "440-0.m4s"], [440, 440, 440]),
        (["440.ts", "#EXT-X-GAP", "880.ts", "440.ts"], [440, 0, 440]),
        (["440.ts", "gone.ts", "440.ts", "gone.ts"], [440, 0, 440, 0]),
        (["440.ts", "page.ts", "440.ts"], [440, 0, 440]),
        (["gone.ts", "440.ts"], [440]),
        (["page.ts", "440.ts"], [440]),
        (["440.ts", SPLICE, "zeros.ts", SPLICE, "440.ts"], [440, 0, 440]),
        (['#EXT-X-RENDITION-REPORT:URI="b"', "#EXT-X-PROGRAM-DATE-TIME:now", "#EXT-X-VERSION:x", "440.ts"], [440]),
    ],
)
def test_it_plays_on_through_splices_gaps_and_unused_tags(server, lines, heard):
    feed, pitches = play(server, *lines)
    assert pitches == heard
    assert len(feed.notices) == heard.count(0)


@pytest.mark.parametrize("damage", [lambda data: b"\1" * 3000, lambda data: bytes(9400), lambda data: data[:-100]])
def test_a_damaged_segment_costs_none_of_those_after_it(server, tmp_path, damage):
    source = save(tmp_path / "a.wav", sweep(6))
    ffmpeg("-i", source, "-c:a", "aac", "-f", "hls", "-hls_time", 1, "-hls_list_size", 0, tmp_path / "a.m3u8")
    server.routes |= {f"/{path.name}": path.read_bytes() for path in tmp_path.iterdir()}
    server.routes["/a2.ts"] = damage(server.routes["/a2.ts"])
    _, samples = downloaded(f"{server.url}/a.m3u8")
    assert [time_at(samples, time_s) for time_s in (1.5, 3.5, 5.5)] == pytest.approx([1.5, 3.5, 5.5], abs=0.1)


def test_many_missing_segments_in_a_row_are_a_loss_and_not_a_silence(server):
    server.routes["/list"] = listing("440.ts", *["gone.ts"] * 9, "440.ts")
    with tuned(f"{server.url}/list") as feed:
        assert "404" in str(wait_for(lambda: feed.error))
    assert feed.ring.written < 1.1 * feed.sample_rate


def test_aes_128_is_decrypted_with_each_key_and_iv(server):
    def encrypt(name, key, iv):
        command = ["openssl", "enc", "-aes-128-cbc", "-K", key.hex(), "-iv", f"{iv:032x}"]
        server.routes[f"/x{name}"] = subprocess.check_output(command, input=server.routes[f"/{name}"])

    server.routes |= {"/one": bytes(range(16)), "/two": b"0123456789abcdef"}
    encrypt("440.ts", server.routes["/one"], 7)
    encrypt("880.mp4", server.routes["/two"], 0xABC)
    encrypt("880-0.m4s", server.routes["/two"], 0xABC)
    first = "#EXT-X-MEDIA-SEQUENCE:7", '#EXT-X-KEY:METHOD=AES-128,URI="one"', "x440.ts"
    other_format = '#EXT-X-KEY:METHOD=SAMPLE-AES,URI="skd://a",KEYFORMAT="com.example"'
    second = '#EXT-X-KEY:METHOD=AES-128,URI="two",IV=0xABC', other_format, header("x880"), "x880-0.m4s"
    assert play(server, *first, *second, "#EXT-X-KEY:METHOD=NONE", header(440), "440-0.m4s")[1] == [440, 880, 440]
    assert [path for _, path, _ in server.requests].count("/two") == 1
    server.routes |= {"/one": b"<html>Log in</html>", "/list": listing(*first)}
    assert "key does not fit" in refusal(f"{server.url}/list")


def test_cookies_are_sent_back(server):
    def guarded(request):
        request.reply(server.routes["/440.ts"]) if request.headers["Cookie"] == "pass=1" else request.send_error(403)

    server.routes["/guarded.ts"] = guarded
    server.routes["/list"] = lambda request: request.reply(listing("guarded.ts"), {"Set-Cookie": "pass=1; Path=/"})
    assert pitch_hz(downloaded(f"{server.url}/list")[1]) == pytest.approx(440, abs=2)


def master(*lines):
    return "\n".join(["#EXTM3U", *lines]).encode()


def variant(link, attributes):
    return f"#EXT-X-STREAM-INF:{attributes}\n{link}"


def audio(attributes, group="a"):
    return f'#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="{group}",{attributes}'


def test_variants_are_tried_in_turn(server):
    links = "gone", "no-segments", "no-sound", "good", "worse"
    server.routes["/master"] = master(*(variant(link, f"BANDWIDTH={9 - rank}") for rank, link in enumerate(links)))
    server.routes |= {"/no-segments": listing("gone.ts"), "/no-sound": listing("page.ts")}
    server.routes |= {"/good": listing("880.ts"), "/worse": listing("440.ts")}
    assert pitch_hz(downloaded(f"{server.url}/master")[1], rate=44_100) == pytest.approx(880, abs=2)


@pytest.mark.parametrize(
    ("lines", "best"),
    [
        ([audio("DEFAULT=YES"), audio('URI="commentary"'), variant("main", 'BANDWIDTH=1,AUDIO="a"')], "main"),
        ([audio('URI="commentary"'), audio('URI="main",DEFAULT=YES'), variant("v", 'AUDIO="a"')], "main"),
        ([audio('URI="commentary"'), audio('URI="main",AUTOSELECT=YES'), variant("v", 'AUDIO="a"')], "main"),
        ([audio('URI="unused",DEFAULT=YES', "b"), audio('URI="main"'), variant("v", 'AUDIO="a"')], "main"),
        ([variant("v", 'BANDWIDTH=9,CODECS="avc1.4d,mp4a.40.2"'), variant("sound", "BANDWIDTH=1")], "sound"),
        ([variant("big", "BANDWIDTH=9,RESOLUTION=9x9"), variant("small", "BANDWIDTH=1,RESOLUTION=1x1")], "small"),
    ],
)
def test_the_main_rendition_is_chosen(lines, best):
    links = renditions(master(*lines))
    assert links[0] == best
    assert "commentary" not in links


def test_live_starts_three_targets_from_the_end_reloads_as_allowed_and_may_end(server, tmp_path):
    for number, part in enumerate(np.split(sweep(7), 7)):  # Bare AAC, each segment led by an ID3 tag.
        server.routes[f"/{number}.aac"] = save(tmp_path / "a.aac", part, "-write_id3v2", 1).read_bytes()
    windows = iter([range(5), range(5), None, range(1, 6), range(2, 7)])

    def playlist(request):
        if not (numbers := next(windows)):
            return request.send_error(503)
        lines = f"#EXT-X-MEDIA-SEQUENCE:{numbers[0]}", *(f"{number}.aac" for number in numbers)
        return request.reply(listing(*lines, end="#EXT-X-ENDLIST" * (6 in numbers)))

    server.routes["/list"] = playlist
    _, samples = downloaded(f"{server.url}/list")
    assert [path for _, path, _ in server.requests if path != "/list"] == [f"/{number}.aac" for number in range(2, 7)]
    assert sweep_time_s(samples[211_200:220_800]) == pytest.approx(6.5, abs=0.25)
    waits_s = np.diff([moment for moment, path, _ in server.requests if path == "/list"])
    assert all(waits_s > np.array([1, 0.5, 0.5, 1]) - 0.1)


def id3(title):
    frames = {b"TPE1": b"\3Band", b"TIT2": b"\3" + title.encode()}
    body = b"".join(name + len(text).to_bytes(4) + b"\0\0" + text for name, text in frames.items())
    return b"ID3\4\0\0" + len(body).to_bytes(4) + body


def with_event_box(fragment, tag):
    body = b"emsg\1" + bytes(23) + b"https://aomedia.org/emsg/ID3\0\0" + tag
    return (4 + len(body)).to_bytes(4) + body + fragment


def with_tag_stream(source, tag, path):
    with av.open(source) as reading, av.open(path, "w") as writing:
        sound, tags = writing.add_stream_from_template(reading.streams[0]), writing.add_data_stream("timed_id3")
        for number, packet in enumerate(one for one in reading.demux() if one.size):
            if number == 0:
                first = av.Packet(tag)
                first.stream, first.time_base, first.pts, first.dts = tags, packet.time_base, packet.pts, packet.dts
                writing.mux(first)
            packet.stream = sound
            writing.mux(packet)
    return path.read_bytes()


@pytest.mark.parametrize("place", ["bare", "ts", "mp4", "playlist", "attributes"])
def test_titles_are_found_wherever_they_are_sent(server, tmp_path, place):
    lines = [header(440)] if place == "mp4" else []
    for number, title in enumerate(["Één", "Two"]):
        words = {"playlist": f"Band - {title}", "attributes": f'title="{title}",artist="Band",url="a=b"'}
        data = server.routes["/440.aac"]
        if place == "bare":
            data = id3(title) + data
        elif place == "mp4":
            data = with_event_box(server.routes["/440-0.m4s"], id3(title))
        elif place == "ts":
            data = with_tag_stream(f"{save(tmp_path / 'a.ts', tone(440, 1))}", id3(title), tmp_path / "b.ts")
        server.routes[f"/{number}"] = data
        lines.append(f"{SPLICE * (place == 'mp4')}\n#EXTINF:1,{words.get(place, 'no desc')}\n{number}".strip())
    titles = play(server, *lines)[0].titles
    assert [title for _, title in titles] == ["Band - Één", "Band - Two"]
    assert titles[1][0] / 48_000 == pytest.approx(1, abs=0.4)


TAGS = "TARGETDURATION", "MEDIA-SEQUENCE", "KEY", "MAP", "BYTERANGE", "STREAM-INF", "MEDIA"
words = st.lists(st.sampled_from([*'19.@,="x-', "9" * 400, "METHOD=AES-128,", "URI=", "IV=", "TYPE=AUDIO,"]))
any_line = st.tuples(st.sampled_from(["", "#EXTINF:", *(f"#EXT-X-{tag}:" for tag in TAGS)]), words.map("".join))


@given(st.lists(any_line.map("".join)))
def test_any_playlist_is_read_or_refused_with_a_cause(lines):
    data = master(*lines)
    assert all(renditions(data))
    try:
        listed = media_playlist(data)
    except WebError as error:
        assert "key" in str(error) or "encrypted" in str(error)
    else:
        assert len(listed.segments) == sum(bool(line) and line[0] != "#" for line in lines)
