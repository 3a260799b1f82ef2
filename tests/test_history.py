from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import LEGEND, made_up

from macroviz.gui.listen.panels.timeline_drawing import named_runs
from macroviz.model.legend import MUSIC, SPEECH
from macroviz.session.history import NO_READING, History

parts = st.lists(st.tuples(st.sampled_from([*LEGEND.genres, "speech", "gap"]), st.integers(4, 12)), max_size=8)


@settings(max_examples=80, derandomize=True, deadline=None)
@given(parts, st.integers(1, 150), st.sampled_from([0.0, 2.0, 7.0]))
def test_sections_built_as_readings_come_are_those_of_the_whole_table(parts, block, noticed_after_s):
    readings = made_up([("classical", 9), *parts], noticed_after_s=noticed_after_s)
    # Long before a gap, a late change would be noticed after the readings resume.
    readings = replace(readings, records=readings.records[np.unique(readings["time"], return_index=True)[1]])
    history = History(LEGEND)
    for first in range(0, len(readings), block):
        history.extend(readings[first : first + block])
    assert [(s.start, s.end, s.label) for s in history.sections] == [
        (s.start, s.end, s.label) for s in readings.sections()
    ]


def test_history_outgrows_its_first_allocation(monkeypatch):
    monkeypatch.setattr("macroviz.session.history._FIRST_CAPACITY", 16)
    readings, history = made_up([("classical", 20)]), History(LEGEND)
    for first in range(0, len(readings), 7):
        history.extend(readings[first : first + 7])
    assert history.readings().records.tobytes() == readings.records.tobytes()


def test_the_dot_glides_uses_only_the_past_and_settles():
    readings = made_up([("classical", 10), ("metal_punk", 10)], noticed_after_s=0)
    readings.records["weights"] = np.where(readings["time"][:, None] <= 10, [0, 1, 0], [0, 0, 1])
    times = np.arange(9, 13, 1 / 60)
    rough = History.of(readings).smoothed(times)[:, 2]
    assert (rough[times <= 10.1] < 1e-4).all()
    assert 0 <= np.diff(rough).min() + 1e-9 <= np.diff(rough).max() < 0.03
    assert rough[times > 11][0] > 0.8
    assert rough[-1] == pytest.approx(1)


def test_there_is_no_dot_in_warm_up_speech_or_gaps():
    history = History.of(made_up([("classical", 10), ("speech", 10), ("gap", 10), ("classical", 10)]))
    dots = history.smoothed(np.array([1.0, 3.0, 15.0, 25.0, 35.0, 50.0]))
    assert np.isfinite(dots[:, 0]).tolist() == [False, True, False, False, True, False]


def test_bins_follow_the_readings_at_any_zoom():
    history = History.of(made_up([("classical", 3000), ("speech", 600), ("gap", 600), ("metal_punk", 3000)]))
    for start_s, end_s in (0, 7200), (2000, 5000):
        bins = history.binned(start_s, end_s, 500)
        at = ((np.array([2500, 3300, 3900, 4900]) - bins.start_s) / bins.width_s).astype(int)
        assert len(bins.states) <= 504
        assert bins.states[at].tolist() == [MUSIC, SPEECH, NO_READING, MUSIC]
        assert bins.weights[at[[0, 3]]].argmax(axis=1).tolist() == [1, 2]
    close = history.binned(100, 110, 500)
    np.testing.assert_allclose(close.weights[round((104.9 - close.start_s) * 10)], history.record_at(105)["weights"])


def test_short_sections_are_named_together_after_what_they_mostly_are():
    parts = [("classical", 50), ("speech", 10)] * 10 + [("gap", 50), ("metal_punk", 200), ("speech", 5)]
    sections = made_up(parts).sections()
    assert named_runs(sections, 60) == [(0, 600, "classical"), (650, 850, "metal_punk"), (850, 855, "speech")]
    assert named_runs(sections, 1) == [(section.start, section.end, section.label) for section in sections]
