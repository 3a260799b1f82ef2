"""The backbone and its spectrogram against librosa and SciPy, and the groove features against drum patterns."""

import librosa
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal
from sounds import drums, mono, noise

import macroviz
from macroviz.features.extractor import Extractor
from macroviz.features.frames import Frames
from macroviz.features.grid import HOP, RATE
from macroviz.features.mel import BANDS, mel_spectrogram
from macroviz.features.memory import Memory
from macroviz.model.backbone import Convolution
from macroviz.model.filter_banks import FilterBanks


@pytest.fixture(scope="module")
def music(demo):
    return mono(demo)[22 * RATE :][: 5 * RATE]


def embed(samples, block=10**6):
    backbone = macroviz.load_model().front_end.backbone
    extractor = Extractor(backbone.names, backbone=backbone)
    blocks = (samples[start : start + block] for start in range(0, len(samples), block))
    return np.concatenate([windows.features for part in blocks for windows in extractor.push(part)])


def test_the_spectrogram_is_the_taggers():
    sos = signal.butter(8, 6000, fs=RATE, output="sos")
    samples = signal.sosfilt(sos, noise(5)).astype(np.float32)
    ours = mel_spectrogram(Frames(samples.reshape(-1, HOP), Memory(), first=0, step=1))
    last_frame = 0.12 * samples[-512:] / samples[-3 * RATE :].std()
    power = librosa.feature.melspectrogram(y=last_frame, sr=RATE, n_fft=512, n_mels=96, center=False)
    np.testing.assert_allclose(ours[-1], np.log10(1 + 10_000 * power[:BANDS, 0]), atol=0.02)


def test_a_filter_gives_its_strongest_match_along_the_bands():
    rng = np.random.default_rng(0)
    mel = rng.random((204, BANDS), np.float32)
    banks = rng.standard_normal((7, 38, 3), np.float32), rng.standard_normal((32, 1, 2), np.float32)
    found = FilterBanks(banks)(mel, Memory())[-1]
    # The short filters are centred on the middle of the long ones.
    patches = [(mel[-20:-13], banks[0]), (mel[-32:], banks[1])]
    expected = [
        signal.correlate2d(rows, one, "valid").max() for rows, bank in patches for one in np.moveaxis(bank, 2, 0)
    ]
    np.testing.assert_allclose(found[:5], expected, rtol=1e-4)


def test_a_convolution_looks_only_back():
    rng = np.random.default_rng(0)
    rows, kernel = rng.standard_normal((30, 4), np.float32), rng.standard_normal((6, 4, 1), np.float32)
    found = Convolution(kernel, np.float32([0.5]), np.float32([2]), np.array(3))(rows, Memory(), "layer")
    expected = 2 * np.maximum(signal.correlate2d(rows, kernel[:, :, 0], "valid") + 0.5, 0)
    np.testing.assert_allclose(found[1:], expected[::3], atol=1e-5)


@settings(max_examples=5)
@given(block=st.integers(500, 30_000), gain_db=st.floats(-50, 20))
def test_the_embedding_depends_on_neither_the_blocks_nor_the_gain(music, block, gain_db):
    np.testing.assert_allclose(embed(music * np.float32(10 ** (gain_db / 20)), block), embed(music), atol=1e-3)


def test_the_embedding_does_not_hear_the_future(music):
    changed = np.concatenate((music[: 4 * RATE], noise(1)))
    np.testing.assert_allclose(embed(changed)[:11], embed(music)[:11], atol=1e-4)
    assert np.abs(embed(changed)[-1] - embed(music)[-1]).max() > 0.1


@pytest.mark.parametrize("bpm", [100, 128, 174])
def test_the_tempo_class_is_that_of_the_drums(bpm):
    names = [f"tempo_class_{number + 1}" for number in range(18)]
    [windows] = Extractor(names).push(drums(bpm, 4, kicks=(0, 1, 2, 3)))
    assert 92 * 2 ** (windows.features[-1].argmax() / 18) == pytest.approx(bpm, rel=0.025)
