"""A Listener under test, and the kill-and-restart cycle that the tests and benchmarks/recovery.py share."""

import os
import threading
import time

from virtual_card import wait_for

from macroviz import Readings, load_model
from macroviz.session.listener import Listener


class Listening:
    """Collects what a Listener delivers. `arrivals` holds each table with the Unix time at which it came."""

    def __init__(self, source, *, on_readings=lambda readings: None, **options):
        self.arrivals = []
        self._also = on_readings
        self.listener = Listener(source, model=load_model(), on_readings=self._collect, **options)

    def __enter__(self):
        self.listener.start()
        return self

    def __exit__(self, *_):
        self.listener.stop()

    @property
    def readings(self):
        return Readings.concatenate([readings for _, readings in wait_for(lambda: self.arrivals[:])])

    def events(self, status):
        return [event for _, readings in self.arrivals[:] for event in readings.events if event.status == status]

    def until(self, status, count=1):
        return wait_for(lambda: self.events(status)[count - 1 :])[0]

    def until_flowing(self):
        """Waits for a new reading, and returns how many seconds its time is behind the wall clock."""
        seen = len(self.arrivals)
        moment, readings = wait_for(lambda: next((one for one in self.arrivals[seen:] if len(one[1])), None))
        return moment - self.listener.started_at - readings["time"][-1]

    def _collect(self, readings):
        self.arrivals.append((time.time(), readings))
        self._also(readings)


def resources():
    """This process's Python threads, system threads and open files: the fewest within half a second."""
    counts = []
    for _ in range(5):
        counts.append((threading.active_count(), *(len(os.listdir(f"/proc/self/{kind}")) for kind in ("task", "fd"))))  # noqa: PTH208
        time.sleep(0.1)
    return [min(column) for column in zip(*counts, strict=True)]


def kill_and_restart(listening, kill, restart, times):
    """Returns the longest time until a loss showed, and the growth in `resources`."""
    listening.until("listening")
    before, slowest_s = resources(), 0.0
    for count in range(1, times + 1):
        killed = time.monotonic()
        kill()
        listening.until("lost", count)
        slowest_s = max(slowest_s, time.monotonic() - killed)
        restart()
        listening.until("listening", count + 1)
    return slowest_s, [after - first for after, first in zip(resources(), before, strict=True)]
