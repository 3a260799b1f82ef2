"""The key and its names, and the energy."""

from pathlib import Path

import librosa
import numpy as np
import pytest
from patterns import RATE, between, cadences, four_to_the_floor, hear, with_breakdown
from sounds import drums, mono, partials

import macroviz
from macroviz.features.extractor import Extractor
from macroviz.features.pitch import chroma
from macroviz.tracking.key import tuning_of
from macroviz.tracking.key_names import KEYS, camelot, camelot_steps


def song(key, seconds, speed=1.0):
    is_minor, tonic = divmod(KEYS.index(key), 12)
    return cadences(tonic, "minor" if is_minor else "major", seconds, speed=speed) + drums(120 * speed, seconds) / 2


def last_pitches(samples):
    return list(Extractor(["rms"]).push(samples))[-1].details[-1].pitches


def test_camelot_agrees_with_the_printed_wheel():
    minor = "G# D# A# F C G D A E B F# C#".split()  # noqa: SIM905
    major = "B F# C# G# D# A# F C G D A E".split()  # noqa: SIM905
    assert [camelot(f"{note} minor") for note in minor] == [f"{hour}A" for hour in range(1, 13)]
    assert [camelot(f"{note} major") for note in major] == [f"{hour}B" for hour in range(1, 13)]
    assert camelot("") == ""
    assert {key for key in KEYS if camelot_steps("G# minor", key) == 1} == {"C# minor", "D# minor", "B major"}


def test_chroma_tells_semitones_apart_in_the_bass():
    for note in range(12):
        samples = partials(librosa.midi_to_hz([28 + note, 67 + note]), 4)
        assert chroma(last_pitches(samples))[-1].argmax(axis=1).tolist() == [(4 + note) % 12, (7 + note) % 12]


@pytest.mark.parametrize("semitones", [-0.3, 0, 0.15, 0.5])
def test_the_tuning_is_found_to_a_few_cents(semitones):
    pitches = last_pitches(cadences(2, "major", 4, speed=2 ** (semitones / 12)))
    assert tuning_of(pitches) == pytest.approx(semitones, abs=0.06)


@pytest.mark.parametrize("key", KEYS[::5])
def test_cadences_give_their_key(key):
    assert set(between(hear(song(key, 15)), "key", 10)) == {key}


@pytest.mark.parametrize(("speed", "key"), [(0.98, "A minor"), (1.03, "A minor"), (1.05, "A# minor")])
def test_music_off_speed_has_the_nearest_key(speed, key):
    assert set(between(hear(song("A minor", 15, speed)), "key", 10)) == {key}


def test_a_new_key_is_followed_and_a_short_excursion_is_not():
    assert set(between(hear(song("C major", 60), song("F# minor", 25)), "key", 76)) == {"F# minor"}
    assert set(between(hear(song("C major", 32), song("D major", 4), song("C major", 12)), "key", 10)) == {"C major"}


@pytest.mark.parametrize("kicks", [(0, 2), (0, 1, 2, 3)])
def test_drums_alone_have_no_key(kicks):
    assert set(hear(drums(128, 15, kicks=kicks))["key"]) == {""}


def test_the_demos_metal_has_more_energy_than_its_cello(demo):
    readings = macroviz.analyze(demo)
    assert 0 < between(readings, "energy", 3, 17).max() < 4.5 < between(readings, "energy", 44, 54).min() < 10


def test_a_breakdown_has_less_energy_than_the_drop():
    readings = hear(with_breakdown(128, 15, 30, 40, cadences(9, "minor", 40)))
    assert between(readings, "energy", 21, 30).max() + 1 < between(readings, "energy", 36).min()


def test_nothing_here_depends_on_the_gain(demo):
    samples = mono(demo)[20 * RATE : 36 * RATE]
    loud, quiet = hear(samples), hear(samples / 30)
    assert loud["key"].tolist() == quiet["key"].tolist()
    for column in "energy", "bpm", "next_beat":
        assert np.isfinite(loud[column][-1])
        np.testing.assert_allclose(quiet[column], loud[column], atol=0.01)


def test_nothing_here_depends_on_the_blocks(demo):
    samples, analyzer = mono(demo)[20 * RATE : 36 * RATE], macroviz.Analyzer(RATE)
    parts = [analyzer.push(block) for block in np.array_split(samples, 137)]
    for column in "key", "energy", "bpm", "next_beat":
        live = np.concatenate([part.records[column] for part in parts])
        np.testing.assert_allclose(live, hear(samples).records[column], atol=0.002)


def test_a_model_with_other_features_gives_the_same_music():
    samples = cadences(4, "minor", 12) + four_to_the_floor(128, 12)
    ours = hear(samples).records[-1]
    theirs = hear(samples, model=Path(__file__).parent / "released" / "11bcdca" / "own-paper.npz").records[-1]
    for column in "key", "energy", "bpm", "next_beat":
        assert theirs[column] == pytest.approx(ours[column], abs=0.05)
