"""Reports across journals, days and time zones, and a station's journals on the disk."""

import csv
import os
import shutil
import time
from datetime import datetime
from html.parser import HTMLParser
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from broadcasts import NOON, URL, broadcast, save
from commands import assert_one_line, run
from made_up import AWKWARD_TITLES, LEGEND

from macroviz.outputs.journal import read_journal
from macroviz.outputs.reports.logs import Log, station_logs
from macroviz.outputs.reports.plays import Play
from macroviz.outputs.reports.saving import save_report
from macroviz.outputs.reports.totals import day_by_day, hour_by_hour, hours, talk_share
from macroviz.session.play_logs import journal_logs
from macroviz.session.station_journals import journals_of
from macroviz.session.store import live_key
from macroviz.session.track_edits import save_edit
from macroviz.tracking.corrections import TrackEdit

SHOW = [("classical", 120), ("speech", 30), ("electronic", 120)]
TITLES = [(0, "Ann - First"), (155, "Bo - Second")]
MIDNIGHT = datetime(2026, 6, 2).timestamp()  # On this computer's clock.


def logs_in(folder, *times):
    return station_logs(folder.rglob("*.mvj"), pytest.fail, *times)


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def described(log):
    return [(play.title or play.kind, round(play.duration_s / 10) * 10) for play in log.plays]


@pytest.mark.parametrize("titles", [TITLES, []])
@pytest.mark.parametrize("before_midnight_s", [60, 135, 200])
def test_journals_roll_over_at_midnight_and_the_log_shows_no_seam(tmp_path, titles, before_midnight_s):
    recording = broadcast(SHOW, titles, started_at=MIDNIGHT - before_midnight_s)
    first, second = journals_of(URL, save(recording, tmp_path, readings_at_once=5))
    assert (first.name[:10], second.name) == ("2026-06-01", "2026-06-02 00.00 Test FM.mvj")
    days = [read_journal(path) for path in (first, second)]
    clock = [time_s + day.started_at - recording.started_at for day in days for time_s in day.readings["time"]]
    assert clock == pytest.approx(recording.readings["time"].tolist(), abs=0.01)
    (log,) = logs_in(tmp_path)
    assert described(log) == [
        ("First" if titles else "song", 120),
        ("speech", 30),
        ("Second" if titles else "song", 120),
    ]


def test_an_outage_across_midnight_is_one_loss(tmp_path):
    parts = [("classical", 62.9), ("gap", 600), ("electronic", 60)]
    (log,) = logs_in(save(broadcast(parts, started_at=MIDNIGHT - 300), tmp_path))
    assert len(journals_of(URL, tmp_path)) == 2
    assert described(log) == [("song", 60), ("lost", 600), ("song", 60)]


def test_a_range_that_begins_deep_in_an_outage_has_its_loss(tmp_path):
    save(broadcast([("classical", 60), ("gap", 5 * 3600), ("electronic", 60)]), tmp_path)
    (log,) = logs_in(tmp_path, NOON + 5 * 3600)
    assert described(log) == [("lost", 60), ("song", 60)]


def test_a_missing_day_is_not_bridged(tmp_path):
    for days in 0, 2:
        save(broadcast(SHOW[:1], started_at=MIDNIGHT - 60 + days * 86400), tmp_path)
    (log,) = station_logs(journals_of(URL, tmp_path)[::3], pytest.fail)
    assert [play.duration_s < 120 for play in log.plays] == [True, True]


def test_stations_of_one_name_stay_apart_and_what_was_heard_twice_counts_once(tmp_path):
    for url, later_s in (URL, 0), (URL, 0), (URL, 3600), (f"{URL}2", 10):
        save(broadcast(SHOW, TITLES, started_at=NOON + later_s), tmp_path, url)
    assert len(list(tmp_path.iterdir())) == 2
    assert [(log.name, len(log.plays)) for log in logs_in(tmp_path)] == [("Test FM", 6), ("Test FM (2)", 3)]


def test_adjoining_ranges_add_up(tmp_path):
    save(broadcast(SHOW, TITLES), tmp_path)
    (early,), (late,) = logs_in(tmp_path, NOON - 50, NOON + 200), logs_in(tmp_path, NOON + 200, NOON + 999)
    assert described(early) == [("First", 120), ("speech", 30), ("Second", 50)]
    assert (described(late), late.plays[0].resumes) == ([("Second", 70)], True)
    assert logs_in(tmp_path, NOON + 300) == []


@pytest.mark.parametrize("keep_days", [0, 7])
def test_only_a_limit_deletes_and_only_this_stations_old_journals(tmp_path, keep_days):
    for url, days in (URL, 9), (URL, 5), (f"{URL}2", 9):
        save(broadcast(SHOW[:1], started_at=NOON - days * 86400), tmp_path, url)
    old, recent = journals_of(URL, tmp_path)
    renamed = Path(shutil.copy(old, old.with_name("keep this.mvj")))
    (other,) = journals_of(f"{URL}2", tmp_path)
    for path, days in (old, 9), (recent, 5), (renamed, 9), (other, 9):
        os.utime(path, (time.time() - days * 86400,) * 2)
    save(broadcast(SHOW[:1]), tmp_path, keep_days=keep_days)
    assert [path.exists() for path in (old, recent, renamed, other)] == [not keep_days, True, True, True]


@pytest.mark.parametrize(
    ("zone", "day", "names"),
    [
        ("Europe/Berlin", "2026-10-25", ["00", "01", "02", "02", "03"]),
        ("Europe/Berlin", "2026-03-29", ["00", "01", "03", "04", "05"]),
        ("Asia/Kathmandu", "2026-03-29", ["00", "01", "02", "03", "04"]),
    ],
)
def test_hours_follow_the_clock_through_its_changes(tmp_path, zone, day, names):
    midnight = datetime.fromisoformat(day).replace(tzinfo=ZoneInfo(zone)).timestamp()
    plays = [Play(900 * n, 900 * (n + 1), "song" if n % 4 else "speech") for n in range(20)]
    log = Log("FM", midnight, LEGEND, plays)
    bars = hour_by_hour(hours(log, ZoneInfo(zone)))
    assert [bar.name for bar in bars] == names
    assert [talk_share(bar.mix) for bar in bars] == pytest.approx([0.25] * 5)
    assert [bar.name[:2] for bar in day_by_day(hours(log, ZoneInfo(zone)))] == [day[-2:]]
    save_report([log], tmp_path / "a.csv", ZoneInfo(zone))
    starts = [datetime.fromisoformat(row["start"]) for row in rows_of(tmp_path / "a.csv")]
    assert [start.timestamp() - midnight for start in starts] == [play.start_s for play in plays]
    assert [f"{start:%H}" for start in starts[::4]] == names


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.texts, self.links, self.tags = [], [], set()
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("href", "src") or name.startswith("on")]

    def handle_data(self, text):
        self.texts.append(text)


@pytest.mark.parametrize("started_at", [NOON, None])
def test_titles_stay_text_in_html_and_csv(tmp_path, started_at):
    texts = [*AWKWARD_TITLES, '"><script>alert(1)</script>', "</title><img src=x onerror=y>", "@SUM(1)"]
    plays = [Play(60 * n, 60 * n + 60, "song", text, text, text, weights=(1, 0, 0)) for n, text in enumerate(texts)]
    logs = [Log(text, started_at, LEGEND, plays) for text in texts]
    for name in "a.html", "a.csv":
        save_report(logs, tmp_path / name)
    page, rows = Page(tmp_path / "a.html"), rows_of(tmp_path / "a.csv")
    assert "svg" in page.tags and not page.tags & {"script", "img", "link"}
    assert all(link.startswith("#s") for link in page.links)
    assert "<b>x</b> – <b>x</b>" in page.texts
    assert len(rows) == len(texts) ** 2
    assert not any(cell.startswith(("=", "@", "+", "-")) for row in rows for cell in row.values())
    assert "<b>x</b>" in [row["title"] for row in rows]


def test_the_command_reports_a_range_in_a_zone_past_a_bad_journal(tmp_path):
    save(broadcast(SHOW, TITLES), tmp_path)
    (tmp_path / "bad.mvj").write_text("nothing")
    out = tmp_path / "out.csv"
    result = run("report", tmp_path, "--out", out, "--time-zone", "Asia/Kolkata", "--from", "2026-06-01 17:32:10")
    assert_one_line(result, "bad.mvj")
    talk, song = rows_of(out)
    assert list(song) == "source start start_s duration_s kind artist title genre style bpm key energy".split()  # noqa: SIM905
    assert (talk["kind"], talk["start"]) == ("speech", "2026-06-01T17:32:10+05:30")
    assert (song["source"], song["artist"], song["genre"], song["bpm"]) == ("Test FM", "Bo", "electronic", "128.0")
    assert_one_line(run("report", *journals_of(URL, tmp_path), "--to", "2020-01-01"), "nothing was logged")
    assert "give the date" in run("report", tmp_path, "--from", "14:00").stderr


def test_audio_gives_a_tracklist_with_the_titles_of_its_cue_sheet(tmp_path, demo):
    shutil.copy(demo, tmp_path / "set.opus")
    tracks = "".join(f'TRACK {n} AUDIO\nTITLE "T{n}"\nPERFORMER "P"\nINDEX 01 00:{18 * n:02}:00\n' for n in range(3))
    (tmp_path / "set.cue").write_text(f'FILE "set.opus" WAVE\n{tracks}')
    result = run("report", "set.opus", "--out", "set.csv", "--from", "0:10", cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    rows = rows_of(tmp_path / "set.csv")
    assert [(row["start"], row["start_s"], row["title"]) for row in rows] == [
        *[("", "10.0", "T0"), ("", "18.0", "T1"), ("", "36.0", "T2")]
    ]
    assert rows[0]["genre"] == "classical"


def test_the_users_edits_of_a_journals_tracks_are_reported(tmp_path):
    (path,) = journals_of(URL, save(broadcast(SHOW, TITLES), tmp_path))
    assert len(journal_logs([path], pytest.fail)[0].plays) == 3
    for edit in TrackEdit.split(60.0), TrackEdit(90.0, 90.0, title="Me - Mine"):
        save_edit(live_key("Test FM", NOON), edit)
    (log,) = journal_logs([path], pytest.fail)
    assert described(log) == [("First", 60), ("Mine", 60), ("speech", 30), ("Second", 120)]


def test_a_released_journal_is_reported():
    (log,) = logs_in(Path(__file__).parent / "released" / "11bcdca")
    assert any(play.kind == "song" and play.genre for play in log.plays)
