"""What users stored with a released version opens whole."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest

import macroviz
from macroviz.outputs.exports import FORMATS
from macroviz.outputs.journal import read_journal
from macroviz.outputs.recording import Recording

RELEASED = Path(__file__).parent / "released" / "11bcdca"
NEW_COLUMNS = ["segment_style", "style", "track", "key", "energy", "next_beat"]


def columns_of(text):
    names, *rows = csv.reader(io.StringIO(text))
    return dict(zip(names, zip(*rows, strict=True), strict=True))


def exported(recording):
    return columns_of(b"".join(FORMATS["csv"](recording)).decode())


def test_a_released_journal_gives_every_column_and_its_transitions():
    recording = read_journal(RELEASED / "demo.mvj")
    found, expected = exported(recording), columns_of((RELEASED / "demo.expected.csv").read_text())
    assert list(found) == [*expected, *NEW_COLUMNS]
    assert {name: found[name] for name in expected} == expected
    assert not any(any(found[name]) for name in NEW_COLUMNS)
    transitions = [(e.before, e.after) for e in recording.readings.events if e.type == "transition"]
    assert transitions == [("classical", "electronic"), ("electronic", "metal_punk")]
    assert [section.genre for section in recording.readings.sections()] == ["classical", "electronic", "metal_punk"]


@pytest.mark.parametrize(("name", "renamed"), [("own-default", {"key", "energy"}), ("own-paper", set())])
def test_a_released_model_gives_the_readings_that_it_gave(demo, name, renamed):
    readings = macroviz.analyze(demo, model=RELEASED / f"{name}.npz")
    found, expected = exported(Recording(readings, "")), columns_of((RELEASED / f"{name}.expected.csv").read_text())
    assert list(found) == [*expected, *(f"{column}_" if column in renamed else column for column in NEW_COLUMNS)]
    assert found["segment_genre"] == expected["segment_genre"]
    for axis in readings.legend.axes:
        for column in axis, f"loglik_{axis}":
            numbers = (np.array(table[column], float) for table in (found, expected))
            np.testing.assert_allclose(*numbers, atol=2e-3, rtol=1e-3)
