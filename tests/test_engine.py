"""The Python API, and what the readings must not depend on."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import librosa
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal
from scipy.special import softmax
from sounds import load, mono, save
from threadpoolctl import threadpool_info, threadpool_limits

import macroviz
from macroviz import Analyzer, MacrovizError, Readings

RATE = 16_000


@pytest.fixture(scope="module")
def turn(demo):
    """Stereo at 48 kHz: 14 s in which electronic music turns to metal."""
    return load(demo)[31 * 48_000 : 45 * 48_000, :1] * np.float32([1, 0.6])


@pytest.fixture(scope="module")
def expected(turn):
    return macroviz.analyze(turn, sample_rate=48_000)


def streamed(blocks, sample_rate=48_000, **options):
    analyzer = Analyzer(sample_rate, **options)
    return Readings.concatenate([*map(analyzer.push, blocks), analyzer.finish()])


def assert_same(found, expected):
    for name in "time", "state", "segment_genre", "genre", "track":
        np.testing.assert_array_equal(found[name], expected[name], name)
    for name in "level_db", "loglik_groovy", "loglik_classical", "loglik_rough", "groovy", "confidence", "bpm":
        np.testing.assert_allclose(found[name], expected[name], atol=2e-3, rtol=1e-3, err_msg=name)
    assert found.events == expected.events


def shift(found, expected):
    """Between two mean positions, in sides of the triangle."""
    return np.linalg.norm(np.mean(found.records["weights"] - expected.records["weights"], axis=0)) / np.sqrt(2)


@settings(max_examples=12)
@given(cuts=st.lists(st.integers(0, 14 * 48_000), max_size=40))
def test_readings_do_not_depend_on_how_the_samples_are_cut(turn, expected, cuts):
    assert_same(streamed(np.split(turn, sorted(cuts))), expected)


@pytest.mark.parametrize("size", [61, 4800, 48_001])
def test_readings_do_not_depend_on_block_size(turn, expected, size):
    assert_same(streamed(np.split(turn, range(size, len(turn), size))), expected)


@pytest.mark.parametrize("jobs", [1, None])
def test_a_file_reads_like_its_stream(turn, expected, tmp_path, jobs):
    assert_same(macroviz.analyze(save(tmp_path / "turn.wav", turn, "-c:a", "pcm_f32le"), jobs=jobs), expected)


def test_holding_the_named_features_keeps_the_dot_near_and_moving(turn, expected):
    exact = macroviz.analyze(turn, sample_rate=48_000, model=replace(macroviz.load_model(), named_every=1))
    assert_same(expected[::5], exact[::5])
    assert np.abs(expected.records["weights"] - exact.records["weights"]).mean() < 0.01
    assert np.diff(expected["loglik_groovy"]).all()


def test_features_are_of_every_window_and_change_no_reading(turn, expected):
    found = macroviz.analyze(turn, sample_rate=48_000, features=True)
    assert_same(found, expected)
    assert np.diff(found["centroid"]).all() and np.diff(found["modulation_1"]).all()


@pytest.mark.parametrize("start_s", [0.1, 7.3])
def test_the_first_time_only_moves_the_clock(turn, expected, start_s):
    found = streamed([turn], start_s=start_s)
    np.testing.assert_allclose(found["time"], expected["time"] + start_s)
    np.testing.assert_allclose(found.records["weights"], expected.records["weights"], atol=1e-3)


def test_the_future_changes_no_reading(turn, expected):
    early = Analyzer(48_000).push(turn[: 12 * 48_000])
    assert_same(early, expected[: len(early)])


def test_a_callers_buffer_may_be_reused(turn, expected):
    def through_one_buffer():
        buffer = np.empty((4800, 2), np.float32)
        for block in turn.reshape(-1, 4800, 2):
            buffer[:] = block
            yield buffer

    assert_same(streamed(through_one_buffer()), expected)


@pytest.mark.parametrize(
    "vary",
    [
        pytest.param(lambda s: s * 10 ** (-40 / 20), id="quiet"),
        pytest.param(lambda s: s * 8, id="over full scale"),
        pytest.param(lambda s: s[:, 0], id="mono"),
        pytest.param(lambda s: s * [0, 1], id="right alone"),
        pytest.param(lambda s: s[:, [0, 0]] * [1, -1], id="inverted"),
        pytest.param(lambda s: np.tile(s, 4), id="eight channels"),
        pytest.param(lambda s: s + 0.3, id="offset"),
        pytest.param(lambda s: (s * 20_000).astype(np.int16), id="16-bit integers"),
    ],
)
def test_the_dot_ignores_level_and_channels(turn, expected, vary):
    assert shift(macroviz.analyze(vary(turn), sample_rate=48_000), expected) < 0.005


@pytest.mark.parametrize("rate", [16_000, 22_050, 44_100, 96_000])
def test_the_dot_ignores_the_sample_rate(turn, expected, rate):
    resampled = signal.resample(turn, 14 * rate)
    assert shift(macroviz.analyze(resampled, sample_rate=rate), expected) < 0.005


def test_there_is_a_reading_every_tenth_of_a_second_from_3_s_on(turn, expected):
    np.testing.assert_allclose(expected["time"], np.arange(30, 141) / 10)
    last_3_s = librosa.resample(turn[-3 * 48_000 :].mean(axis=1), orig_sr=48_000, target_sr=RATE)
    assert expected[-1].level_db == pytest.approx(20 * np.log10(last_3_s.std()), abs=0.1)


def test_weights_are_a_softmax_of_the_logliks_and_the_colour_follows_them(expected):
    weights = softmax(expected.records["logliks"] / macroviz.load_model().temperature, axis=1)
    np.testing.assert_allclose(expected.records["weights"], weights, atol=1e-5)
    for row in expected:
        red, green, blue = bytes.fromhex(row.color[1:])
        shares = np.array([green, blue, red]) / (red + green + blue)
        np.testing.assert_allclose(shares, [row.groovy, row.classical, row.rough], atol=0.005)


def test_the_table_gives_columns_rows_and_slices(expected):
    assert expected.columns == [
        *("time", "state", "level_db", "loglik_groovy", "loglik_classical", "loglik_rough"),
        *("groovy", "classical", "rough", "color", "segment_genre", "genre", "confidence", "bpm"),
        *("segment_style", "style", "track", "key", "energy", "next_beat"),
    ]
    rows = list(expected)
    assert len(rows) == len(expected) == len(expected["groovy"])
    assert rows[7] == expected[7] == expected[5:9][2]
    assert rows[7]["groovy"] == rows[7].groovy == pytest.approx(expected["groovy"][7], abs=1e-5)


def test_vectors_come_on_request_one_for_each_reading(turn, expected):
    found = streamed(np.array_split(turn, 40), vectors=True)
    assert expected.vectors is None
    assert (len(found.vectors), found.vectors.dtype, found.columns) == (len(expected), np.float32, expected.columns)
    np.testing.assert_array_equal(found[5:9].vectors, found.vectors[5:9])
    electronic, later_electronic, metal = (v / np.linalg.norm(v) for v in found.vectors[[0, 10, -1]])
    assert electronic @ later_electronic > electronic @ metal


def test_a_finished_stream_takes_no_more(turn):
    analyzer = Analyzer(48_000)
    analyzer.finish()
    assert not len(analyzer.finish())
    with pytest.raises(MacrovizError, match="finished"):
        analyzer.push(turn)


@pytest.mark.parametrize("name", ["music", "speech"])
def test_a_genre_with_a_states_name_keeps_its_transitions(demo, name):
    model = macroviz.load_model()
    genres = tuple(name if genre == "electronic" else genre for genre in model.legend.genres)
    legend = replace(model.legend, genres=genres, style_parents=(name,) * len(model.legend.styles))
    readings = macroviz.analyze(demo, model=replace(model, legend=legend))
    transitions = [(event.before, event.after) for event in readings.events if event.type == "transition"]
    assert transitions == [("classical", name), (name, "metal_punk")]


def test_features_come_on_request_and_change_no_reading(turn, expected):
    found = macroviz.analyze(turn, sample_rate=48_000, features=True)
    assert_same(found, expected)
    assert {"centroid", "mfcc_13", "chroma_a", "roughness", "tempo"} <= set(found.columns)
    assert found["brightness"][-1] > found["brightness"][0]  # The guitars have come in.


def test_the_callers_thread_pool_is_given_back(turn):
    with threadpool_limits(2), ThreadPoolExecutor(3) as pool:
        before = threadpool_info()
        list(pool.map(lambda _: macroviz.analyze(turn, sample_rate=48_000), range(6)))
        assert threadpool_info() == before


def test_silence_is_a_state_with_empty_fields():
    for row in macroviz.analyze(np.zeros(4 * RATE), sample_rate=RATE):
        assert (row.state, row.level_db) == ("silence", -120)
        assert list(row.values())[3:] == [None] * 17


def test_samples_that_are_not_numbers_spoil_no_reading(demo):
    samples = mono(demo)[40 * RATE : 48 * RATE].copy()
    samples[[100, 20_000, 70_000]] = np.nan, np.inf, 1e30
    readings = macroviz.analyze(samples, sample_rate=RATE)
    assert np.isfinite(readings.records["logliks"]).all()
    assert readings[-1].genre == "metal_punk"


@pytest.mark.parametrize(
    ("samples", "options", "cause"),
    [
        (np.zeros(5 * RATE), {}, "need their rate"),
        (np.zeros(RATE), {"sample_rate": RATE}, "shorter than the 3 s"),
        (np.zeros(0), {"sample_rate": RATE}, "shorter than the 3 s"),
        (np.zeros((2, 5 * RATE)), {"sample_rate": RATE}, r"\(frames, channels\)"),
        (np.array(["a"]), {"sample_rate": RATE}, "must be numbers"),
        (np.zeros(5 * RATE), {"sample_rate": 44.1}, "sample rate"),
        (np.zeros(5 * RATE), {"sample_rate": RATE, "tempo_range": (180, 120)}, "tempo range"),
        ("no such file.mp3", {}, "no such file"),
    ],
)
def test_bad_input_names_its_cause(samples, options, cause):
    with pytest.raises(MacrovizError, match=cause):
        macroviz.analyze(samples, **options)
