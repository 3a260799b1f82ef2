"""What callers hand to the API: samples of any type, and slips."""

import io

import numpy as np
import pytest
from sounds import load

from macroviz import Analyzer, MacrovizError, analyze, load_model
from macroviz.features.conditioner import Conditioner
from macroviz.features.mixer import Mixer


@pytest.fixture(scope="module")
def music(demo):
    """4 s of 16-bit stereo."""
    return (load(demo)[25 * 48_000 : 29 * 48_000].clip(-1, 1) * 32_767).astype(np.int16)


@pytest.mark.parametrize(
    "widen",
    [
        pytest.param(lambda x: x.sum(1) // 2, id="sum"),
        pytest.param(lambda x: (x.sum(1) // 2).tolist(), id="list"),
        pytest.param(lambda x: (x.sum(1) // 2).astype(np.int32), id="16 bits in 32"),
        pytest.param(lambda x: (x.mean(1) * 255.9).astype(np.int32), id="24 bits in 32"),
        pytest.param(lambda x: (x.mean(1) * 65_535).astype(np.int32), id="32 bits"),
        pytest.param(lambda x: (x.sum(1) // 2) << 48, id="shifted to the top of 64"),
    ],
)
def test_wide_integers_are_read_at_their_true_level(music, widen):
    expected = analyze(music.mean(1) / 32_768, sample_rate=48_000)
    readings = analyze(widen(music), sample_rate=48_000)
    np.testing.assert_allclose(readings["level_db"], expected["level_db"], atol=0.1)
    assert set(readings["state"]) == {"music"}


@pytest.mark.parametrize("kind", [np.int32, np.int64, np.uint32])
def test_a_stream_of_16_bits_in_wide_integers_is_refused_with_the_cause(music, kind):
    analyzer = Analyzer(48_000)
    with pytest.raises(MacrovizError, match="16 bits"):
        for block in np.array_split(np.abs(music).astype(kind), 40):
            assert not len(analyzer.push(block))


def test_floats_of_the_size_of_wide_integers_are_refused(music):
    with pytest.raises(MacrovizError, match="scale them"):
        analyze(music * 65_536.0, sample_rate=48_000)


@pytest.mark.parametrize(
    "source", [None, 5, b"a.mp3", io.BytesIO(), {}, [[1, 2], [3]], ["a.mp3"], [None], iter([]), [], np.ones(9, complex)]
)
def test_a_wrong_source_gets_our_error(source):
    with pytest.raises(MacrovizError):
        analyze(source, sample_rate=48_000)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("sample_rate", ["48000", [48_000], True, np.nan, np.ones(2)]),
        ("tempo_range", [120, "ab", (120,), (1, 2, 3), ("90", "180"), (None, 180)]),
        ("model", [5, b"a.npz", {}]),
        ("features", ["no", np.ones(2)]),
        ("jobs", ["2", 1.5]),
        ("start_s", ["0", None, np.inf]),
    ],
)
def test_a_wrong_option_gets_our_error_with_its_name(music, name, values):
    for value in values:
        with pytest.raises(MacrovizError, match=name):
            options = {"sample_rate": 48_000, name: value}
            Analyzer(**options) if name == "start_s" else analyze(music, **options)


def test_a_model_path_of_the_wrong_type_gets_our_error():
    with pytest.raises(MacrovizError, match="model"):
        load_model(5)


def test_an_address_is_refused_without_its_secrets():
    with pytest.raises(MacrovizError) as refusal:
        analyze("http://me:hunter2@127.0.0.1/a.mp3?token=abc123")
    assert "hunter2" not in str(refusal.value) and "abc123" not in str(refusal.value)


@pytest.mark.parametrize("rate", [16_000, 48_000])
def test_a_finished_stream_takes_no_more(rate):
    conditioner = Conditioner(rate)
    conditioner.finish()
    assert not len(conditioner.finish())
    with pytest.raises(MacrovizError, match="finished"):
        conditioner.push(np.zeros((10, 1)))


def polarities(stereo):
    """The sign with which the right channel is mixed, for each half second at 16 kHz."""
    mono = Mixer(2, 16_000).push(stereo)
    return np.sign(((2 * mono - stereo[:, 0]) * stereo[:, 1]).reshape(-1, 8000).sum(axis=1))


@pytest.mark.parametrize("rate", [11_025, 44_100])
def test_the_mix_does_not_depend_on_the_blocks_while_polarities_change(rate):
    rng = np.random.default_rng(0)
    common, *own = rng.standard_normal((4, 30 * rate), np.float32)
    turned = np.where(np.arange(30 * rate) < 5 * rate, 1, -1).astype(np.float32)
    channels = np.column_stack([2 * common + own[0], turned * common + own[1], own[2] - common])
    mixer = Mixer(3, rate)
    in_blocks = [mixer.push(block) for block in np.split(channels, np.sort(rng.integers(len(channels), size=80)))]
    whole = Mixer(3, rate).push(channels)
    np.testing.assert_allclose(np.concatenate(in_blocks), whole, atol=1e-6)
    np.testing.assert_allclose(whole[-rate:], channels[-rate:] @ [1, -1, -1] / 3, atol=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_unrelated_channels_are_not_turned_back_and_forth(seed):
    signs = polarities(np.random.default_rng(seed).standard_normal((120 * 16_000, 2), np.float32))
    assert (np.diff(signs) >= 0).all()


def test_an_inverted_channel_is_corrected_from_the_start_and_when_it_comes_later():
    common, left, right = np.random.default_rng(0).standard_normal((3, 40 * 16_000), np.float32)
    wide = np.column_stack([common + left, -common + right])
    assert (polarities(wide) == -1).all()
    wide[: 10 * 16_000, 1] *= -1
    signs = polarities(wide)
    assert (signs[:20] == 1).all() and (signs[40:] == -1).all()
