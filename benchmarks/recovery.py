"""Kills and restarts the sound server, then a radio server, twenty times each under a Listener. Then freezes each.

python benchmarks/recovery.py        (about five minutes; needs what the tests need)
"""

import os
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from listening import Listening, kill_and_restart
from stations import Icecast
from virtual_card import VirtualCard

from macroviz.audio.playback.speaker import Volume
from macroviz.audio.sources import DEMO, Device, Radio

TIMES = 20


def report(name, listening, kill, restart):
    with listening:
        slowest_s, growth = kill_and_restart(listening, kill, restart, TIMES)
        behind_s = listening.until_flowing()
    print(
        f"{name}: {TIMES} kills, each lost within {slowest_s:.1f} s; readings flow {behind_s:.2f} s behind the clock; "
        f"growth in Python threads, system threads and open files: {growth}"
    )
    return max(growth) <= 0


def stall(name, listening, freeze, thaw):
    with listening:
        listening.until_flowing()
        freeze()
        frozen = time.monotonic()
        listening.until("lost")
        lost_s = time.monotonic() - frozen
        time.sleep(2)  # By now it is stuck in its next try.
        stopping = time.monotonic()
    print(f"{name}: lost after {lost_s:.1f} s; stopped in {time.monotonic() - stopping:.2f} s")
    thaw()


if __name__ == "__main__":
    with VirtualCard() as card, Icecast() as icecast:
        os.environ.update(card.environment)
        steady = report("Sound server", Listening(Device()), card.kill, card.start)

        def go_on_air():
            return icecast.broadcast(DEMO, "/live", "audio/mpeg", "-f", "mp3")

        radio = Listening(Radio(go_on_air()), volume=Volume())
        steady &= report("Stream", radio, icecast.kill, lambda: (icecast.start(), go_on_air()))
        stall("Frozen sound server", Listening(Device()), card.freeze, card.thaw)
        stall("Stalled stream", Listening(Radio(f"{icecast.url}/live")), icecast.freeze, lambda: None)
    sys.exit(not steady)
