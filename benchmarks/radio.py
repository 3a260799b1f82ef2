"""The CPU time that a station costs before analysis: fetching, decoding and pacing a 128 kbit/s MP3 stream.

python benchmarks/radio.py        (half a minute; needs Icecast and ffmpeg)
"""

import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from stations import Icecast
from virtual_card import wait_for

from macroviz.audio.radio.station import RadioFeed
from macroviz.audio.sources import DEMO, Radio

STATIONS = 16
BURST_S = 5.0  # What Icecast sends at once to a new listener fills in this time.
SECONDS = 20.0


def station_cpu_percent():
    """Share of one core for each of STATIONS silent feeds in this process."""
    with Icecast() as icecast:
        url = icecast.broadcast(DEMO, "/live", "audio/mpeg", "-ar", "44100", "-b:a", "128k", "-f", "mp3")
        time.sleep(BURST_S)
        feeds = [RadioFeed(Radio(url), None) for _ in range(STATIONS)]
        for feed in feeds:
            feed.start()
        wait_for(lambda: all(feed.present or feed.error for feed in feeds))
        time.sleep(1)
        used_s = time.process_time()
        time.sleep(SECONDS)
        used_s = time.process_time() - used_s
        for feed in feeds:
            assert feed.present > SECONDS * feed.sample_rate, feed.error
            feed.close()
    return 100 * used_s / SECONDS / STATIONS


if __name__ == "__main__":
    print(f"{station_cpu_percent():.2f}% of a core for each station")
