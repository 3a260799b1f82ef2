"""`macroviz analyze`, and how `macroviz` refuses to open a window, run as real commands."""

import csv
import json
import os
import signal
import subprocess

import av
import numpy as np
import pytest
from commands import COMMAND, assert_one_line, run
from made_up import LEGEND, made_up
from sounds import load, save
from virtual_card import wait_for

from macroviz import analyze
from macroviz.outputs.journal import JournalWriter
from macroviz.session import batch_plan


@pytest.fixture(autouse=True)
def no_display(monkeypatch, tmp_path):
    for name in "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def crate(tmp_path_factory, demo):
    folder, music = tmp_path_factory.mktemp("crate"), load(demo)
    for name, start_s in ("calm/a.flac", 2), ("loud/a.flac", 40), ("=1+1 é.MP3", 20):
        (folder / name).parent.mkdir(exist_ok=True)
        save(folder / name, music[start_s * 48_000 : (start_s + 14) * 48_000])
    (folder / "cover.jpg").write_bytes(b"\xff\xd8")
    return folder


def rows(path):
    with open(path, encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
        return list(csv.DictReader(file))


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_file_gives_its_sections_and_every_format_without_a_display(demo, tmp_path):
    forms = "csv", "json", "cue", "labels", "png"
    result = run("analyze", demo, "--out", "out", "--features", *(f"--format={form}" for form in forms))
    assert (result.returncode, result.stderr) == (0, "")
    assert [line.split()[2] for line in result.stdout.splitlines()[2:5]] == ["Classical", "Downtempo", "Metal"]
    assert set(files(tmp_path / "out")) == {f"demo.opus.{form}" for form in forms}
    expected, table = analyze(demo, features=True), rows("out/demo.opus.csv")
    assert list(table[0]) == expected.columns
    np.testing.assert_allclose([float(row["groovy"] or "nan") for row in table], expected["groovy"], atol=1e-4)
    with av.open("out/demo.opus.png") as picture:
        pixels = next(picture.decode()).to_ndarray(format="rgb24").astype(int)
    strip = pixels[pixels.max(axis=2).mean(axis=1).argmax()]
    assert [strip[x - 60 : x + 60].mean(axis=0).argmax() for x in (400, 900, 1400)] == [2, 1, 0]  # Blue, green, red.


def test_a_folder_keeps_its_paths_and_gives_the_same_with_any_number_of_jobs(crate, tmp_path):
    one, two = (run("analyze", crate, "--out", jobs, "--jobs", jobs, "--tracks", "tracks.csv") for jobs in (1, 2))
    assert (one.returncode, one.stderr, one.stdout) == (0, "", two.stdout)
    assert set(files(tmp_path / "1")) == {"calm/a.flac.csv", "loud/a.flac.csv", "=1+1 é.MP3.csv"}
    assert files(tmp_path / "1") == files(tmp_path / "2")
    assert [row["genre"] for row in rows("tracks.csv")] == ["electronic", "classical", "metal_punk"]
    assert [line.split()[0] for line in one.stdout.splitlines()] == ["Genre", "Downtempo", "Classical", "Metal"]


def test_each_bad_file_gets_one_line_and_the_rest_are_done(crate, tmp_path):
    (tmp_path / "empty.mp3").touch()
    (tmp_path / "text.mp3").write_text("words " * 100)
    (tmp_path / "hollow").mkdir()
    save(tmp_path / "short.wav", np.zeros((48_000, 1)))
    bad = ["hollow", "missing.mp3", "empty.mp3", "text.mp3", "short.wav"]
    result = run("analyze", *bad, crate / "calm", "--out", "out")
    assert result.returncode == 1
    assert [line.split(": ")[1] for line in result.stderr.splitlines()] == bad
    assert set(files(tmp_path / "out")) == {"a.flac.csv"}


def test_two_inputs_never_share_an_output(crate, tmp_path):
    (tmp_path / "list.m3u").write_text(f"{crate}/calm/a.flac\n{crate}/loud/a.flac\n")
    result = run("analyze", "list.m3u", crate / "calm", "--out", "out")
    assert (result.returncode, result.stderr) == (0, "")
    genres = {name: rows(f"out/{name}")[-1]["genre"] for name in files(tmp_path / "out")}
    assert genres == {"calm/a.flac.csv": "classical", "loud/a.flac.csv": "metal_punk"}


def test_names_that_a_disk_may_take_for_one_are_numbered():
    tasks = batch_plan.plan(["a.mp3", "A.mp3", "a (2).mp3"], exporting=True).tasks
    assert [str(task.name) for task in tasks] == ["a.mp3", "A (3).mp3", "a (2).mp3"]


def test_the_track_table_never_overwrites_an_export(crate, tmp_path):
    assert_one_line(run("analyze", crate / "calm", "--out", "out", "--tracks", "out/../out/a.flac.csv"), "overwrite")
    assert not files(tmp_path / "out")


def test_what_a_folder_leaves_out_is_named(crate, tmp_path):
    (tmp_path / "a.flac").symlink_to(crate / "calm/a.flac")
    (tmp_path / "bought.m4p").write_text("locked")
    result = run("analyze", ".")
    assert (result.returncode, "bought.m4p" in result.stderr, "Classical" in result.stdout) == (0, True, True)


def test_a_journal_is_exported_as_it_was_recorded(tmp_path):
    readings = made_up([("classical", 20), ("speech", 10)])
    with JournalWriter(tmp_path / "night.mvj", LEGEND, source="FM", started_at=1.8e9, on_trouble=print) as writer:
        writer.write(readings)
    assert "Speech" in run("analyze", "night.mvj", "--out", ".", "--format", "json").stdout
    document = json.loads((tmp_path / "night.mvj.json").read_text())
    assert (document["source"], document["readings"]) == ("FM", list(readings))


def test_what_is_wrong_for_every_file_is_said_once(crate, tmp_path):
    (tmp_path / "file").touch()
    assert_one_line(run("analyze", crate, "--model", "file"), "file", "not a model")
    assert_one_line(run("analyze", crate, "--out", "file/out"), "file/out")


def test_a_closed_pipe_is_quiet_and_the_files_are_still_written(crate, tmp_path):
    for options in [], ["--out", "out"]:
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen([*COMMAND, "analyze", crate, *options], **pipes) as process:
            process.stdout.close()
            assert (process.stderr.read(), process.wait()) == (b"", 0)
    assert len(files(tmp_path / "out")) == 3


def test_ctrl_c_is_quiet_and_leaves_no_worker_or_half_file(demo, tmp_path):
    (tmp_path / "many").mkdir()
    for number in range(300):
        (tmp_path / f"many/{number}.opus").symlink_to(demo)
    command = [*COMMAND, "analyze", "many", "--out", "out", "--jobs", "2"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, process_group=0) as process:
        wait_for(lambda: list(tmp_path.glob("out/*.csv")))
        os.killpg(process.pid, signal.SIGINT)
        assert process.stderr.read().strip() == b""  # The pipe ends only when every worker has.
    written = files(tmp_path / "out")
    assert process.returncode != 0
    assert len(written) < 300
    assert len(set(written.values())) == 1


def test_the_window_refuses_in_one_line(demo, tmp_path, monkeypatch):
    save(tmp_path / "short.wav", np.zeros((48_000, 1)))
    assert_one_line(run("--demo"), "no display", "macroviz analyze")
    assert_one_line(run("missing.mp3"), "missing.mp3")
    assert_one_line(run("short.wav"), "short.wav", "3 s")
    assert_one_line(run("--demo", "--model", demo), "demo.opus", "not a model")
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    assert_one_line(run("--demo"), "macroviz analyze")


@pytest.mark.parametrize(("library", "package"), [("libEGL.so.1", "libegl1"), ("libxcb-cursor.so.0", "libxcb-cursor0")])
def test_a_missing_qt_library_gets_one_line(tmp_path, monkeypatch, library, package):
    (tmp_path / library).write_text("broken")
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    assert_one_line(run("--demo"), "apt install", package)
