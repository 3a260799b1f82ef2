import json
import random
import subprocess
import sys
import time
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from made_up import AWKWARD_TITLES, LEGEND, made_up

from macroviz.errors import OutputError
from macroviz.outputs import chunks
from macroviz.outputs.journal import JournalWriter, is_journal, read_journal
from macroviz.tracking.events import Event

STARTED_AT = 1_800_000_000.25


def start(path):
    return JournalWriter(path, LEGEND, source="Radio <b>", started_at=STARTED_AT, on_trouble=pytest.fail)


def script(body):
    opening = (
        "import sys, time; from pathlib import Path; from made_up import *; from macroviz.outputs.journal import *\n"
        "readings = made_up([('electronic', 600)])\n"
        "writer = JournalWriter(Path(sys.argv[1]), LEGEND, source='', started_at=0, on_trouble=print)\n"
    )
    return [sys.executable, "-u", "-c", opening + body]


def write_in_chunks(path, readings, count, monkeypatch):
    monkeypatch.setattr("macroviz.outputs.journal.FLUSH_S", 0.001)
    with start(path) as writer:
        for first, stop in pairwise(np.linspace(0, len(readings), count + 1).astype(int)):
            size = path.stat().st_size
            writer.write(readings[first:stop])
            while path.stat().st_size == size:
                time.sleep(0.001)


def test_a_journal_gives_back_what_was_written(tmp_path):
    titles = [Event("title", 5.0, text=text) for text in AWKWARD_TITLES]
    readings = made_up([("classical", 20), ("gap", 30), ("speech", 9), ("electronic", 30)], events=titles)
    with start(tmp_path / "night") as writer:
        writer.write(readings)
    assert is_journal(tmp_path / "night")
    found = read_journal(tmp_path / "night")
    assert (found.source, found.started_at, found.readings.legend) == ("Radio <b>", STARTED_AT, LEGEND)
    assert found.readings.records.tobytes() == readings.records.tobytes()
    assert found.readings.events == readings.events


def test_columns_and_chunks_that_a_later_version_adds_are_skipped(tmp_path):
    columns = [["mood", "<f4", [2]], ["state", "|i1"], ["time", "<f8"], ["since", "<f8"], ["level_db", "<f8"]]
    header = LEGEND.to_json() | {"source": "later", "started_at": None, "columns": columns}
    rows = np.array([((1, 2), 1, 3.0, 0.0, -20.5)], [tuple(column) for column in columns])
    parts = [
        chunks.pack_json(b"mvjH", header),
        chunks.pack(b"mvjZ", b"\xff mvjR"),
        chunks.pack(b"mvjR", rows.tobytes()),
    ]
    (tmp_path / "a.mvj").write_bytes(b"macroviz journal 2\n" + b"".join(parts))
    found = read_journal(tmp_path / "a.mvj").readings
    assert {name: value for name, value in found[0].items() if value} == {
        "time": 3,
        "state": "speech",
        "level_db": -20.5,
    }
    assert not found.events


def test_a_reader_takes_only_the_stretch_and_columns_that_it_asks_for(tmp_path, monkeypatch):
    readings = made_up([("classical", 20), ("speech", 9), ("electronic", 30)])
    write_in_chunks(tmp_path / "a.mvj", readings, 20, monkeypatch)
    found = read_journal(tmp_path / "a.mvj", start_s=25, end_s=40, columns=["genre"]).readings
    assert found.records.dtype.names == ("time", "genre")
    np.testing.assert_allclose(found["time"], np.arange(250, 401) / 10)
    np.testing.assert_array_equal(found["genre"], readings[220:371]["genre"])
    assert [event.after for event in found.events] == ["electronic"]


@pytest.mark.parametrize("harm", ["none", "torn", "damaged digest", "joined"])
def test_a_coarse_reading_gives_the_whole_seconds_and_every_event(tmp_path, monkeypatch, harm):
    monkeypatch.setattr("macroviz.outputs.digests.DIGEST_S", 10)
    path = tmp_path / "a.mvj"
    write_in_chunks(path, made_up([("classical", 20), ("speech", 9), ("gap", 5), ("electronic", 30)]), 20, monkeypatch)
    data = path.read_bytes()
    middle = data.index(b"mvjD", len(data) // 2) + 40
    harmed = {"torn": data[:middle], "damaged digest": data[:middle] + b"?" + data[middle + 1 :], "joined": 2 * data}
    path.write_bytes(harmed.get(harm, data))
    whole, coarse = (read_journal(path, coarse=choice).readings for choice in (False, True))
    assert coarse.records.tobytes() == whole.records[whole["time"] % 1 == 0].tobytes()
    assert coarse.events == whole.events


def test_a_coarse_reading_takes_its_readings_from_the_digests(tmp_path, monkeypatch):
    monkeypatch.setattr("macroviz.outputs.digests.DIGEST_S", 10)
    path = tmp_path / "a.mvj"
    write_in_chunks(path, made_up([("electronic", 30)]), 20, monkeypatch)
    path.write_bytes(path.read_bytes().replace(b"mvjR", b"????", 3))
    assert read_journal(path, coarse=True).readings["time"].tolist() == list(range(3, 31))


def test_a_journal_carries_extras(tmp_path):
    with start(tmp_path / "a.mvj") as writer:
        writer.write_extra("station", {"name": "Jazz é"})
    assert writer.saved
    assert read_journal(tmp_path / "a.mvj").extras == {"station": [{"name": "Jazz é"}]}


@pytest.mark.parametrize(("started_at", "shift_s"), [(STARTED_AT + 100, 100), (STARTED_AT, 40), (None, 40)])
def test_two_joined_journals_follow_each_other(tmp_path, started_at, shift_s):
    readings = made_up([("classical", 20), ("electronic", 20)])
    for name, clock in ("a", STARTED_AT), ("b", started_at):
        with JournalWriter(tmp_path / name, LEGEND, source="", started_at=clock, on_trouble=pytest.fail) as writer:
            writer.write(readings)
    (tmp_path / "both").write_bytes((tmp_path / "a").read_bytes() + (tmp_path / "b").read_bytes())
    found = read_journal(tmp_path / "both").readings
    assert [section.start for section in found.sections()] == [0, 20, shift_s, shift_s + 20]
    assert [event.began for event in found.events] == [20, shift_s + 20]


def test_a_joined_journal_of_another_model_is_left_out_with_a_notice(tmp_path):
    for name, legend in ("a", LEGEND), ("b", replace(LEGEND, genres=("x", "y", "z"))):
        with JournalWriter(tmp_path / name, legend, source="", started_at=None, on_trouble=pytest.fail) as writer:
            writer.write(made_up([(legend.genres[0], 12.9)], legend=legend))
    (tmp_path / "both").write_bytes((tmp_path / "a").read_bytes() + (tmp_path / "b").read_bytes())
    found = read_journal(tmp_path / "both").readings
    assert len(found) == 100
    assert "another model" in found.events[0].text


@pytest.mark.parametrize("zeroed", [5, 700, 4096])
def test_a_zeroed_tail_is_reported(tmp_path, monkeypatch, zeroed):
    path = tmp_path / "a.mvj"
    write_in_chunks(path, made_up([("electronic", 22.9)]), 20, monkeypatch)
    path.write_bytes(path.read_bytes()[:-zeroed] + bytes(zeroed))
    saved = read_journal(path).readings
    assert 140 < len(saved) < 200
    assert "damaged" in saved.events[0].text


def test_an_hour_takes_under_5_mb(tmp_path, monkeypatch):
    write_in_chunks(tmp_path / "a.mvj", made_up([("electronic", 60)]), 60, monkeypatch)
    assert (tmp_path / "a.mvj").stat().st_size * 60 < 5e6


def test_an_existing_file_is_never_overwritten(tmp_path):
    (tmp_path / "a.mvj").write_text("last night")
    with pytest.raises(OutputError, match=r"a\.mvj"):
        start(tmp_path / "a.mvj")
    assert (tmp_path / "a.mvj").read_text() == "last night"


def test_a_journal_survives_being_killed_at_random_moments(tmp_path):
    body = "for row in range(5000):\n writer.write(readings[row : row + 1]); print(time.time()); time.sleep(0.1)"
    paths = [tmp_path / f"{number}.mvj" for number in range(5)]
    writers = [subprocess.Popen([*script(body), p], cwd=Path(__file__).parent, stdout=subprocess.PIPE) for p in paths]
    try:
        handed = [[float(writer.stdout.readline()) for _ in range(22)] for writer in writers]
        chance = random.Random(1)
        for path, writer, times in zip(paths, writers, handed, strict=True):
            time.sleep(chance.uniform(0, 0.7))
            writer.kill()
            times += map(float, writer.communicate()[0].split())
            saved = read_journal(path).readings
            assert saved.records.tobytes() == made_up([("electronic", 600)])[: len(saved)].records.tobytes()
            assert len(saved) >= len(times) - 20
    finally:
        for writer in writers:
            writer.kill()


def test_a_journal_cut_anywhere_keeps_its_whole_chunks(tmp_path, monkeypatch):
    path, readings = tmp_path / "a.mvj", made_up([("electronic", 22.9)])
    write_in_chunks(path, readings, 20, monkeypatch)
    whole = path.read_bytes()
    for lost in random.Random(2).sample(range(1, 10_000), 50):
        path.write_bytes(whole[:-lost])
        saved = read_journal(path).readings
        assert saved.records.tobytes() == readings[: len(saved)].records.tobytes()
        assert not saved.events  # A journal that is being written ends like this too.
        assert len(saved) >= len(readings) - lost / readings.records.itemsize - 10


def test_damage_in_the_middle_costs_one_chunk_and_is_reported(tmp_path, monkeypatch):
    path = tmp_path / "a.mvj"
    write_in_chunks(path, made_up([("electronic", 22.9)]), 20, monkeypatch)
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    saved = read_journal(path).readings
    assert (len(saved), saved["time"][-1]) == (190, 22.9)
    assert "damaged" in saved.events[0].text


@pytest.mark.skipif(sys.platform == "win32", reason="needs a file size limit")
def test_a_full_disk_is_reported_once_and_nothing_is_lost_when_there_is_room_again(tmp_path):
    body = """
import resource, macroviz.outputs.journal as journal
journal.FLUSH_S = 0.01
soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (5000, hard))
writer.write(readings[:1000]); input(); writer.write(readings[1000:2000]); time.sleep(1.2)
resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))
writer.write(readings[2000:]); writer.close()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*script(body), tmp_path / "a.mvj"], cwd=Path(__file__).parent, **pipes) as writer:
        assert "Tracking goes on" in writer.stdout.readline()
        assert writer.communicate("\n")[0] == ""
    assert (
        read_journal(tmp_path / "a.mvj").readings.records.tobytes() == made_up([("electronic", 600)]).records.tobytes()
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a macroviz journal"),
        (json.dumps({"a": 1}).encode(), "not a macroviz journal"),
        (b"macroviz journal 3\n", "newer"),
        (b"macroviz journal 1\nmvjH\xff", "damaged"),
    ],
)
def test_what_is_not_a_journal_is_refused(tmp_path, content, cause):
    (tmp_path / "a.mvj").write_bytes(content)
    with pytest.raises(OutputError, match=rf"a\.mvj.*{cause}"):
        read_journal(tmp_path / "a.mvj")
