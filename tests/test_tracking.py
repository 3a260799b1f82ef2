"""The steady state, genre and character."""

import subprocess
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import signal
from sounds import mono, noise, partials

import macroviz
from macroviz.features.rhythm import LAGS, ROWS
from macroviz.tracking.character import Character
from macroviz.tracking.genre import GENRE_RULES
from macroviz.tracking.steady_label import SteadyLabel
from macroviz.tracking.step import Step

RATE = 16_000
TALK = (
    "Good evening, and welcome back to the late show. That was a new record from a band that you may not know. "
    "In a moment we have the weather, and after that the news from the harbour."
)


def hear(*parts, **options):
    return macroviz.analyze(np.concatenate(parts), sample_rate=RATE, **options)


def labels(readings):
    return [section.label for section in readings.sections()]


def transitions(readings):
    return [event for event in readings.events if event.type == "transition"]


@pytest.fixture(scope="module")
def music(demo):
    samples = mono(demo)
    starts = {"classical": 1, "electronic": 20, "metal_punk": 39}
    return {genre: samples[start * RATE :][: 16 * RATE] for genre, start in starts.items()}


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    path = tmp_path_factory.mktemp("talk") / "talk.wav"
    subprocess.run(["espeak-ng", "-w", path, TALK], check=True)
    return mono(path) / mono(path).std() * 0.1


def test_the_demo_has_three_sections_and_each_leans_to_its_corner(demo):
    readings = macroviz.analyze(demo)
    assert labels(readings) == ["classical", "electronic", "metal_punk"]
    assert [event.type for event in readings.events] == ["transition", "track"] * 2
    assert [np.argmax(section.weights) for section in readings.sections()] == [1, 0, 2]
    for event, section, fade_s in zip(transitions(readings), readings.sections()[1:], (19, 37), strict=True):
        assert (event.began, section.start) == pytest.approx((fade_s, fade_s), abs=3)
        assert event.began < event.time < fade_s + 10


def test_a_long_blend_gives_one_transition(music):
    angle = np.pi / 2 * np.clip(np.arange(80 * RATE) / (30 * RATE) - 2 / 3, 0, 1)
    before, after = (np.resize(music[genre], len(angle)) for genre in ("electronic", "metal_punk"))
    found = transitions(hear(before * np.cos(angle) + after * np.sin(angle)))
    assert [(event.before, event.after) for event in found] == [("electronic", "metal_punk")]


@pytest.mark.parametrize(
    "sound",
    [
        pytest.param(0.3 * partials([1000], 8), id="test tone"),
        pytest.param(0.1 * partials([440], 8), id="tuning fork"),
        pytest.param(0.1 * partials([50, 100, 150, 250], 8, [1, 0.3, 0.5, 0.2]) + noise(8) / 100, id="hum"),
        pytest.param(noise(8), id="white noise"),
        pytest.param(signal.lfilter([0.2], [1, -0.98], noise(8)), id="rumble"),
        pytest.param(0.3 * signal.chirp(np.arange(8 * RATE) / RATE, 50, 8, 7000, "logarithmic"), id="sweep"),
    ],
)
def test_test_signals_are_not_music(sound):
    assert set(hear(sound)["state"]) == {"noise"}


@pytest.mark.parametrize("bed", [0, 0.02])
def test_talk_is_speech_over_a_bed_too(talk, music, bed):
    behind = np.resize(music["electronic"], len(talk))
    assert np.mean(hear(talk + bed * behind / behind.std())["state"] == "speech") > 0.9


def test_a_link_between_two_records_is_a_section(talk, music):
    readings = hear(music["classical"], talk, music["metal_punk"])
    assert labels(readings) == ["classical", "speech", "metal_punk"]
    starts = [section.start for section in readings.sections()]
    np.testing.assert_allclose(starts, [0, 16, 16 + len(talk) / RATE], atol=2.5)


@pytest.mark.parametrize("genre", ["classical", "metal_punk"])
def test_a_pause_is_not_a_change_but_a_silence_is(music, genre):
    assert labels(hear(music[genre], np.zeros(2 * RATE), music[genre])) == [genre]
    readings = hear(music[genre], np.zeros(8 * RATE), music[genre])
    assert labels(readings) == [genre, "silence", genre]
    assert (readings.sections()[1].start, readings.sections()[1].end) == pytest.approx((16, 24), abs=0.5)


def follow(*stretches):
    """Each is (seconds, probabilities, recording). Gives the genre shown at each half second."""
    steady, shown = SteadyLabel(3, 1.5, *GENRE_RULES), []
    for seconds, probabilities, recording in stretches:
        rng = np.random.default_rng(recording)
        signature, periodicity = rng.normal(size=32), rng.normal(size=(ROWS, LAGS))
        for _ in range(2 * seconds):
            steady.step(3 + len(shown) / 2, np.array(probabilities), signature, periodicity)
            shown.append(steady.label)
    return shown


FIRST, SECOND = (0.9, 0.05, 0.05), (0.05, 0.9, 0.05)


def test_new_music_changes_the_genre_within_seconds_and_a_breakdown_does_not():
    assert 0 < follow((60, FIRST, 1), (15, SECOND, 2)).index(1) / 2 - 60 < 5
    assert set(follow((60, FIRST, 1), (15, SECOND, 1), (15, FIRST, 1))) == {0}


def test_a_genre_that_lasts_wins_even_in_a_familiar_sound():
    assert follow((60, FIRST, 1), (75, SECOND, 1))[-1] == 1


def test_a_mistaken_first_guess_is_corrected_and_is_no_transition():
    steady, sound = SteadyLabel(3, 1.5, *GENRE_RULES), (np.ones(32), np.ones((ROWS, LAGS)))
    heard = [(0.55, 0.3, 0.15)] * 4 + [(0.2, 0.7, 0.1)] * 40
    steps = [(steady.step(i / 2, np.array(chances), *sound), steady.label) for i, chances in enumerate(heard)]
    assert (steps[3], steps[16]) == ((False, 0), (False, 1))
    assert not any(changed for changed, _ in steps)


def test_a_riser_in_a_set_is_still_music(music):
    beat = np.resize(music["electronic"], 40 * RATE)
    assert labels(hear(beat, noise(6) * np.linspace(0.3, 1, 6 * RATE), beat)) == ["electronic"]


def test_weak_evidence_names_no_genre():
    steady = SteadyLabel(6, 1.5, *GENRE_RULES)
    for step in range(60):
        steady.step(step / 2, np.array([0.2, 0.2, 0.15, 0.15, 0.15, 0.15]), np.ones(32), np.ones((ROWS, LAGS)))
        assert steady.label == -1


def moves(*stretches):
    character = Character(("groovy", "classical", "rough"))
    weights = np.concatenate([np.tile(weights, (2 * seconds, 1)) for seconds, weights in stretches])
    weights += np.random.default_rng(0).normal(0, 0.02, weights.shape)
    events = []
    for row in range(len(weights)):
        character.step(Step(row / 2, None, SimpleNamespace(weights=weights), row, {"heading": -1}, events))
    return events


def test_a_sustained_move_is_a_change_of_character_and_a_fill_is_not():
    beat, calm, guitars = (0.8, 0.1, 0.1), (0.4, 0.5, 0.1), (0.6, 0.0, 0.4)
    found = moves((40, beat), (15, calm), (40, beat), (20, guitars))
    assert [event.text for event in found] == ["less groovy", "groovier", "rougher"]
    np.testing.assert_allclose([event.began for event in found], [40, 55, 95], atol=2)
    assert moves((40, beat), (3, calm), (40, beat)) == []
