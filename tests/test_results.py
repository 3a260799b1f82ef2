"""A training's results: the advice, the report that carries them, and renaming the axes afterwards."""

import re
from itertools import combinations

import numpy as np
import pytest
from outcomes import MISTAKES, page, save_trained
from sounds import mono

import macroviz
from macroviz.errors import TrainingError
from macroviz.training.report import figures
from macroviz.training.report.advice import advice
from macroviz.training.report.renaming import rename_axes
from macroviz.training.report.results import Results, Scorecard, read_results


def card(shares, artists=30):
    names, counts = [chr(ord("A") + row) for row in range(len(shares))], np.broadcast_to(artists, len(shares))
    return Scorecard(names, shares, counts.tolist(), counts.tolist(), [[1, 0, 0]], [0])


@pytest.mark.parametrize(
    ("shares", "artists", "beginnings"),
    [
        ([[0.9, 0.1], [0.05, 0.95]], 30, ["Nothing stands out"]),
        ([[0.8, 0.2], [0.3, 0.7]], 30, ["B and A are often taken for each other"]),
        ([[0.6, 0.4], [0.0, 1.0]], [6, 6], ["A is taken for B 40%", "Add tracks by other artists to A."]),
        ([[1.0, 0.0], [0.0, 1.0]], [2, 0], ["Add artists to A."]),
        (
            [[0.4, 0.2, 0.2, 0.2], *np.eye(4)[1:].tolist()],
            30,
            ["The mistakes for A are many"],
        ),
    ],
)
def test_the_advice_names_the_fault(shares, artists, beginnings):
    lines = advice(Results("", card(shares, artists), None, [], {}, []))
    assert [line[: len(start)] for line, start in zip(lines, beginnings, strict=True)] == beginnings


def test_seventeen_names_on_one_spot_never_cover_each_other():
    svg = figures.triangle(["x", "y", "z"], card(np.eye(17).tolist()), np.full((17, 3), 1 / 3))
    lines = [int(y) for y in re.findall(r'y="(\d+)" text-anchor="middle" class="mark"', svg)]
    assert len(lines) >= 10
    assert min(abs(one - other) for one, other in combinations(lines, 2)) > 14


def test_renaming_changes_the_names_in_the_model_and_its_report_and_no_reading(tmp_path, demo):
    path, music = save_trained(tmp_path / "mine.npz"), mono(demo)[: 5 * 16_000]
    before = macroviz.analyze(music, sample_rate=16_000, model=path)
    assert "House-like" in page(tmp_path / "mine.html")[1]
    rename_axes(path, ["calm", "<i>warm", "тёмный"])
    after = macroviz.analyze(music, sample_rate=16_000, model=path)
    np.testing.assert_array_equal(after["<i>warm"], before["House"])
    np.testing.assert_array_equal(after["loglik_calm"], before["loglik_Downtempo"])
    tags, text, _ = page(tmp_path / "mine.html")
    assert ("<i>warm" in text, "i" in tags, "House-like" in text) == (True, False, False)
    results = read_results(path, macroviz.load_model(path))
    np.testing.assert_allclose(results.genres.shares, np.array(MISTAKES) / 20)


@pytest.mark.parametrize("name", ["", "a\nb", "bpm", "loglik_a", "centroid", "Calm"])
def test_a_bad_name_is_refused_and_the_model_kept(tmp_path, name):
    before = (path := save_trained(tmp_path / "mine.npz")).read_bytes()
    with pytest.raises(TrainingError):
        rename_axes(path, ["calm", "warm", name])
    assert path.read_bytes() == before


def test_a_page_that_is_not_this_models_report_is_neither_believed_nor_replaced(tmp_path):
    path = save_trained(tmp_path / "mine.npz")
    stale = (report := tmp_path / "mine.html").read_bytes()
    rename_axes(path, ["a", "b", "c"])
    for content in stale, stale[:3000], b"\xff my notes":
        report.write_bytes(content)
        assert read_results(path, macroviz.load_model(path)) is None
        rename_axes(path, ["a", "b", "c"])
        assert report.read_bytes() == content
