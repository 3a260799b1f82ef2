"""Playlists as players and people write them."""

from contextlib import suppress
from pathlib import Path
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from macroviz.audio.files import playlist
from macroviz.audio.files.playlist import expand, parse
from macroviz.errors import AudioError

entries = st.lists(st.text("abé 音#=%'/", max_size=12).map("x{}.mp3".format), min_size=1, max_size=12)
endings = st.sampled_from(["\n", "\r\n", "\r", " \n\n"])
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])


@given(entries, endings, encodings, st.booleans())
def test_m3u_gives_its_entries(names, ending, encoding, extended):
    lines = ["#EXTM3U", *(f"#EXTINF:1,{name}{ending}{name}" for name in names)] if extended else names
    assert parse(ending.join(lines).encode(encoding), "list") == names


@given(entries, endings, encodings, st.randoms())
def test_pls_gives_its_entries_by_number(names, ending, encoding, random):
    keys = [(random.choice(["File", "file"]), "Title") for _ in names]
    lines = [f"{key}{n + 1}={name}" for n, name in enumerate(names) for key in keys[n]]
    random.shuffle(lines)
    assert parse(ending.join(["[playlist]", *lines, "Version=2"]).encode(encoding), "list") == names


@given(st.binary())
def test_any_bytes_give_entries_or_a_refusal(data):
    with suppress(AudioError):
        assert all(entry and "\n" not in entry and "\0" not in entry for entry in parse(data, "list"))


@pytest.mark.parametrize(
    ("entry", "encoding"),
    [
        ("sub/Björk – 1.mp3", "utf-8"),
        ("sub\\Björk – 1.mp3", "cp1252"),
        ("sub/Bj%C3%B6rk%20%E2%80%93%201.mp3", "ascii"),
        ("file://{}/sub/Bj%C3%B6rk%20%E2%80%93%201.mp3", "ascii"),
        ('"{}/sub/Björk – 1.mp3"', "utf-16"),
        (normalize("NFD", "sub/Björk – 1.mp3"), "utf-8"),
    ],
)
def test_a_track_is_found_however_a_player_spells_it(tmp_path, entry, encoding):
    (tmp_path / "sub").mkdir()
    (track := tmp_path / "sub/Björk – 1.mp3").touch()
    (tmp_path / "list.M3U").write_bytes(f"{entry.format(tmp_path)}\r\n".encode(encoding))
    assert expand([tmp_path / "list.M3U"]) == [track]


def test_files_folders_playlists_and_stations_make_one_queue(tmp_path):
    (tmp_path / "album").mkdir()
    for name in "album/2.flac", "album/1.flac", "album/cover.jpg":
        (tmp_path / name).touch()
    (tmp_path / "inner.pls").write_text("[playlist]\nFile1=http://127.0.0.1/live?a=b\n")
    (tmp_path / "outer.m3u8").write_text("gone.mp3\ninner.pls\nalbum\n")
    assert expand(["a:b.mp3", tmp_path / "outer.m3u8"]) == [
        Path("a:b.mp3"),
        tmp_path / "gone.mp3",
        "http://127.0.0.1/live?a=b",
        tmp_path / "album/1.flac",
        tmp_path / "album/2.flac",
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"#EXTM3U\n", "empty"),
        (b"a.m3u\n", "names itself"),
        (b"a\n" * (playlist.MAX_ENTRIES + 1), "100,000 entries"),
        (b"b.m3u\n" * 1000, "100,000 entries"),
        (b"#" * (playlist.MAX_BYTES + 1), "16 MB"),
        (b"RIFF\0\0\0\0WAVEfmt ", "not a playlist"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_past_the_limits_a_playlist_is_refused(tmp_path, content, cause):
    (tmp_path / "a.m3u").write_bytes(content)
    (tmp_path / "b.m3u").write_text("x.mp3\n" * 1000)
    with pytest.raises(AudioError, match=rf"a\.m3u: .*{cause}"):
        expand([tmp_path / "a.m3u"])


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Синий ветер - Дорога.mp3", "cp1251"), ("青い風 - ①帰り道の歌.mp3", "cp932"), ("Mylène Farmer.mp3", "cp1252")],
)
def test_a_list_in_a_legacy_encoding_finds_its_tracks(tmp_path, name, encoding):
    (tmp_path / name).touch()
    (tmp_path / "list.m3u").write_text(name, encoding)
    assert expand([tmp_path / "list.m3u"]) == [tmp_path / name]


def test_what_adds_nothing_is_named_and_the_rest_is_kept(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "blank.m3u").touch()
    (tmp_path / "list.m3u").write_text("a.mp3\nempty\nblank.m3u\nlist.m3u\nb.mp3\n")
    lines = []
    assert expand([tmp_path / "list.m3u"], lines.append) == [tmp_path / "a.mp3", tmp_path / "b.mp3"]
    assert [Path(line.partition(": ")[0]).name for line in lines] == ["empty", "blank.m3u", "list.m3u"]


def test_a_track_may_begin_with_the_sign_of_a_comment(tmp_path):
    for name in "#9 Dream.mp3", "old.mp3":
        (tmp_path / name).touch()
    lines = ["#EXTINF:1,a.mp3", "#1 Crush.mp3", "#EXTINF:1,", "# was x.mp3", "b.mp3", "#9 Dream.mp3", "#EXTINF:1,"]
    (tmp_path / "list.m3u").write_text("\n".join([*lines, "#old.mp3"]))
    assert [path.name for path in expand([tmp_path / "list.m3u"])] == ["#1 Crush.mp3", "b.mp3", "#9 Dream.mp3"]


XSPF = """<?xml version="1.0"?><playlist xmlns="http://xspf.org/ns/0/"><location>http://127.0.0.1/self</location>
<trackList><!-- <track><location>no.mp3</location></track> --><track><location>gone.mp3</location>
<location> R&amp;B%201.mp3 </location></track><track><location><![CDATA[http://127.0.0.1/?a=1&copy=2]]></location>
</track></trackList></playlist>"""
ASX = """<ASX version="3.0"><Title>R & B</title><Entry><Ref href="gone.mp3"/><REF HREF = 'R&B 1.mp3'></entry>
<EntryRef href="http://127.0.0.1/?a=1&copy=2" /></asx>"""
WPL = '<?wpl version="1.0"?><smil><media src="r&amp;b 1.MP3"/><media src="http://127.0.0.1/?a=1&amp;copy=2"/></smil>'


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"), [("a.xspf", XSPF), ("a.asx", ASX), ("a.wpl", WPL)], ids=lambda text: text[:6]
)
def test_xml_playlists_give_each_track_once(tmp_path, name, text, encoding):
    (tmp_path / "R&B 1.mp3").touch()
    (tmp_path / name).write_text(text, encoding)
    assert expand([tmp_path / name]) == [tmp_path / "R&B 1.mp3", "http://127.0.0.1/?a=1&copy=2"]
    assert not playlist.is_web_page(text.encode(encoding))


@pytest.mark.parametrize(
    ("base", "place", "expected"),
    [
        ("../music/", "a.mp3", "../music/a.mp3"),
        ("music/", "/b/a.mp3", "/b/a.mp3"),
        ("music/", "http://127.0.0.1/a", "http://127.0.0.1/a"),
        ("http://127.0.0.1/x/list", "a.mp3", "http://127.0.0.1/x/a.mp3"),
        ("file:///R&amp;B/", "a.mp3", "file:///R&B/a.mp3"),
    ],
)
def test_relative_places_count_from_the_base_of_their_list(base, place, expected):
    xspf = f'<playlist xml:base="{base}"><track><location>{place}</location></track></playlist>'
    asx = f'<ASX><BASE HREF="{base}"/><Entry><Ref href="{place}"/></Entry></ASX>'
    assert parse(xspf.encode(), "list") == parse(asx.encode(), "list") == [expected]


def test_xml_entities_expand_nothing(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    doctype = f'<!DOCTYPE playlist [<!ENTITY a "aaaa"><!ENTITY b SYSTEM "{secret.as_uri()}">]>'
    assert parse(f"{doctype}<playlist><track><location>&a;&b;</location>".encode(), "list") == ["&a;&b;"]


def test_a_web_page_is_no_playlist():
    page = b"<!DOCTYPE html><html><video><track src='a.vtt'></video></html>"
    assert playlist.is_web_page(page)
    with pytest.raises(AudioError, match="not a playlist"):
        parse(page, "page")
