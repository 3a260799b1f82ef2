"""CUE sheets as rippers write them."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from macroviz.audio.files.cue import read_cue, tracks_of
from macroviz.audio.files.playlist import expand
from macroviz.errors import AudioError

SHEET = """REM GENRE Rock
PERFORMER "Синий ветер"
TITLE "Дорога домой"
FILE {} WAVE
  TRACK 01 AUDIO
    TITLE "Первая "песня""
    INDEX 01 00:00:00
  TRACK 02 AUDIO
    INDEX 00 101:58:00
    INDEX 01 102:03:15
    title Вторая
    PERFORMER "Гость"
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251"])
@pytest.mark.parametrize(
    "written", ['"My album.flac"', "My album.flac", '"MY ALBUM.wav"', r'"C:\Rips\My album.flac"', '"CDImage.ape"']
)
def test_a_sheet_opens_its_album_and_names_its_tracks(tmp_path, encoding, written):
    (album := tmp_path / "My album.flac").touch()
    sheet = tmp_path / ("My album.cue" if "CDImage" in written else "disc 1.CUE")
    sheet.write_text(SHEET.format(written), encoding, newline="\r\n")
    assert expand([sheet]) == [album]
    assert [(track.start_s, track.name) for track in tracks_of(album)] == [
        (0, 'Синий ветер - Первая "песня"'),
        (102 * 60 + 3.2, "Гость - Вторая"),
    ]


def test_a_rip_that_was_compressed_is_found_in_the_folder_that_its_sheet_names(tmp_path):
    (tmp_path / "CD1").mkdir()
    (album := tmp_path / "CD1/image.flac").touch()
    (tmp_path / "a.cue").write_text(SHEET.format(r'"CD1\image.wav"'))
    assert expand([tmp_path / "a.cue"]) == [album]


def test_a_track_belongs_to_the_file_in_which_it_begins(tmp_path):
    (tmp_path / "a.cue").write_text(
        'FILE "1.wav" WAVE\nTRACK 01 AUDIO\nINDEX 01 00:00:00\nTRACK 02 AUDIO\nTITLE "Two"\nINDEX 00 03:00:00\n'
        'FILE "2.wav" WAVE\nINDEX 01 00:00:00\n'
    )
    (tmp_path / "a.flac").touch()
    sheet = read_cue(tmp_path / "a.cue")
    assert sheet.files == (tmp_path / "1.wav", tmp_path / "2.wav")
    assert [(track.path.name, track.start_s, track.title) for track in sheet.tracks] == [
        ("1.wav", 0, ""),
        ("2.wav", 0, "Two"),
    ]


def test_an_exported_sheet_opens_but_gives_no_song_titles(tmp_path):
    (mix := tmp_path / "mix.mp3").touch()
    sheet = tmp_path / "mix.mp3.cue"
    sheet.write_text('TITLE "mix.mp3"\nFILE "mix.mp3" MP3\nTRACK 01 AUDIO\nTITLE "Metal"\nINDEX 01 00:00:00\n')
    assert (expand([sheet]), tracks_of(mix)) == ([mix], [])


@given(st.lists(st.sampled_from(["FILE ", "TRACK ", "INDEX 01 ", "TITLE ", '"', "\n", "1:2", "..", "/"]) | st.text()))
def test_any_text_gives_files_or_a_refusal(tmp_path_factory, words):
    (path := tmp_path_factory.getbasetemp() / "any.cue").write_text("".join(words))
    with suppress(AudioError):
        assert read_cue(path).files
