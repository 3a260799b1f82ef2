"""`macroviz train` and `macroviz evaluate` on a small crate, run as real commands."""

import csv
import json
import os
import re
import shutil
import signal
import subprocess
import wave
from pathlib import Path

import numpy as np
import pytest
from commands import COMMAND, assert_one_line, run
from outcomes import page
from sounds import mono, save
from virtual_card import wait_for

import macroviz
from macroviz.features.groups import paper_features

GENRES = {"Strings": 1, "Drum+Bass": 20, "<b>Heavy": 39}  # And where each is in the demo.
TRACKS = 5
LEARNED_S = 9  # Of each part of the demo. The rest is never trained on.
UNHEARD_S = 7


@pytest.fixture(scope="module")
def home(tmp_path_factory, demo):
    """Holds `crate`, in which each track begins a part of the demo at a speed of its own, and a shared `cache`.

    `unheard` has what follows in each part, at two other speeds: under a known artist's name, and a new one's.
    """
    folder, music = tmp_path_factory.mktemp("home"), mono(demo)
    for genre, start_s in GENRES.items():
        for number, suffix in zip(range(TRACKS), ("mp3", "flac", "WAV", "m4a", "ogg"), strict=True):
            (album := folder / "crate" / genre / f"Album {number // 2}").mkdir(parents=True, exist_ok=True)
            samples = np.resize(music[start_s * 16_000 :][: LEARNED_S * 16_000], 27 * 16_000)[:, None]
            tag = "-metadata", f"artist={genre} player {number}"
            save(album / f"{number} é.{suffix}", samples, *tag, "-ar", 22_050, rate=15_000 + 500 * number)
        (folder / "unheard" / genre).mkdir(parents=True)
        samples = music[(start_s + LEARNED_S) * 16_000 :][: UNHEARD_S * 16_000, None]
        for number, rate in (0, 15_750), (TRACKS, 16_250):
            tag = "-metadata", f"artist={genre} player {number}"
            save(folder / "unheard" / genre / f"{number}.flac", np.tile(samples, (2, 1)), *tag, rate=rate)
        (album / "cover.jpg").write_bytes(b"\xff\xd8")
    (album / "broken.mp3").write_text("not sound")
    return folder


@pytest.fixture(autouse=True)
def at_home(home, monkeypatch, user_folders):
    monkeypatch.chdir(home)
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))


@pytest.fixture(scope="module")
def trained(home):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(home / "cache"))
        return run("train", home / "crate", "--out", home / "mine.npz", "--reels", "--axis", "dance=Drum+Bass")


def cached(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("output.pkl")}


def recalls(model, folder=Path("unheard")):
    """For each genre, the share of the windows of its unheard tracks that get it."""
    return [
        np.mean(
            [
                np.mean(macroviz.analyze(path, model=model)["segment_genre"] == genre)
                for path in tracks_of(genre, folder)
            ]
        )
        for genre in GENRES
    ]


def tracks_of(genre, folder):
    return sorted((folder / genre).rglob("*.flac"))


def test_a_crate_gives_a_model_of_its_own_genres(trained, home, demo):
    assert trained.returncode == 0, trained.stderr
    assert re.findall(r"skipped .*/(.*?):", trained.stderr) == ["broken.mp3"]
    model = macroviz.load_model("mine.npz")
    assert model.legend.axes == ("dance", "<b>Heavy", "Strings")
    assert min(recalls(model)) > 0.8
    for genre, axis in zip(GENRES, ("Strings", "dance", "<b>Heavy"), strict=True):
        assert np.nanmean(macroviz.analyze(home / "unheard" / genre / "0.flac", model=model)[axis]) > 0.5

    assert run("analyze", demo, "--model", "mine.npz", "--out", "out").returncode == 0
    with (home / "out" / "demo.opus.csv").open(encoding="utf-8") as file:
        assert {"dance", "loglik_Strings"} <= set(next(csv.reader(file)))


def test_the_shipped_gate_is_carried_over(trained):
    hiss = np.random.default_rng(0).normal(0, 0.1, 5 * 16_000)
    assert set(macroviz.analyze(hiss, sample_rate=16_000, model="mine.npz")["state"]) == {"noise"}


def test_the_report_stands_alone_and_names_stay_text(trained, home):
    tags, text, links = page(home / "mine.html")
    assert (tags.count("svg"), tags.count("table"), links) == (1, 2, [])
    assert tags.count("circle") > 100
    assert "<b>Heavy" in text


def test_each_reel_is_a_minute_of_its_own_cluster(trained, home):
    for path, genre in zip(sorted(home.glob("mine-*.wav")), ("Drum+Bass", "<b>Heavy", "Strings"), strict=True):
        with wave.open(str(path)) as reel:
            assert reel.getnframes() / reel.getframerate() == pytest.approx(60, abs=0.5)
        assert np.mean(macroviz.analyze(path, model="mine.npz")["segment_genre"] == genre) > 0.8


def test_one_seed_gives_one_model_from_the_cache_on_any_number_of_cores(trained, home):
    before = cached(home / "cache")
    assert run("train", "crate", "--out", "again.npz", "--axis", "dance=Drum+Bass", "--jobs", 1).returncode == 0
    assert (home / "again.npz").read_bytes() == (home / "mine.npz").read_bytes()
    assert cached(home / "cache") == before != {}


def test_a_changed_file_is_heard_again(trained, home):
    before, track = cached(home / "cache"), home / "crate" / "Strings" / "Album 0" / "1 é.flac"
    os.utime(track)
    assert run("train", "crate", "--out", "touched.npz").returncode == 0
    assert len(cached(home / "cache")) == len(before) + 1


@pytest.mark.parametrize("how", ["Ctrl-C", "the window's Cancel"])
def test_stopping_keeps_the_cached_work_and_the_old_model(tmp_path, monkeypatch, how):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (old := tmp_path / "old.npz").write_bytes(b"a good model")
    command = [*COMMAND, "train", "crate", "--out", old, "--progress-lines"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, **pipes, text=True, start_new_session=True) as trainer:
        next(line for line in trainer.stdout if json.loads(line)["done"] > 0.1)
        if how == "Ctrl-C":
            os.killpg(trainer.pid, signal.SIGINT)
        else:
            trainer.stdin.close()
        assert trainer.wait(20) == 130
        assert [line for line in trainer.stderr if "broken.mp3" not in line] == []
    wait_for(lambda: subprocess.run(["pgrep", "-g", str(trainer.pid), "-r", "R,S,D"]).returncode)
    assert len(cached(tmp_path / "cache")) >= 2
    assert old.read_bytes() == b"a good model"


@pytest.mark.parametrize(
    ("options", "axes", "tables"),
    [(["--method=classification"], 3, 2), (["--method=clustering", "--clusters=2"], 2, 3)],
)
def test_the_papers_methods_give_ordinary_models(home, options, axes, tables):
    result = run("train", "crate", "--out", "paper.npz", "--generations", 2, *options)
    assert result.returncode == 0, result.stderr
    model = macroviz.load_model("paper.npz")
    chosen = model.training["chosen_features"]
    assert set(chosen) < set(paper_features())
    assert (len(model.legend.axes), model.mixtures.means.shape[1]) == (axes, len(chosen))
    assert np.mean(recalls(model)) > 0.6  # Any constant answer gets a third.
    tags, text, _ = page(home / "paper.html")
    assert (tags.count("svg"), tags.count("table")) == (2, tables)
    assert ", ".join(chosen) in text


def test_evaluate_agrees_with_analyze_and_warns_of_known_artists(trained, home, tmp_path):
    shutil.copytree(home / "unheard", folder := tmp_path / "unheard")
    tracks_of("Strings", folder)[0].rename(folder / "Drum+Bass" / "misfiled.flac")
    result = run("evaluate", folder, "--model", "mine.npz")
    assert "3 of the 6 artists were in training" in result.stderr
    per_segment, per_clip = re.findall(r"([\d.]+)%  \(95% interval ([\d.]+)% to ([\d.]+)%", result.stdout)
    assert float(per_clip[1]) < float(per_clip[0]) == round(100 * (1 + 1 + 2 / 3) / 3, 1) < float(per_clip[2])
    assert float(per_segment[0]) == pytest.approx(100 * np.mean(recalls("mine.npz", folder)), abs=0.06)


def test_too_little_is_refused_at_once_saying_what_is_needed(home, tmp_path):
    shutil.copytree(home / "crate" / "Strings", tmp_path / "Strings")
    assert_one_line(run("train", tmp_path, "--out", "no.npz"), "2 to 100 genres", "found 1")
    shutil.copytree(home / "crate" / "Drum+Bass" / "Album 0", tmp_path / "Thin")
    assert_one_line(run("train", tmp_path, "--out", "no.npz"), "5 readable tracks and 2 minutes", "Thin has 2")
    assert_one_line(run("train", tmp_path, "--out", "song.mp3"), "song.mp3", ".npz")
    assert_one_line(run("evaluate", tmp_path), "named after a genre of the model")
    assert not (home / "no.npz").exists()


def test_evaluate_scores_the_styles_too_in_tables_that_fit_a_terminal(home, tmp_path):
    track = home / "unheard" / "Drum+Bass" / "0.flac"
    heard = macroviz.analyze(track)["segment_style"]
    likeliest = max(macroviz.load_model().legend.styles, key=list(heard).count)
    never = next(style for style in macroviz.load_model().legend.styles if style not in heard)
    for inner in likeliest, never, "An album":
        (tmp_path / "electronic" / inner).mkdir(parents=True)
        shutil.copy(track, tmp_path / "electronic" / inner)
    result = run("evaluate", tmp_path, "--jobs", 1)
    genres, styles = result.stdout.split("Styles: ")
    assert (genres[:7], styles[:7]) == ("3 files", "2 files")
    per_segment = float(re.search(r"segment: +([\d.]+)%", styles)[1])
    assert 0 < per_segment == pytest.approx(100 * np.mean(heard == likeliest) / 2, abs=0.06)
    assert max(map(len, result.stdout.splitlines())) <= 110
