"""How right the play log is on scripted hours, and what a report on a month costs.

python benchmarks/play_log.py hours WORK --songs FOLDER... --talk FOLDER [--seeds 1 2 3] [--longest 240]
python benchmarks/play_log.py month WORK        (after `hours`; needs 2.5 GB in WORK)

An hour is whole songs, cut at --longest seconds, joined by a cut, a pause, a fade or talk. Titles come up to 8 s early
or late, with slogans and repeats between them. It is analysed as fast as it can be, into a station's journal.
"""

import argparse
import json
import random
import shutil
import subprocess
import sys
from dataclasses import replace
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
from timing import MACROVIZ

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from broadcasts import save
from sounds import ffmpeg

import macroviz
from macroviz.audio.files.folders import find_audio
from macroviz.outputs import chunks, journal
from macroviz.outputs.digests import DIGEST_S
from macroviz.outputs.recording import Recording
from macroviz.outputs.reports.logs import station_logs
from macroviz.outputs.reports.totals import mix, talk_share
from macroviz.tracking.events import Event

RATE = 16_000
HOUR_S = 3600
FADE_S = 3
TITLE_ERROR_S = 8
STATION = "Scripted FM"
SLOGANS = [STATION, "More music - Less talk", "The best mix in town"]
STARTED_AT = datetime(2026, 3, 1).timestamp()


def sound_of(path, longest_s):
    """Mono at a station's even loudness, without the silence at its ends."""
    sound = np.frombuffer(ffmpeg("-t", longest_s, "-i", path, "-f", "f32le", "-ar", RATE, "-ac", 1, "-"), "<f4")
    sound = sound * 0.1 / sound.std()
    audible = np.flatnonzero(np.abs(sound) > 0.003)
    return sound[audible[0] : audible[-1]]


def scripted_hour(songs, talk, longest_s, seed):
    """The sound, the title events, each song's start by its title, and the seconds of talk."""
    chance = random.Random(seed)
    sound = np.zeros((HOUR_S + longest_s + 200) * RATE, np.float32)
    at, talk_s, titles, starts_s = 0, 0.0, [], {}
    for number, path in enumerate(chance.sample(songs, len(songs))):
        song = sound_of(path, longest_s)
        if len(song) < min(60, 0.8 * longest_s) * RATE:
            continue
        join = chance.choice(["cut", "pause", "fade", "talk", "talk"]) if at else "cut"
        if join == "talk":
            titles += [(at / RATE + chance.uniform(-4, 8), chance.choice(SLOGANS))] * (chance.random() < 0.5)
            for clip in chance.sample(talk, chance.randint(1, 5)):
                words = sound_of(clip, 30)
                sound[at : at + len(words)] = words
                at, talk_s = at + len(words), talk_s + len(words) / RATE
        elif join == "fade":
            at -= FADE_S * RATE
            sound[at : at + FADE_S * RATE] *= np.linspace(1, 0, FADE_S * RATE)
        elif join == "pause":
            at += round(chance.uniform(0.3, 2) * RATE)
        sound[at : at + len(song)] += song
        starts_s[title := f"Song {number}"] = start_s = at / RATE
        text, length_s = f"Artist {number} - {title}", len(song) / RATE
        titles.append((max(start_s + chance.uniform(-TITLE_ERROR_S, TITLE_ERROR_S), 0), text))
        if chance.random() < 0.5:
            titles.append((start_s + length_s * chance.uniform(0.4, 0.5), chance.choice(SLOGANS)))
            titles += [(start_s + length_s * chance.uniform(0.55, 0.65), text)] * (chance.random() < 0.7)
        at += len(song)
        if at > HOUR_S * RATE:
            break
    return sound[:at], [Event("title", round(time_s, 1), text=text) for time_s, text in titles], starts_s, talk_s


def hours(options):
    songs, talk = [path for folder in options.songs for path in find_audio(folder)], find_audio(options.talk)
    errors_s, not_one_row, extra_rows = [], 0, 0
    for seed in options.seeds:
        folder = options.work / f"hour {seed}"
        if not (folder / "truth.json").exists():
            sound, titles, starts_s, talk_s = scripted_hour(songs, talk, options.longest, seed)
            readings = macroviz.analyze(sound, sample_rate=RATE, jobs=1)
            events = tuple(sorted([*readings.events, *titles], key=lambda event: event.time))
            save(Recording(replace(readings, events=events), STATION, STARTED_AT), folder)
            (folder / "truth.json").write_text(json.dumps([starts_s, talk_s * RATE / len(sound)]))
        starts_s, true_share = json.loads((folder / "truth.json").read_text())
        (log,) = station_logs(folder.rglob("*.mvj"), print)
        rows = [play for play in log.plays if play.kind == "song"]
        found = {title: [row for row in rows if row.title == title] for title in starts_s}
        errors_s += [abs(same[0].start_s - starts_s[title]) for title, same in found.items() if same]
        not_one_row += sum(len(same) != 1 for same in found.values())
        extra_rows += sum(row.title not in starts_s for row in rows)
        print(f"hour {seed}: {len(starts_s)} songs, {len(rows)} rows; ", end="")
        print(f"talk {talk_share(mix(log.plays)):.1%}, truly {true_share:.1%}")
    print(f"{not_one_row} songs are not one row, and {extra_rows} rows are no song. Starts are off by ", end="")
    print(f"{np.median(errors_s):.1f} s at the median; {np.mean(np.array(errors_s) <= 2):.0%} are within 2 s.")


def write_day(hour, path):
    """The hour 24 times over with other titles, in digests as long as those of a journal that is written live."""
    journal.FLUSH_S = 24 * HOUR_S  # It is flushed here instead.
    hour = hour[: int(hour["time"].searchsorted(HOUR_S, "right"))] if hour["time"][-1] > HOUR_S else hour
    with journal.JournalWriter(path, hour.legend, source=STATION, started_at=STARTED_AT, on_trouble=print) as writer:
        for number in range(24):
            records = hour.records.copy()
            for name in "time", "since":
                records[name] += number * HOUR_S
            events = [shifted(event, number) for event in hour.events]
            for part in np.array_split(records, HOUR_S // DIGEST_S - 1):
                writer.write(replace(hour, records=part, events=tuple(events)))
                writer._flush()
                events = []


def shifted(event, hours):
    text = f"{event.text} ({hours})" if event.type == "title" and event.text not in SLOGANS else event.text
    began = None if event.began is None else event.began + hours * HOUR_S
    return replace(event, time=event.time + hours * HOUR_S, began=began, text=text)


def processor_cost(*command):
    """Seconds, and the peak in MB. A fresh Python starts it, since a child's peak begins at its parent's."""
    measure = "import os, subprocess, sys; print(*os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)[2][:3])"
    user_s, system_s, peak_kb = map(float, subprocess.check_output([sys.executable, "-c", measure, *command]).split())
    return user_s + system_s, peak_kb * 1024 / 1e6


def month(options):
    folder = options.work / "month"
    shutil.rmtree(folder, ignore_errors=True)
    write_day(journal.read_journal(min(options.work.glob("hour*/*/*.mvj"))).readings, first := folder / "day.mvj")
    first_line, _, data = first.read_bytes().partition(b"\n")
    first.unlink()
    header = json.loads(body := chunks.body_at(data, 0))
    days = [folder / f"{date.fromtimestamp(STARTED_AT) + timedelta(day)}.mvj" for day in range(30)]
    for number, path in enumerate(days):
        header["started_at"] = datetime.fromtimestamp(STARTED_AT + number * 24 * HOUR_S).astimezone().isoformat()
        path.write_bytes(
            first_line + b"\n" + chunks.pack_json(chunks.HEADER, header) + data[chunks.FRAME.size + len(body) :]
        )
    for count, suffix in (3, "html"), (30, "csv"), (30, "html"):
        out = options.work / f"{count} days.{suffix}"
        seconds, peak_mb = processor_cost(*MACROVIZ, "report", *days[:count], "--out", out)
        print(f"{count} days as {suffix}: {seconds:.1f} s of CPU, {peak_mb:.0f} MB; {out.stat().st_size:,} bytes")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["hours", "month"])
    parser.add_argument("work", type=Path)
    parser.add_argument("--songs", type=Path, nargs="+")
    parser.add_argument("--talk", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--longest", type=int, default=240)
    arguments = parser.parse_args()
    {"hours": hours, "month": month}[arguments.what](arguments)
