"""Changes of track, live and in hindsight, and the values that hindsight settles."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import LEGEND, made_up
from scipy import signal
from scipy.special import expit
from sounds import mono

import macroviz
from macroviz.outputs.journal import JournalWriter, read_journal
from macroviz.tracking.events import Event
from macroviz.tracking.hindsight import Hindsight, hindsight, settle_track
from macroviz.tracking.key_names import KEYS
from macroviz.tracking.readings import Readings
from macroviz.tracking.recurrent import Lstm, LstmState
from macroviz.training.augment.effects import without_drums

RATE = 16_000
STYLED = replace(LEGEND, styles=("house", "techno", "doom"), style_parents=("electronic", "electronic", "metal_punk"))


@pytest.fixture(scope="module")
def loops(demo):
    """Whole bars of the demo's dance music and metal, and the first of them backwards and faster, as another track."""
    samples = mono(demo)
    dance = samples[20 * RATE :][: round(32 * 60 / 121 * RATE)]
    metal = samples[39 * RATE :][: round(40 * 60 / 170 * RATE)]
    return dance, metal, signal.resample(dance[::-1], len(dance) * 4 // 5)


def blended(first, second):
    """With an overlap of 24 s."""
    fade = np.sin(np.linspace(0, np.pi / 2, 24 * RATE))
    both = first[-len(fade) :] * fade[::-1] + second[: len(fade)] * fade
    return np.concatenate([first[: -len(fade)], both, second[len(fade) :]])


@pytest.fixture(scope="module")
def club(loops):
    """Metal with a breakdown and a bass kill blends into a dance loop from 100 to 124 s. Another cuts in at 190."""
    dance, metal, other = loops
    first = np.resize(metal, 124 * RATE)
    first[30 * RATE : 46 * RATE] = without_drums(first[30 * RATE : 46 * RATE], np.random.default_rng(0))
    kill = slice(66 * RATE, 74 * RATE)
    first[kill] = signal.sosfilt(signal.butter(4, 400, "high", fs=RATE, output="sos"), first[kill])
    samples = np.concatenate([blended(first, np.resize(dance, 90 * RATE)), np.resize(other, 50 * RATE)])
    return macroviz.analyze(samples, sample_rate=RATE)


def test_the_number_moves_on_at_a_blend_and_a_cut_but_not_at_a_breakdown_or_a_filter(club):
    blend, cut = (event for event in club.events if event.type == "track")
    assert (blend.number, cut.number) == (2, 3)
    assert 100 < blend.began < blend.time < 130
    assert cut.began == pytest.approx(190, abs=2)
    assert cut.time < 198
    np.testing.assert_array_equal(club["track"], 1 + np.searchsorted([blend.time, cut.time], club["time"], "right"))


def test_a_blend_is_seen_while_it_is_under_way(loops):
    dance, metal, _ = (np.resize(loop, 64 * RATE) for loop in loops)
    readings = macroviz.analyze(blended(dance, metal), sample_rate=RATE)
    under_way = readings["time"][readings["blend"] > 0.5]
    assert 40 < under_way[0] < 60
    assert under_way[-1] < 76


def test_hindsight_places_each_change_and_measures_its_blend(club):
    tracks = club.tracks()
    assert [track.number for track in tracks] == [1, 2, 3]
    assert [track.start for track in tracks] == [0, pytest.approx(112, abs=5), pytest.approx(190, abs=1.5)]
    assert [track.blend for track in tracks] == [0, pytest.approx(24, abs=12), 0]
    assert [track.end for track in tracks] == [tracks[1].start, tracks[2].start, 240]
    assert (tracks[1].genre, tracks[1].bpm) == ("electronic", pytest.approx(121, abs=0.5))


def test_a_journal_gives_the_same_tracks_whole_or_coarse(club, tmp_path):
    with JournalWriter(tmp_path / "a.mvj", club.legend, source="", started_at=None, on_trouble=pytest.fail) as writer:
        writer.write(club)
    for coarse in False, True:
        assert read_journal(tmp_path / "a.mvj", coarse=coarse).readings.tracks() == club.tracks()


def test_refreshing_a_growing_night_gives_what_settling_it_afresh_does(club):
    parts = []
    for turn in range(5):
        parts.append(club.records.copy())
        for name in "time", "since":
            parts[-1][name] += 260 * turn
    night, settled = Readings(club.legend, np.concatenate(parts)), Hindsight()
    for rows in range(100, len(night), 397):
        settled = hindsight(night[:rows], settled)
        assert settled == hindsight(night[:rows])
    assert len(settled.tracks) >= 14


def test_music_after_a_silence_is_the_next_track(demo):
    metal = mono(demo)[39 * RATE : 55 * RATE]
    analyzer = macroviz.Analyzer(RATE, first_track=7)
    readings = analyzer.push(np.concatenate([metal, np.zeros(8 * RATE), metal]))
    assert (readings[0].track, readings[200].track, readings[-1].track) == (7, None, 8)
    assert [(track.start, track.end) for track in readings.tracks()] == [
        pytest.approx(span, abs=0.5) for span in [(0, 16), (24, 40)]
    ]


def test_a_track_goes_on_through_a_few_words_unless_the_music_has_changed(club):
    records = club.records.copy()
    for start_s, end_s in (150, 156), (184, 190):
        records["since"][records["time"] > start_s + 2] = start_s
        records["since"][records["time"] > end_s + 2] = end_s
        records["state"][(records["time"] > start_s + 2) & (records["time"] <= end_s + 2)] = 1
    settled = hindsight(Readings(club.legend, records))
    assert [(track.start, track.end) for track in settled.tracks[1:]] == [(settled.tracks[0].end, 184), (190, 240)]
    assert (settled.section_at(153).state, settled.track_at(153).number, settled.track_at(187)) == ("speech", 2, None)
    assert [part.label for part in settled.contents()].count("speech") == 1


@pytest.mark.parametrize("early_bpm", [60, 240, 173, np.nan])
def test_the_tempo_is_the_one_that_the_readings_came_to(early_bpm):
    readings = made_up([("electronic", 40)])
    readings.records["bpm"] = np.where(readings["time"] < 20, early_bpm, 120)
    assert [part.bpm for part in (*readings.tracks(), *readings.sections())] == [120, 120]


def test_half_and_double_speak_for_one_tempo_against_another():
    readings = made_up([("electronic", 1000)])
    readings.records["bpm"] = np.array([87, 174, 174, 174, 87, 116, 116, 116, 116])[readings["time"].astype(int) % 9]
    assert readings.tracks()[0].bpm == 174


def test_a_track_has_the_genre_style_and_key_that_took_time_to_find():
    readings = made_up([("metal_punk", 60), ("electronic", 60), ("electronic", 60)], legend=STYLED)
    time, records = readings["time"], readings.records
    records["style"] = records["segment_style"] = np.select([time < 80, time < 135], [-1, 0], 1)
    records["genre"][(time > 62) & (time < 80)] = -1
    records["key"] = np.select([time < 85, time < 125], [KEYS.index("E minor"), KEYS.index("C major")], -1)
    records["energy"] = np.where(time < 61.5, 9, 5)
    assert [(track.genre, track.style, track.key, track.energy) for track in readings.tracks()] == [
        ("metal_punk", "", "E minor", 9),
        ("electronic", "house", "C major", 5),
        ("electronic", "techno", "", 5),
    ]
    assert [(section.start, section.style) for section in readings.sections()] == [
        (0, ""),
        (60, "house"),
        (120, "techno"),
    ]
    assert settle_track(readings, 2, 60, 120) == readings.tracks()[1]


def test_music_that_was_never_named_stays_unsure():
    readings = made_up([("electronic", 60)])
    readings.records["genre"][readings["time"] > 8] = -1
    assert (readings.tracks()[0].genre, readings.sections()[0].label) == ("", "music")


@pytest.mark.parametrize("lag_s", [-8, 0, 8])
def test_each_track_has_its_own_title_though_titles_come_early_or_late(lag_s):
    titles = [Event("title", max(start_s + lag_s, 0), text=text) for start_s, text in [(0, "A"), (18, "B"), (90, "")]]
    readings = made_up([("electronic", 18), ("electronic", 72), ("electronic", 40)], events=titles)
    assert [track.title for track in readings.tracks()] == ["A", "B", ""]
    assert len(readings.sections()) == 1


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(st.sampled_from(["classical", "electronic", "speech", "noise"]), st.sampled_from([0.5, 1, 3, 30]))
    )
)
def test_sections_cover_everything_and_none_is_a_scrap(parts):
    parts = [("classical", 5), *parts, ("metal_punk", 5)]
    settled = hindsight(made_up(parts))
    assert (settled.sections[0].start, settled.sections[-1].end) == (0, sum(seconds for _, seconds in parts))
    for before, after in pairwise(settled.sections):
        assert before.end == after.start
        assert before.label != after.label
    assert min(part.end - part.start for part in (*settled.sections, *settled.tracks)) >= 2


def test_the_memory_follows_the_usual_equations():
    random = np.random.default_rng(0)
    gates, output = random.normal(size=(4, 3, 6)), random.normal(size=(2, 4))
    halved = gates * np.array([0.5, 0.5, 0.5, 1])[:, None, None]
    memory = LstmState(Lstm(halved.reshape(12, 6).astype(np.float32), output.astype(np.float32)))
    hidden = cell = np.zeros(3)
    for inputs in random.normal(size=(10, 2)):
        admit, keep, show, candidate = gates @ [*inputs, *hidden, 1]
        cell = expit(keep) * cell + expit(admit) * np.tanh(candidate)
        hidden = expit(show) * np.tanh(cell)
        memory.inputs[:, 0] = inputs
        np.testing.assert_allclose(memory.step()[:, 0], output @ [*hidden, 1], atol=1e-5)
