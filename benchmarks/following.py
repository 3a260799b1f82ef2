"""One `macroviz monitor` on 16 stations of real Icecast servers on loopback. One is killed and one frozen for a while.

python benchmarks/following.py WORK SONG.mp3... [--minutes 30]        (needs what the tests need, and Linux)

The songs are sent as they are, so give MP3 as stations send it: stereo, 44.1 kHz, 128 kbit/s. At the end the monitor is
killed too, to see what that loses.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from timing import MACROVIZ

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from stations import Icecast

from macroviz.outputs.journal import read_journal
from macroviz.session.station_journals import journals_of

STATIONS_BY_SERVER = 7, 7, 1, 1  # The third server is killed and the fourth frozen.
TITLE_EVERY_S = 60


def memory_mb(pid, field):
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{field}:")[2].split()[0]) * 1024 / 1e6


def run(options, servers):
    """Returns the addresses, and the Unix time at which the monitor was killed."""

    def broadcast(number):
        song = options.songs[number % len(options.songs)]
        return carriers[number].broadcast(song, f"/{number}", "audio/mpeg", "-vn", "-c", "copy", "-f", "mp3")

    def announce(title):
        for number, server in enumerate(carriers[:-2]):
            server.announce(f"/{number}", title)

    carriers = [server for server, count in zip(servers, STATIONS_BY_SERVER, strict=True) for _ in range(count)]
    urls, length_s = list(map(broadcast, range(len(carriers)))), 60 * options.minutes
    killed, frozen = servers[-2:]
    script = [
        (0.2 * length_s, killed.kill),
        (0.3 * length_s, lambda: (killed.start(), broadcast(len(urls) - 2))),
        (0.5 * length_s, frozen.freeze),
        (0.7 * length_s, lambda: frozen._processes[0].send_signal(signal.SIGCONT)),
        *((at_s, lambda at_s=at_s: announce(f"Artist - Song {at_s}")) for at_s in range(5, length_s, TITLE_EVERY_S)),
        *(
            (length_s * n / 5, lambda: print(f"{memory_mb(monitor.pid, 'VmRSS'):.0f} MB now", flush=True))
            for n in range(1, 6)
        ),
    ]
    with (options.work / "lines.jsonl").open("w") as lines:
        monitor = subprocess.Popen([*MACROVIZ, "monitor", *urls, "--journal", options.work / "journals"], stdout=lines)
    began = time.time()
    try:
        for at_s, act in sorted(script, key=lambda step: step[0]):
            time.sleep(max(began + at_s - time.time(), 0))
            act()
        peak_mb = memory_mb(monitor.pid, "VmHWM")
    finally:
        monitor.kill()
        ended = time.time()
    usage = os.wait4(monitor.pid, 0)[2]
    share = (usage.ru_utime + usage.ru_stime) / (ended - began)
    print(f"{len(urls)} stations for {(ended - began) / 60:.1f} min: {share:.0%} of a core, {peak_mb:.0f} MB at most")
    return urls, ended


def check(work, urls, killed_at):
    news = defaultdict(list)
    with (work / "lines.jsonl").open() as lines:
        for line in (json.loads(line) for line in lines if '"status"' in line):
            news[line["source"]].append(f"{line['status']} at {line['time']:.0f} s")
    for url in urls:
        days = [read_journal(path, columns=[]) for path in journals_of(url, work / "journals")]
        clock = np.concatenate([day.readings["time"] + day.started_at for day in days])
        gaps_s = np.diff(clock)[np.diff(clock) > 0.15].round(1).tolist()
        print(
            f"{url}: {len(clock)} readings, gaps {gaps_s}, {killed_at - clock[-1]:.1f} s lost to the kill; {news[url]}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("songs", type=Path, nargs="+")
    parser.add_argument("--minutes", type=int, default=30)
    arguments = parser.parse_args()
    shutil.rmtree(arguments.work / "journals", ignore_errors=True)
    arguments.work.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        result = run(arguments, [stack.enter_context(Icecast()) for _ in STATIONS_BY_SERVER])
    check(arguments.work, *result)
