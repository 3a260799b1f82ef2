"""Adding, rescanning and following files, with real sound."""

import csv
import shutil
import sqlite3
from dataclasses import replace

import pytest
from commands import assert_one_line, run
from made_up_library import write_clip
from sounds import ffmpeg

import macroviz
from macroviz import Library, MacrovizError
from macroviz.library import analysis
from macroviz.session import markers
from macroviz.session.store import store_path


@pytest.fixture
def clip(tmp_path_factory):
    return lambda path, start_s: write_clip(path, start_s, tmp_path_factory.getbasetemp())


@pytest.fixture
def music(tmp_path, clip):
    clip(tmp_path / "music" / "calm.flac", 4)
    clip(tmp_path / "music" / "club.flac", 26)
    return tmp_path / "music"


@pytest.fixture
def library(music):
    library = Library(jobs=1)
    assert library.add(music).analysed == 2
    return library


def forbid_analysis(monkeypatch):
    monkeypatch.setattr(analysis, "analyze", lambda *_, **__: pytest.fail("a file was analysed again"))


def retag(source, target, **tags):
    ffmpeg("-i", source, "-c", "copy", *(w for tag in tags.items() for w in ("-metadata", "=".join(tag))), target)
    source.unlink()


def names(library):
    return sorted(track.path.name for track in library.tracks())


def test_a_track_has_the_values_that_analyze_gives(library, music):
    track, readings = library.track(music / "club.flac"), macroviz.analyze(music / "club.flac")
    (whole,) = readings.tracks()
    assert (track.genre, track.bpm, track.key, track.energy) == (whole.genre, whole.bpm, whole.key, whole.energy)
    assert track.weights == pytest.approx(whole.weights, abs=0.01)
    assert track.duration_s == pytest.approx(7, abs=0.11)


def test_a_file_that_is_cut_short_is_added_and_named(music):
    (half := music / "club.flac").write_bytes(half.read_bytes()[:-100_000])
    told = []
    scan = Library(jobs=1, problem=told.append).add(half)
    assert (scan.analysed, scan.problems, scan.notices) == (1, [], told)
    assert [line.startswith(f"{half}: cut short") for line in told][-1:] == [True]


def test_a_rescan_analyses_only_what_changed(library, music, clip):
    library.correct(music / "club.flac", bpm=99)
    clip(music / "club.flac", 44)
    clip(music / "new.flac", 8)
    scan = library.rescan()
    assert (scan.analysed, scan.unchanged) == (2, 1)
    assert library.track("club.flac").corrected == ()  # It is another recording now.


def test_moved_swapped_and_copied_files_keep_all_that_is_theirs(library, music, tmp_path, monkeypatch):
    forbid_analysis(monkeypatch)
    library.correct("club.flac", key="5A")
    library.save_crate("Peak", ["club.flac"])
    moved = music.rename(tmp_path / "elsewhere")
    assert library.add(moved).moved == 2
    assert [(track.path, track.key) for track in library.tracks(crate="Peak")] == [(moved / "club.flac", "C minor")]
    for old, new in ("club", "x"), ("calm", "club"), ("x", "calm"):
        (moved / f"{old}.flac").rename(moved / f"{new}.flac")
    shutil.copy(moved / "calm.flac", moved / "copy.flac")
    scan = library.rescan()
    assert (scan.moved, scan.copied, scan.missing) == (2, 1, 0)
    assert sorted(track.path.name for track in library.tracks() if track.corrected) == ["calm.flac", "copy.flac"]


def test_a_file_that_is_retagged_and_renamed_at_once_keeps_its_corrections_and_markers(library, music, tmp_path):
    library.correct("club.flac", genre="Garage")
    markers.save_edits(markers.of_file(music / "club.flac").key, {2.5: "Drop"})
    retag(music / "club.flac", music / "01.flac", artist="Zoë", title="Night", BPM="126", INITIALKEY="Fm")
    library.rescan()
    assert names(library) == ["01.flac", "calm.flac"]
    assert (library.track("zoe night").genre, markers.of_file(music / "01.flac").edits) == ("Garage", {2.5: "Drop"})
    library.export(library.tracks(), tmp_path / "out.xml")
    assert '<POSITION_MARK Name="Drop" Type="0" Start="2.500" Num="-1"/>' in (tmp_path / "out.xml").read_text()


def test_a_playlist_is_a_crate_that_keeps_a_track_which_moves(library, music, tmp_path):
    (tmp_path / "Friday.m3u").write_text("music/club.flac\nmusic/calm.flac\n")
    library.add(tmp_path / "Friday.m3u")
    (music / "club.flac").rename(music / "renamed.flac")
    for _ in range(2):
        assert library.rescan().problems == []
        assert [track.path.stem for track in library.tracks(crate="Friday")] == ["renamed", "calm"]


def test_a_missing_drive_loses_nothing(library, music, tmp_path, monkeypatch):
    forbid_analysis(monkeypatch)
    before = library.tracks()
    music.rename(tmp_path / "unplugged")
    scan = library.rescan()
    assert (scan.missing, scan.problems) == (2, [])
    assert library.tracks() == [replace(track, missing=True) for track in before]
    assert len(library.similar("club.flac")) == 1
    (tmp_path / "unplugged").rename(music)
    library.rescan()
    assert library.tracks() == before


def test_a_removed_track_stays_out_of_a_rescan_and_returns_when_added(library, music, monkeypatch):
    forbid_analysis(monkeypatch)
    library.remove("club.flac")
    library.rescan()
    assert names(library) == ["calm.flac"]
    library.add(music / "club.flac")
    assert names(library) == ["calm.flac", "club.flac"]


def test_a_removed_folder_is_no_longer_looked_at(library, music, clip):
    assert library.remove(music) == 2
    clip(music / "new.flac", 8)
    assert (library.rescan().analysed, names(library)) == (0, [])


def test_a_stopped_scan_keeps_what_was_done_and_resumes(music):
    def interrupt(done, total):
        if done == 1:
            assert len(Library()) == 1  # Another connection sees it already.
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Library(jobs=1, progress=interrupt).add(music)
    scan = Library(jobs=1).rescan()
    assert (scan.analysed, scan.unchanged) == (1, 1)


def test_another_model_analyses_again_only_when_asked_and_is_never_compared(library, music, clip):
    shipped = macroviz.load_model()
    other = Library(model=replace(shipped, legend=replace(shipped.legend, model_hash="other")), jobs=1)
    library.correct("club.flac", bpm=64)
    clip(music / "new.flac", 28)
    scan = other.rescan()
    assert (scan.analysed, scan.other_model) == (1, 2)
    assert [match.track.path.name for match in other.similar("club.flac")] == ["calm.flac"]
    with pytest.raises(MacrovizError, match="different models"):
        other.plan(other.tracks())
    assert other.reanalyze().analysed == 2
    assert other.similar("club.flac")[0].track.path.name == "new.flac"
    assert other.track("club.flac").bpm == 64


def test_a_store_from_a_later_version_is_refused(library):
    with sqlite3.connect(store_path()) as store:
        store.execute("UPDATE versions SET steps = steps + 1 WHERE name = 'library'")
    with pytest.raises(MacrovizError, match="newer format"):
        library.tracks()


def test_the_command_adds_on_all_cores_past_a_bad_file_and_changes_no_file(music, clip, tmp_path):
    (music / "bad.mp3").write_text("not sound")
    clip(music / "more" / "club too.flac", 28)
    files = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in music.rglob("*.*")}
    assert_one_line(run("library", "add", music, "--jobs", 2), "bad.mp3")
    assert {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in music.rglob("*.*")} == files
    assert run("library", "similar", music / "club.flac", "--out", tmp_path / "like.csv").returncode == 0
    rows = list(csv.DictReader((tmp_path / "like.csv").read_text("utf-8-sig").splitlines()))
    assert list(rows[0]) == ["path", "duration_s", "artist", "title", "genre", "style", "bpm", "key", "energy"]
    assert [row["path"] for row in rows] == [str(music / "more" / "club too.flac"), str(music / "calm.flac")]


def test_a_file_outside_the_library_can_be_matched_without_being_added(library, tmp_path, clip):
    assert library.similar(clip(tmp_path / "promo.flac", 28))[0].track.path.name == "club.flac"
    assert len(library) == 2
