"""The steady tempo, and the beats that are foretold."""

import numpy as np
import pytest
from patterns import RATE, between, cadences, dotted_eighths, four_to_the_floor, hear, with_breakdown
from sounds import drums, mono

import macroviz


@pytest.fixture(scope="module")
def cello(demo):
    return mono(demo)[RATE : 17 * RATE]


def flashes(readings, start_s, end_s=np.inf):
    """Each `next_beat` that falls before the following reading."""
    beats, times = between(readings, "next_beat", start_s, end_s), between(readings, "time", start_s, end_s)
    return beats[beats - times <= 0.1 + 1e-6]


def errors_s(beats, bpm, first_s=0):
    return (beats - first_s + 30 / bpm) % (60 / bpm) - 30 / bpm


@pytest.mark.parametrize(("bpm", "kicks"), [(70, (0, 2)), (128, (0, 1, 2, 3)), (174, (0, 2.5)), (123.4, (0, 2))])
def test_the_tempo_of_drum_patterns_is_right_to_a_fifth_of_a_bpm(bpm, kicks):
    np.testing.assert_allclose(between(hear(drums(bpm, 20, kicks=kicks)), "bpm", 8), bpm, atol=0.2)


@pytest.mark.parametrize("bpm", [120, 140, 160])
def test_a_riff_in_dotted_eighths_does_not_outvote_the_drums(bpm):
    readings = hear(four_to_the_floor(bpm, 15) + dotted_eighths(bpm, 15))
    np.testing.assert_allclose(between(readings, "bpm", 6), bpm, atol=0.5)


def test_drums_that_join_a_riff_correct_its_tempo():
    readings = hear(with_breakdown(128, 0, 15, 32, dotted_eighths(128, 32)))
    assert readings[-1].bpm == pytest.approx(128, abs=0.5)


@pytest.mark.parametrize(("tempo_range", "expected"), [((60, 100), 87), ((120, 180), 174)])
def test_a_tempo_range_settles_half_and_double(tempo_range, expected):
    assert hear(drums(174, 15, kicks=(0, 2.5)), tempo_range=tempo_range)[-1].bpm == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize("in_a_breakdown", [False, True])
def test_the_range_changes_on_a_running_analyzer_without_a_gap(in_a_breakdown):
    samples = with_breakdown(160, 15 if in_a_breakdown else 30, 30, 30, cadences(9, "minor", 30, bpm=160)).astype(
        np.float32
    )
    analyzer = macroviz.Analyzer(RATE)
    assert analyzer.push(samples[: 20 * RATE])[-1].bpm == pytest.approx(160, abs=0.5)
    analyzer.tempo_range = (60, 100)
    after = analyzer.push(samples[20 * RATE : 24 * RATE])
    assert len(after) == 40
    assert np.isfinite(after["bpm"]).all()
    np.testing.assert_allclose(after["bpm"][5:], 80, atol=0.5)


def test_a_range_that_holds_no_multiple_of_the_tempo_shows_none():
    samples, analyzer = four_to_the_floor(120, 16), macroviz.Analyzer(RATE)
    analyzer.push(samples[: 10 * RATE])
    analyzer.tempo_range = (135, 145)
    assert np.isnan(analyzer.push(samples[10 * RATE :])["bpm"][5:]).all()


@pytest.mark.parametrize("tempo_range", [(150, 120), (10, 100), "fast"])
def test_a_bad_range_is_refused_and_the_old_one_kept(tempo_range):
    analyzer = macroviz.Analyzer(RATE, tempo_range=(60, 100))
    with pytest.raises(macroviz.MacrovizError, match=r"tempo.range"):
        analyzer.tempo_range = tempo_range
    assert analyzer.tempo_range == (60, 100)


@pytest.mark.parametrize(("bpm", "kicks"), [(174, (0, 2.5)), (100, (0, 2)), (132, (0, 1, 2, 3))])
def test_a_new_tempo_is_followed_within_seconds_and_never_blanks(bpm, kicks):
    readings = hear(four_to_the_floor(124, 20), drums(bpm, 15, kicks=kicks))
    assert np.isfinite(between(readings, "bpm", 5)).all()
    np.testing.assert_allclose(between(readings, "bpm", 28), bpm, rtol=0.01)
    assert np.abs(errors_s(flashes(readings, 28), bpm, first_s=20)).max() < 0.03


def test_the_tempo_lets_go_when_music_without_a_pulse_follows(cello):
    assert np.isnan(hear(four_to_the_floor(128, 30), cello)["bpm"][-1])


def test_a_cello_has_no_tempo_and_no_beats(cello):
    readings = hear(cello)
    assert readings.sections()[0].bpm is None
    assert (np.isnan(readings["next_beat"]) == np.isnan(readings["bpm"])).all()


@pytest.mark.parametrize("bpm", [128, 120, 97.3, 150])
def test_steady_beats_are_foretold_evenly_and_on_the_kicks_onset(bpm):
    readings = hear(four_to_the_floor(bpm, 25))
    ahead_s = between(readings, "next_beat", 5) - between(readings, "time", 5)
    assert ahead_s.min() > 0
    assert ahead_s.max() < 60 / bpm + 0.01
    beats = flashes(readings, 8)
    np.testing.assert_allclose(np.diff(beats), 60 / bpm, atol=0.003)
    assert np.abs(errors_s(beats, bpm)).max() < 0.006


@pytest.mark.parametrize("riff", [0, 1])
def test_the_beat_is_held_through_a_breakdown(riff):
    melody = cadences(9, "minor", 45, bpm=128) + riff * dotted_eighths(128, 45)
    readings = hear(with_breakdown(128, 22.5, 37.5, 45, melody))
    np.testing.assert_allclose(between(readings, "bpm", 8), 128, atol=0.5)
    beats = flashes(readings, 8)
    np.testing.assert_allclose(np.diff(beats), 60 / 128, atol=0.03)
    assert np.abs(errors_s(beats, 128)).max() < 0.03


def test_the_beats_follow_a_pitch_fader():
    steady = four_to_the_floor(125, 30)
    seconds = np.arange(28 * RATE) / RATE
    played_s = np.cumsum(np.interp(seconds, [12, 22], [1, 1.06])) / RATE
    readings = hear(np.interp(played_s * RATE, np.arange(len(steady)), steady))
    assert np.abs(errors_s(np.interp(flashes(readings, 8, 27.5), seconds, played_s), 125)).max() < 0.07
    assert readings[-1].bpm == pytest.approx(125 * 1.06, abs=0.7)
