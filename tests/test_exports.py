import csv
import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import AWKWARD_TITLES, LEGEND, made_up

from macroviz.errors import OutputError
from macroviz.outputs import jsonl
from macroviz.outputs.exports import FORMATS, export
from macroviz.outputs.recording import Recording
from macroviz.outputs.summary import save_tracks, summarize_file, time_shares, tracks_table
from macroviz.outputs.text import csv_cell
from macroviz.tracking.events import Event
from macroviz.tracking.hindsight import hindsight
from macroviz.tracking.key_names import KEYS
from macroviz.tracking.readings import Readings

PARTS = [("classical", 20), ("speech", 12.4), ("electronic", 60), ("metal_punk", 500)]
STARTS = [0, 20, 32.4, 92.4]
TITLES = [Event("title", start, text=text) for start, text in zip(STARTS, AWKWARD_TITLES, strict=True)]


def exported(tmp_path, form, readings=None, source="set.wav"):
    path = tmp_path / f"out.{form}"
    export(Recording(made_up(PARTS, events=TITLES) if readings is None else readings, source), path, form)
    return path


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, strict=True))


def test_csv_holds_every_row_of_the_table(tmp_path):
    readings = made_up(PARTS)
    rows = read_csv(exported(tmp_path, "csv", readings))
    assert ",".join(rows[0]) == (
        "time,state,level_db,loglik_groovy,loglik_classical,loglik_rough,groovy,classical,rough,color,"
        "segment_genre,genre,confidence,bpm,segment_style,style,track,key,energy,next_beat"
    )
    for row, reading in zip(rows, readings, strict=True):
        assert {key: type(reading[key])(text) if text else None for key, text in row.items()} == reading


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.floats(-1e9, 1e9) | st.floats(-1, 1) | st.just(np.nan), min_size=1, max_size=20))
def test_any_number_is_written_to_its_last_decimal(values):
    readings = replace(made_up(PARTS[:1])[: len(values)], features={"x": np.array(values)})
    rows = json.loads(b"".join(FORMATS["json"](Recording(readings, ""))))["readings"]
    written = [np.nan if row["x"] is None else row["x"] for row in rows]
    np.testing.assert_allclose(written, values, rtol=1e-15, atol=5.1e-7)


def test_json_holds_the_header_sections_events_and_readings(tmp_path):
    readings = made_up(PARTS, events=TITLES)
    document = json.loads(exported(tmp_path, "json", readings).read_bytes())
    assert (document["format"], document["model"], document["axes"]) == (1, "0123abcd", list(LEGEND.axes))
    assert [(s["start"], s["genre"] or s["state"]) for s in document["sections"]] == [
        (start, label) for start, (label, _) in zip(STARTS, PARTS, strict=True)
    ]
    assert tuple(event["text"] for event in document["events"] if event["type"] == "title") == AWKWARD_TITLES
    assert document["readings"] == list(readings)


def test_json_lines_keep_time_order_and_one_line_each():
    lines = list(jsonl.lines(made_up(PARTS[:2], events=TITLES)))
    assert all(line.isascii() and line.isprintable() for line in lines)
    times = [json.loads(line)["time"] for line in lines]
    assert times == sorted(times)


@pytest.mark.skipif(not shutil.which("cueprint"), reason="needs cuetools")
def test_cuetools_reads_the_sheet(tmp_path):
    path = exported(tmp_path, "cue", source='a "live" set.wav')
    points = subprocess.run(["cuebreakpoints", path], capture_output=True, text=True, check=True)
    assert (points.stdout.split(), points.stderr) == (["0:20.00", "0:32.30", "1:32.30"], "")  # In 75ths of a second.
    names = subprocess.run(["cueprint", "-d", "", "-t", r"%t\n", path], capture_output=True, text=True, check=True)
    assert names.stdout.splitlines()[:3] == [
        "Classical, 128 BPM: =1+1",
        "Speech: <b>x</b>",
        "Electronic, 128 BPM: She said 'go', then; TRACK 99 AUDIO left/",
    ]


def test_a_cue_sheet_and_json_follow_the_tracks_within_one_genre(tmp_path):
    titles = [Event("title", 0.0, text="A - One"), Event("title", 71.0, text="B - Two")]
    readings = made_up([("electronic", 60), ("speech", 5), ("electronic", 60), ("electronic", 60)], events=titles)
    readings.records["key"], readings.records["energy"] = KEYS.index("A minor"), 7.5
    lines = [line.strip() for line in exported(tmp_path, "cue", readings).read_text().splitlines()[2:]]
    assert lines[1::3] == [
        'TITLE "Electronic, 128 BPM, A minor: A - One"',
        'TITLE "Speech"',
        *['TITLE "Electronic, 128 BPM, A minor: B - Two"'] * 2,
    ]
    assert lines[2::3] == [f"INDEX 01 {start}:00" for start in ("00:00", "01:00", "01:05", "02:05")]
    tracks = json.loads(exported(tmp_path, "json", readings).read_bytes())["tracks"]
    assert [(t["number"], t["start"], t["style"], t["key"], t["energy"]) for t in tracks] == [
        (number, start_s, None, "A minor", 7.5) for number, start_s in [(1, 0), (2, 65), (3, 125)]
    ]


def test_the_track_table_keeps_axes_apart_from_its_own_columns(tmp_path):
    legend = replace(LEGEND, axes=("energy", "key", "calm"))
    readings = made_up([("electronic", 30), ("electronic", 90)], legend=legend)
    readings.records["key"], readings.records["energy"] = (
        KEYS.index("F# major"),
        np.where(readings["time"] < 31.5, 2, 6),
    )
    save_tracks([summarize_file("set.mp3", legend, hindsight(readings))], tmp_path / "tracks.csv")
    (row,) = read_csv(tmp_path / "tracks.csv")
    assert (row["key_"], row["energy_"], row["tracks"]) == ("F# major", "5.0", "2")
    assert float(row["energy"]) == pytest.approx(0.75, abs=0.05)


def test_labels_are_three_fields_a_line(tmp_path):
    readings = made_up(PARTS, events=[*TITLES, Event("marker", 50.0)])
    text = exported(tmp_path, "labels", readings).read_text(encoding="utf-8")
    labels = [(float(start), float(end), name) for start, end, name in (line.split("\t") for line in text.splitlines())]
    assert [label[:2] for label in labels] == [(0, 20), (20, 32.4), (32.4, 92.4), (50, 50), (92.4, 592.4)]
    assert labels[3][2] == "Marker"
    assert labels[4][2].endswith("Rock & Röll 東京")


@pytest.mark.parametrize("form", FORMATS)
def test_a_recording_without_readings_exports(tmp_path, form):
    text = exported(tmp_path, form, Readings.empty(LEGEND)).read_text()
    assert json.loads(text)["readings"] == [] if form == "json" else len(text.splitlines()) <= 2


def test_a_failed_export_names_the_file_and_leaves_nothing(tmp_path):
    (tmp_path / "out.csv").mkdir()
    with pytest.raises(OutputError, match=r"out\.csv"):
        exported(tmp_path, "csv")
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"]


@settings(max_examples=200, derandomize=True)
@given(st.text(st.sampled_from('=+-@ \t\r\n",;a1\x00é'), min_size=1))
def test_no_cell_is_a_formula_or_more_than_one_cell(text):
    ((cell,),) = csv.reader(csv_cell(text).splitlines(), strict=True)
    assert not cell.lstrip().startswith(("=", "+", "-", "@"))
    assert cell.count('"') == text.count('"')


def test_genres_named_like_formulas_stay_text(tmp_path):
    legend = replace(LEGEND, axes=("=a", "b,c", "d"), genres=("=1+1", 'é"', "x"))
    rows = read_csv(exported(tmp_path, "csv", made_up([("=1+1", 5), ('é"', 5)], legend=legend)))
    assert {"'=a", "b,c"} < set(rows[0])
    assert {row["genre"] for row in rows} == {"'=1+1", 'é"'}


def test_time_shares_leave_out_gaps():
    readings = made_up([("electronic", 30), ("speech", 10), ("gap", 500), ("electronic", 60)])
    assert time_shares(readings.sections()) == pytest.approx({"electronic": 0.9, "speech": 0.1})


def test_the_track_table_names_the_longest_genre(tmp_path):
    tables = made_up([("speech", 50), ("classical", 10), ("metal_punk", 40)]), made_up([("silence", 10)])
    tracks = [summarize_file(name, LEGEND, hindsight(t)) for name, t in zip(("=1+1.mp3", "\x1bé"), tables, strict=True)]
    save_tracks(tracks, tmp_path / "tracks.csv")
    music, silence = read_csv(tmp_path / "tracks.csv")
    assert [music[key] for key in ("track", "genre", "genre_share", "bpm")] == [
        "'=1+1.mp3",
        "metal_punk",
        "0.40",
        "128.0",
    ]
    assert float(music["rough"]) == pytest.approx((10 * 0.1 + 40 * 0.8) / 50, abs=0.03)
    assert (silence["genre"], silence["rough"], silence["bpm"]) == ("silence", "", "")
    assert "\x1b" not in tracks_table(tracks)
