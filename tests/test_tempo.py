"""The steady tempo."""

import numpy as np
import pytest
from sounds import drums, mono

import macroviz

RATE = 16_000


def hear(*parts, **options):
    return macroviz.analyze(np.concatenate(parts), sample_rate=RATE, **options)


def transitions(readings):
    return [event for event in readings.events if event.type == "transition"]


@pytest.fixture(scope="module")
def music(demo):
    return {"classical": mono(demo)[RATE : 17 * RATE]}


@pytest.mark.parametrize(("bpm", "kicks"), [(70, (0, 2)), (128, (0, 1, 2, 3)), (174, (0, 2.5)), (123.4, (0, 2))])
def test_the_tempo_of_drum_patterns_is_right_to_half_a_bpm(bpm, kicks):
    readings = hear(drums(bpm, 20, kicks=kicks))
    assert set(readings["state"]) == {"music"}
    np.testing.assert_allclose(readings["bpm"][readings["time"] >= 8], bpm, atol=0.5)


@pytest.mark.parametrize(("tempo_range", "expected"), [((60, 100), 87), ((120, 180), 174)])
def test_a_tempo_range_settles_half_and_double(tempo_range, expected):
    assert hear(drums(174, 15, kicks=(0, 2.5)), tempo_range=tempo_range)[-1].bpm == pytest.approx(expected, abs=0.5)


def test_the_tempo_lets_go_at_a_transition(music):
    readings = hear(drums(128, 30, kicks=(0, 1, 2, 3)), music["classical"])
    [change] = transitions(readings)
    assert not (np.abs(readings["bpm"][readings["time"] >= change.time + 12] - 128) < 1).any()


def test_a_cello_has_no_tempo(music):
    assert hear(music["classical"]).sections()[0].bpm is None
