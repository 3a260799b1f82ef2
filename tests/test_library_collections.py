"""Tags, other programs' collections, and what the library writes for them."""

import csv
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from made_up import AWKWARD_TITLES
from made_up_library import stock, write_clip
from pyrekordbox import RekordboxXml
from sounds import save, tone

from macroviz import Library, MacrovizError
from macroviz.audio.files.playlist import expand
from macroviz.library.dj_collections import read_collection
from macroviz.library.file_tags import file_tags
from macroviz.library.tags import parse_bpm, parse_key

REKORDBOX = """<?xml version="1.0" encoding="UTF-8"?>
<DJ_PLAYLISTS Version="1.0.0"><COLLECTION Entries="3">
<TRACK TrackID="7" Name="One" Artist="Zoë &amp; Co" AverageBpm="124.00" Tonality="Dbm" Location="{one}">
<TEMPO Inizio="0.1" Bpm="124.00"/></TRACK>
<TRACK TrackID="9" Name="Two" AverageBpm="0.00" Location="{two}"/>
<TRACK TrackID="11" Name="Streamed" Location="file://localhostsoundcloud:tracks:1"/>
</COLLECTION><PLAYLISTS><NODE Type="0" Name="ROOT"><NODE Type="0" Name="Gigs">
<NODE Type="1" Name="Friday" KeyType="0"><TRACK Key="9"/><TRACK Key="7"/><TRACK Key="11"/></NODE></NODE>
<NODE Type="1" Name="By place" KeyType="1"><TRACK Key="{one}"/></NODE></NODE></PLAYLISTS></DJ_PLAYLISTS>"""
TRAKTOR = """<NML VERSION="19"><COLLECTION>
<ENTRY TITLE="One" ARTIST="Zoë &amp; Co"><LOCATION DIR="{folder}" FILE="é #1.flac" VOLUME="Macintosh HD"/>
<TEMPO BPM="124.000061"/><MUSICAL_KEY VALUE="13"/></ENTRY>
<ENTRY TITLE="Two"><LOCATION DIR="{folder}" FILE="two.flac" VOLUME="Macintosh HD"/></ENTRY></COLLECTION>
<PLAYLISTS><NODE TYPE="FOLDER" NAME="$ROOT"><SUBNODES><NODE TYPE="FOLDER" NAME="Gigs"><SUBNODES>
<NODE TYPE="PLAYLIST" NAME="Friday"><PLAYLIST>
<ENTRY><PRIMARYKEY TYPE="TRACK" KEY="Macintosh HD{folder}two.flac"/></ENTRY>
<ENTRY><PRIMARYKEY TYPE="TRACK" KEY="Macintosh HD{folder}é #1.flac"/></ENTRY></PLAYLIST></NODE>
</SUBNODES></NODE></SUBNODES></NODE></PLAYLISTS></NML>"""
MIXXX = """
CREATE TABLE track_locations (id, location, fs_deleted);
CREATE TABLE library (id, artist, title, album, genre, bpm, key, location, mixxx_deleted);
CREATE TABLE crates (id, name); CREATE TABLE crate_tracks (crate_id, track_id);
CREATE TABLE Playlists (id, name, hidden, position); CREATE TABLE PlaylistTracks (playlist_id, track_id, position);
INSERT INTO track_locations VALUES (21, '{one}', 0), (22, '{two}', 0), (23, '/deleted.mp3', 0);
INSERT INTO library VALUES (1, 'Zoë & Co', 'One', NULL, NULL, 124.0, '12A', 21, 0),
    (2, NULL, 'Two', NULL, NULL, 0, '', 22, 0), (3, NULL, 'Deleted', NULL, NULL, 0, '', 23, 1);
INSERT INTO crates VALUES (1, 'Warm'); INSERT INTO crate_tracks VALUES (1, 1), (1, 3);
INSERT INTO Playlists VALUES (1, 'Gigs / Friday', 0, 1), (2, 'Auto DJ', 1, 2);
INSERT INTO PlaylistTracks VALUES (1, 1, 2), (1, 2, 1), (2, 1, 1);
"""


def write_collection(folder, program):
    one, two = folder / "é #1.flac", folder / "two.flac"
    one.touch(), two.touch()
    path = folder / {"rekordbox": "rekordbox.xml", "traktor": "collection.nml", "mixxx": "mixxxdb.sqlite"}[program]
    if program == "mixxx":
        with closing(sqlite3.connect(path)) as database:
            database.executescript(MIXXX.format(one=one, two=two))
    elif program == "traktor":
        path.write_text(TRAKTOR.format(folder=f"{folder}/".replace("/", "/:")), "utf-8")
    else:
        one_uri, two_uri = (file.as_uri().replace("file://", "file://localhost") for file in (one, two))
        path.write_text(REKORDBOX.format(one=one_uri, two=two_uri), "utf-8")
    return path, one, two


@pytest.mark.parametrize("program", ["rekordbox", "traktor", "mixxx"])
def test_a_collection_gives_its_tracks_tags_and_crates_and_is_only_read(tmp_path, program):
    path, one, two = write_collection(tmp_path, program)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    collection = read_collection(path, pytest.fail)
    assert collection.tracks == {
        one: {"artist": "Zoë & Co", "title": "One", "tag_bpm": 124.0, "tag_key": "C# minor"},
        two: {"title": "Two"},
    }
    assert collection.crates.pop("Gigs / Friday") == [two, one]
    assert collection.crates == {"rekordbox": {"By place": [one]}, "mixxx": {"Warm": [one]}}.get(program, {})
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_collection_that_is_cut_short_gets_one_line_and_keeps_its_crates(tmp_path, tmp_path_factory):
    path, one, two = write_collection(tmp_path, "rekordbox")
    write_clip(one, 4, tmp_path_factory.getbasetemp())
    two.unlink()
    library = Library(jobs=1)
    assert library.add(path).problems == [f"{two}: no such file"]
    write_clip(two, 26, tmp_path_factory.getbasetemp())
    path.write_bytes(path.read_bytes().partition(b"</COLLECTION>")[0])
    (problem,) = library.add(path).problems
    assert "rekordbox.xml: is damaged" in problem
    assert [track.name for track in library.tracks(crate="Gigs / Friday")] == ["Two", "Zoë & Co - One"]


@pytest.mark.parametrize("entity", ['"ha"', 'SYSTEM "{secret}"'])
def test_entities_expand_nothing_and_open_nothing(tmp_path, entity):
    (secret := tmp_path / "secret").write_text("hidden")
    declaration = f"<!DOCTYPE x [<!ENTITY e {entity.format(secret=secret.as_uri())}>]>"
    body = '<DJ_PLAYLISTS><COLLECTION><TRACK Name="&e;" Location="a.mp3">&e;</TRACK></COLLECTION></DJ_PLAYLISTS>'
    (path := tmp_path / "a.xml").write_text(declaration + body)
    assert read_collection(path, (problems := []).append).tracks == {}
    assert ["entities" in problem for problem in problems] == [True]


@pytest.mark.parametrize("name", ["a.xml", "a.nml", "a.sqlite"])
@pytest.mark.parametrize("content", [b"", b"<html/>", b"\0\xff" * 600, b'<?xml version="1.0" encoding="x"?><NML/>'])
def test_what_is_no_collection_gets_one_line(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_collection(tmp_path / name, (problems := []).append).tracks == {}
    assert [name in problem for problem in problems] == [True]


@pytest.mark.parametrize(
    ("key", "spellings"),
    {
        "A minor": ["Am", "a min", "A minor", "8A", "08a", "1m", "8A - Energy 6"],
        "C major": ["C", "Cmaj", "8B", "1d", "B#"],
        "A# minor": ["Bbm", "bbm", "B♭ minor", "A#m", "3A"],
        "B major": ["B", "Cb", "1B", "6d"],
        "": ["", "o", "13A", "Ambient", "H", "0"],
    }.items(),
)
def test_keys_are_read_in_every_notation(key, spellings):
    assert [parse_key(text) for text in spellings] == [key] * len(spellings)


def test_tempi_are_read_as_programs_write_them():
    texts = "128", "127,5", " 90 BPM", "0", "12800", "nan", "-120"
    assert [parse_bpm(text) for text in texts] == [128, 127.5, 90, None, None, None, None]


@pytest.mark.parametrize(
    ("suffix", "bpm", "key"),
    [(".mp3", "TBPM", "TKEY"), (".flac", "BPM", "INITIALKEY"), (".m4a", "tmpo", None), (".mka", "BPM", "KEY")],
)
def test_tags_are_read_from_each_container(tmp_path, suffix, bpm, key):
    written = {"artist": "Björk", "title": "東京", "genre": "House", bpm: "126"} | ({key: "Fm"} if key else {})
    options = [word for tag in written.items() for word in ("-metadata", "=".join(tag))]
    expected = {"artist": "Björk", "title": "東京", "tag_genre": "House", "tag_bpm": 126}
    path = save(tmp_path / f"a{suffix}", tone(440, 0.2), *options)
    assert file_tags(path) == expected | ({"tag_key": "F minor"} if key else {})


@pytest.fixture
def awkward():
    names = "a&b #1 100%", "new\nline", "é 東京", "plain"
    stock(*({"title": title, "path": f"/music/{name}.mp3"} for title, name in zip(AWKWARD_TITLES, names, strict=True)))
    library = Library()
    library.correct("plain", bpm=174.5, key="3A", genre="Drum & Bass")
    return library, library.tracks()[::-1]


def test_rekordbox_xml_is_read_back_by_pyrekordbox_and_by_us(awkward, tmp_path):
    library, tracks = awkward
    library.export(tracks, path := tmp_path / "Friday.xml")
    xml = RekordboxXml(path)
    listed = [xml.get_track(TrackID=key) for key in xml.get_playlist("Friday").get_tracks()]
    assert [Path("/", track.Location) for track in listed] == [track.path for track in tracks]
    assert (listed[0].AverageBpm, listed[0].Tonality, listed[0].TotalTime) == (174.5, "Bbm", 300)
    assert (listed[0].Genre, listed[2].Name, listed[0].tempos) == ("Drum and bass", "<b>x</b>", [])
    assert read_collection(path, pytest.fail).crates == {"Friday": [track.path for track in tracks]}


def test_a_playlist_and_a_spreadsheet_keep_names_as_text(awkward, tmp_path):
    library, tracks = awkward
    library.export(tracks, tmp_path / "a.m3u8")
    assert expand([tmp_path / "a.m3u8"]) == [track.path for track in tracks]
    library.export(tracks, tmp_path / "a.csv")
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))
    assert (len(rows), rows[3]["title"]) == (4, "'=1+1")
    assert list(rows[0].values())[4:] == ["electronic", "drum_and_bass", "174.5", "A# minor", "5.0"]


def test_an_export_overwrites_neither_music_nor_another_programs_collection(awkward, tmp_path):
    library, tracks = awkward
    collection, one, _ = write_collection(tmp_path, "rekordbox")
    for path in collection, one:
        before = path.read_bytes()
        with pytest.raises(MacrovizError, match=path.suffix):
            library.export(tracks, path)
        assert path.read_bytes() == before


def test_lists_to_train_from(tmp_path):
    tags = "Drum & Bass", "drum and bass", "Drum & Bass", "House", ""
    stock(*({"title": f"t{number}", "tag_genre": tag} for number, tag in enumerate(tags)))
    library = Library()
    library.correct("t3", genre="Garage")
    library.correct("t4", genre="House")
    library.save_crate("Early", ["t0", "t1"])
    library.save_crate("Late", ["t1", "t2"])

    def listed(source):
        library.save_labels(tmp_path / "list.csv", source)
        rows = csv.DictReader((tmp_path / "list.csv").read_text("utf-8").splitlines())
        return {Path(row["path"]).stem: row["genre"] for row in rows}

    assert listed("crates") == {"t0": "Early", "t2": "Late"}
    assert listed("corrections") == {"t3": "Garage", "t4": "house"}
    assert listed("tags") == dict.fromkeys(["t0", "t1", "t2"], "Drum & Bass") | {"t3": "Garage", "t4": "house"}
