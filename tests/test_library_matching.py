"""Searching, matching and planning, on rows whose values are known."""

from dataclasses import replace
from itertools import pairwise, permutations

import numpy as np
import pytest
from click.testing import CliRunner
from made_up_library import LEGEND, stock, titles

from macroviz import Library, MacrovizError
from macroviz.cli.library import command
from macroviz.library import planning
from macroviz.library.catalogue import Catalogue
from macroviz.library.matching import Seed, fits_next, mixes
from macroviz.library.tags import parse_key


@pytest.fixture
def library():
    stock(
        {"title": "Seed", "artist": "Édith", "style": "house"},
        {"title": "Fifth", "artist": "zed", "angle": 20, "key": "E minor", "bpm": 129.0, "energy": 5.8},
        {"title": "Relative", "artist": "Abe", "angle": 30, "key": "C major", "weights": (0.3, 0.2, 0.5)},
        {"title": "Half", "angle": 40, "bpm": 63.0, "energy": 2.0, "genre": "classical"},
        {"title": "Clashing", "angle": 5, "key": "B minor", "energy": 9.0},
        {"title": "Fast", "angle": 10, "bpm": 136.0, "style": "drum_and_bass"},
        {"title": "Unknown", "angle": 15, "bpm": None, "key": None, "energy": None},
        {"title": "Gone", "angle": 1, "missing": True},
        {"title": "Copy", "angle": 0},
    )
    return Library()


def test_sounds_like_goes_by_the_angle_between_sounds(library):
    matches = library.similar("Seed", 4)
    assert titles(matches) == ["Copy", "Clashing", "Fast", "Unknown"]
    assert [match.similarity for match in matches] == pytest.approx(np.cos(np.radians([0, 5, 10, 15])), abs=1e-3)


def test_fits_next_keeps_those_that_mix_and_says_why(library):
    assert [(match.track.title, match.reason) for match in library.next("Seed")] == [
        ("Fifth", "8A → 9A · +1 BPM · a little more energy"),
        ("Relative", "relative major · same tempo · rougher"),
        ("Half", "same key · half time, −2 BPM · calmer"),
    ]


@pytest.mark.parametrize(
    ("angle", "title", "expected"),
    [
        (12, "", ["Other", "Far"]),
        (-30, "", ["Playing", "Playing as FLAC", "Other", "Far"]),
        (-30, "THE BAND – other", ["Playing", "Playing as FLAC", "Far"]),
    ],
)
def test_what_is_playing_is_not_suggested_after_itself(angle, title, expected):
    others = {"title": "Other", "artist": "The Band", "angle": 32}, {"title": "Far", "angle": 80}
    stock({"title": "Playing"}, {"title": "Playing as FLAC", "angle": 0.2}, *others)
    vector = np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])
    heard = Seed(LEGEND.model_hash, vector, 128.0, "A minor", is_heard=True, title=title)
    assert titles(fits_next(Catalogue().refreshed(), heard, 10)) == expected


def test_corrections_win_and_can_be_taken_back(library):
    library.correct("Clashing", key="Am")
    assert titles(library.next("Seed"))[0] == "Clashing"
    library.correct("Clashing", key="")
    assert "Clashing" not in titles(library.next("Seed"))
    for wrong in {"bpm": 0}, {"bpm": float("nan")}, {"bpm": "fast"}, {"key": "H"}:
        with pytest.raises(MacrovizError, match="is not a"):
            library.correct("Seed", **wrong)


def test_a_tag_fills_in_only_where_the_analysis_is_unsure():
    tagged = {"tag_bpm": 90.0, "tag_key": "D major"}
    stock({"title": "Sure", **tagged}, {"title": "Unsure", "bpm": None, "key": None, **tagged})
    assert [(track.bpm, track.key) for track in Library().tracks()] == [(128, "A minor"), (90, "D major")]


def test_vectors_of_another_model_and_length_are_never_compared(library):
    wide = {"vector": np.array([1, 0, 0, 0], "<f2").tobytes()}
    stock({"title": "Other", **wide}, {"title": "Its like", **wide}, legend=replace(LEGEND, model_hash="other"))
    assert titles(library.similar("Other")) == ["Its like"]
    assert not {"Other", "Its like"} & set(titles(library.similar("Seed", 99)))


def test_filters_and_sorting(library):
    assert titles(library.tracks("EDITH see")) == ["Seed"]
    assert titles(library.tracks(style=["Drum & Bass", "classical"])) == ["Half", "Fast"]
    assert titles(library.tracks(bpm=(129, 140), key=["9A", "Am"], energy=(5.5, 10))) == ["Fifth"]
    assert titles(library.tracks(sort="artist"))[:3] == ["Relative", "Seed", "Fifth"]
    assert titles(library.tracks(sort="key"))[-4:] == ["Relative", "Fifth", "Clashing", "Unknown"]
    by_tempo = titles(library.tracks(sort="bpm", descending=True))
    assert (by_tempo[0], by_tempo[-2:]) == ("Fast", ["Half", "Unknown"])
    assert titles(library.tracks(sort="title")) == sorted(titles(library.tracks()))


def test_a_refreshed_catalogue_equals_one_read_afresh(library):
    earlier = Catalogue().refreshed()
    assert earlier.refreshed() is earlier
    library.remove("Fifth")
    library.correct("Half", bpm=126)
    stock({"title": "Later"})
    refreshed, afresh = earlier.refreshed(), Catalogue().refreshed()
    assert refreshed.tracks(range(len(refreshed))) == afresh.tracks(range(len(afresh)))
    assert len(afresh) == len(earlier)


def test_a_set_finds_the_one_order_in_which_every_pair_mixes():
    hours = np.random.default_rng(0).permutation(10).tolist()
    stock(*({"title": f"{hour}", "key": parse_key(f"{hour + 1}A"), "energy": 4 + hour / 3} for hour in hours))
    library = Library()
    assert titles(library.plan(library.tracks(), "rise")) == list("0123456789")
    assert titles(library.plan(library.tracks(), "fall")) == list("9876543210")


def test_a_set_builds_to_its_peak_and_still_mixes():
    random = np.random.default_rng(1)
    keys = [parse_key(f"{hour}A") for hour in random.integers(7, 11, 24)]
    stock(*({"title": f"{n}", "key": key, "energy": random.uniform(3, 9)} for n, key in enumerate(keys)))
    planned = (library := Library()).plan(library.tracks(), "peak")
    assert all(mixes(*pair) for pair in pairwise(planned))
    early, _, peak, end = (np.mean([track.energy for track in part]) for part in np.split(planned, [6, 15, 21]))
    assert early + 1 < end < peak


@pytest.mark.parametrize("seed", range(3))
def test_annealing_reaches_the_best_of_all_orders(seed):
    mixing, position = np.random.default_rng(seed).random((2, 7, 7))
    orders = np.array(list(permutations(range(7))))
    costs = mixing[orders[:, :-1], orders[:, 1:]].sum(axis=1) + position[np.arange(7), orders].sum(axis=1)
    assert planning._anneal(mixing, position).tolist() == orders[costs.argmin()].tolist()


def test_tracks_may_be_named_in_any_way_and_a_slip_gets_our_own_error(library, tmp_path):
    assert library.transitions(["Seed", library.next("Seed")[0]])[1].startswith("8A → 9A")
    for named in "Fifth", ["Fifth"], library.track("Fifth"):
        library.export(named, tmp_path / "a.m3u8")
        assert (tmp_path / "a.m3u8").read_text().split()[-1] == "/music/Fifth.mp3"
    library.save_crate("One", ["Seed"])
    library.save_crate("Two", ["Fifth"])
    library.correct("Seed", genre="Mine")
    for slip, cause in [
        (lambda: library.export([1], tmp_path / "a.csv"), "a path is needed"),
        (lambda: library.save_crate(3, ["Seed"]), "must be text"),
        (lambda: library.correct("Seed", genre=["house"]), "must be text"),
        (lambda: library.save_labels(tmp_path / "a.csv", "crates", ["One", "Two", "Tree"]), "Tree: no such crate"),
        (lambda: library.save_labels(tmp_path / "a.csv", "corrections", ["mine", "Yours"]), "Yours: no track"),
    ]:
        with pytest.raises(MacrovizError, match=cause):
            slip()


def test_commands_print_tables_and_refuse_a_vague_name(library):
    def said(*arguments):
        return CliRunner().invoke(command, arguments, catch_exceptions=False).output.splitlines()

    assert said("next", "seed", "--count", "1")[1].endswith("zed - Fifth  8A → 9A · +1 BPM · a little more energy")
    assert "clash" in said("plan", "Seed", "Clashing")[2]
    assert "not both" in said("plan", "Seed", "Clashing", "--key", "8A")[-1]
    assert said("plan", "--search", "nothing") == ["macroviz: no track matches"]
    assert said("correct", "Seed", "--bpm", "64", "--key", "1B")[1].split()[:3] == ["House", "64.0", "1B"]
    assert said("remove", "--missing") == ["1 removed"]
    assert len(said("list", "--key", "8A")) == 1 + 3
    with pytest.raises(MacrovizError, match="8 tracks match"):
        said("similar", "music")


@pytest.mark.parametrize("name", ["classical", "Classical", "Classical music"])
def test_the_genre_is_told_from_the_corner_and_answers_to_either_name(library, name):
    library.correct("Seed", genre=name)
    [found] = library.tracks("Seed", style=name)
    assert (found.title, found.genre, found.label) == ("Seed", "classical", "Classical music")
