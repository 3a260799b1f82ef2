"""Each of the paper's 44 features, against an analytic signal or librosa."""

import json
from pathlib import Path

import librosa
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import fft, stats
from sounds import clicks, mono, noise, partials

from macroviz.features.extractor import Extractor
from macroviz.features.grid import RATE
from macroviz.features.groups import all_features, default_features, paper_features

PINNED = Path(__file__).with_name("pinned_features.json")
NOTES = "c cs d ds e f fs g gs a as b".split()  # noqa: SIM905


def extract(samples, names, step_hops=1):
    return np.concatenate([windows.features for windows in Extractor(names, step_hops=step_hops).push(samples)])


def last_window(samples, names=None):
    names = names or paper_features()
    return dict(zip(names, extract(samples, names)[-1].tolist(), strict=True))


@pytest.fixture(scope="module", params=[8, 30, 46], ids=["cello", "electronic", "metal"])
def music(request, demo):
    return mono(demo)[request.param * RATE :][: 4 * RATE]


def short_spectra(samples):
    """librosa's magnitudes (50 to 7200 Hz, frames) for the 300 frames that end in the last 3 s, and one before."""
    return np.abs(librosa.stft(samples[-3 * RATE - 320 :], n_fft=320, hop_length=160, center=False))[1:145]


def test_there_are_44_and_all_names_differ():
    assert len(set(paper_features())) == len(paper_features()) == 44
    assert len(set(all_features())) == len(all_features())
    assert set(paper_features()) | set(default_features()) == set(all_features())


def test_spectral_shape_agrees_with_librosa_and_scipy(music):
    found, spectra, khz = last_window(music), short_spectra(music)[:, 1:], np.arange(1, 145) * 0.05
    share = spectra / spectra.sum(axis=0)
    moments = np.array(
        [stats.rv_discrete(values=(np.arange(144), p / p.sum())).stats(moments="sk") for p in share.T.astype(float)]
    )
    expected = {
        "centroid": librosa.feature.spectral_centroid(S=spectra, freq=khz),
        "spread": librosa.feature.spectral_bandwidth(S=spectra, freq=khz),
        "rolloff": librosa.feature.spectral_rolloff(S=spectra, freq=khz, roll_percent=0.85),
        "flatness": librosa.feature.spectral_flatness(S=spectra, power=1),
        "entropy": stats.entropy(share) / np.log(144),
        "brightness": share[30:].sum(axis=0),
        "skewness": moments[:, 0],
        "kurtosis": moments[:, 1] + 3,
    }
    for name, values in expected.items():
        assert found[name] == pytest.approx(values.mean(), rel=0.04), name


def test_mfccs_agree_with_librosa():
    samples = noise(4) + 8 * np.convolve(noise(4, seed=1), np.hanning(9) / 4, "same") + partials([700, 2100], 4)
    bank = librosa.filters.mel(sr=RATE, n_fft=320, n_mels=40, fmax=7200, htk=True, norm=None)[:, 1:145]
    expected = librosa.feature.mfcc(S=np.log(bank @ short_spectra(samples)[:, 1:] ** 2), n_mfcc=14)[1:].mean(axis=1)
    found = last_window(samples)
    np.testing.assert_allclose([found[f"mfcc_{i}"] for i in range(1, 14)], expected, atol=0.03)


def test_zero_crossings_agree_with_librosa(music):
    expected = librosa.feature.zero_crossing_rate(music[-3 * RATE :], frame_length=320, hop_length=160, center=False)
    assert last_window(music)["zero_crossing_rate"] == pytest.approx(expected.mean(), rel=0.02)
    assert last_window(partials([1030], 4))["zero_crossing_rate"] == pytest.approx(2 * 1030 / RATE, rel=0.01)


def test_flux_agrees_with_librosa_spectra_relative_to_the_level(music):
    spectra = short_spectra(music) * np.sqrt(16 / 3) / 320
    expected = np.linalg.norm(np.diff(spectra), axis=0).mean() / music[-3 * RATE :].std()
    assert last_window(music)["flux"] == pytest.approx(expected, rel=0.01)
    assert last_window(partials([1000], 4))["flux"] == pytest.approx(0, abs=1e-3)


def test_rms_and_low_energy_of_a_tone_that_is_on_a_quarter_of_the_time():
    steady = partials([1000], 4)
    gated = steady * (np.arange(len(steady)) % RATE < RATE / 4)
    assert last_window(steady)["rms"] == pytest.approx(1, abs=0.01)
    assert last_window(gated)["rms"] == pytest.approx(np.sqrt(1 / 4), abs=0.02)
    assert last_window(gated)["low_energy"] == pytest.approx(0.75, abs=0.02)


@pytest.mark.parametrize(("hz", "critical_band_hz"), [(450, 110), (1000, 160), (2150, 320)])
def test_roughness_of_two_partials_is_as_listeners_hear_it(hz, critical_band_hz):
    """Plomp and Levelt (1965): it peaks near a quarter of a critical band (Zwicker), and ends at a whole one."""
    apart = np.array([0.15, 0.25, 0.5, 0.75, 1.2]) * critical_band_hz + 8
    found = [last_window(partials([hz, hz + gap], 3), ["roughness"])["roughness"] for gap in apart]
    assert np.argmax(found) <= 1
    assert found[1] > found[2] > found[3] > found[4]
    assert 0.3 < found[2] / max(found) < 0.75
    assert found[4] < 0.1 * max(found)
    assert last_window(partials([hz], 3), ["roughness"])["roughness"] < 0.01 * max(found)


def test_irregularity_of_known_partials():
    for levels in [1, 1, 1, 1], [1, 0.2, 1, 0.2], [1, 0.5, 0.25, 0.125]:
        found = last_window(partials([500, 1000, 1500, 2000], 4, levels))["irregularity"]
        assert found == pytest.approx(np.sum(np.diff(levels) ** 2) / np.sum(np.square(levels)), abs=0.02)


def test_inharmonicity_is_0_for_a_harmonic_tone_and_a_half_for_noise():
    assert last_window(partials([500, 1000, 1500], 4))["inharmonicity"] < 0.03
    assert last_window(partials([500, 1250], 4))["inharmonicity"] == pytest.approx(0.5, abs=0.03)
    assert last_window(noise(4))["inharmonicity"] == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("note", range(12), ids=NOTES)
def test_chroma_names_each_note(note):
    found = last_window(partials(librosa.midi_to_hz([72 + note, 84 + note]), 4))
    assert found[f"chroma_{NOTES[note]}"] > 0.85
    assert sum(found[f"chroma_{name}"] for name in NOTES) == pytest.approx(1, abs=1e-4)


def test_harmonic_flux_is_the_path_through_librosas_tonal_space():
    low, high = (partials([librosa.note_to_hz(note)], 4) for note in ("C6", "F#6"))
    alternating = np.where((np.arange(len(low)) + RATE // 4) % RATE < RATE / 2, low, high)
    corners = librosa.feature.tonnetz(chroma=np.eye(12)[:, [0, 6]])
    six_changes_in_60_frames = 6 * np.linalg.norm(corners[:, 0] - corners[:, 1]) / 60
    assert last_window(alternating)["harmonic_flux"] == pytest.approx(six_changes_in_60_frames, rel=0.1)
    assert last_window(low)["harmonic_flux"] < 1e-3


@pytest.mark.parametrize("bpm", [80, 120, 150])
def test_tempo_clarity_and_density_of_clicks(bpm):
    found = last_window(clicks(bpm, 5))
    assert found["tempo"] == pytest.approx(bpm, rel=0.02)
    assert found["pulse_clarity"] > 0.8
    assert found["event_density"] == pytest.approx(bpm / 60, abs=0.34)


def test_noise_has_no_pulse():
    assert last_window(noise(4))["pulse_clarity"] < 0.3


def test_a_sparser_step_gives_the_same_windows(music):
    every, some = extract(music, all_features()), extract(music, all_features(), step_hops=5)
    np.testing.assert_allclose(some, every[::5], atol=2e-3, rtol=1e-3)


@settings(max_examples=6)
@given(cuts=st.lists(st.integers(0, 8 * RATE), max_size=30))
def test_the_windows_between_two_measurements_repeat_the_first(music, cuts):
    extractor = Extractor(all_features(), named_every=5)
    blocks = [windows for part in np.split(music, sorted(cuts)) for windows in extractor.push(part)]
    every = extract(music, all_features())
    ages = np.arange(len(every)) % 5
    np.testing.assert_array_equal(np.concatenate([windows.ages for windows in blocks]), ages)
    found = np.concatenate([windows.features for windows in blocks])
    np.testing.assert_allclose(found, every[np.arange(len(every)) - ages], atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize("samples", [np.zeros(4 * RATE), np.ones(4 * RATE), np.eye(1, 4 * RATE, RATE)[0]])
def test_features_of_nothing_are_finite(samples):
    assert np.isfinite(extract(samples, all_features())).all()


def pinning_signal():
    """Chords, a beat and coloured noise, from arithmetic alone."""
    seconds = np.arange(5 * RATE) / RATE
    chords = np.where(seconds % 1.3 < 0.7, partials([110, 330, 415, 990], 5), partials([147, 370, 587, 2210], 5))
    hiss = fft.irfft(np.exp(1j * np.arange(40_001.0) ** 2 * 0.7) / (1 + np.arange(40_001) / 3000))
    return 0.1 * chords * np.exp(-2 * (seconds % 0.65)) + hiss / hiss.std() * (
        0.01 + 0.2 * np.exp(-25 * (seconds % 0.46))
    )


def test_each_name_keeps_its_meaning():
    """Users' models depend on it. A changed definition needs a new name; new names are added to the file."""
    pinned = json.loads(PINNED.read_text())
    assert last_window(pinning_signal(), all_features()) == pytest.approx(pinned, abs=5e-3, rel=2e-3)
