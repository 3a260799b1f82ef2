"""Following several stations, with alerts, in `macroviz monitor`."""

import json
import subprocess
import time
from weakref import WeakSet

import numpy as np
import pytest
from commands import COMMAND, run
from made_up import LEGEND, made_up
from sounds import save, tone
from stations import Server, live
from virtual_card import wait_for

from macroviz.audio.sources import Radio
from macroviz.model.file import load_model
from macroviz.outputs.journal import read_journal
from macroviz.outputs.recording import Recording
from macroviz.session import alerts, listener
from macroviz.session.alerts import Watch
from macroviz.session.following import Follower
from macroviz.session.station_journals import journals_of
from macroviz.tracking.events import Event
from macroviz.tracking.readings import Readings


@pytest.fixture
def server(tmp_path):
    with Server() as server:
        for name, sound in ("tone", tone(440, 28)), ("quiet", 0 * tone(440, 28)):
            audio = save(tmp_path / f"{name}.mp3", sound).read_bytes()
            server.routes[f"/{name}"] = live(audio, {"icy-name": "Same name"})
        yield server


def test_an_alert_waits_its_time_comes_once_and_is_taken_back(monkeypatch):
    now = [1000.0]
    monkeypatch.setattr(alerts.time, "time", lambda: now[0])
    watch, loud, hiss = Watch(30), made_up([("classical", 4)]), made_up([("noise", 4)])
    hiss.records["level_db"] = -55
    lost = Readings.empty(LEGEND, [Event("status", 0.0, status="lost")])

    def after(seconds, readings):
        now[0] += seconds
        watch.write(Recording(readings, "FM", 1000.0))
        return [(alert.status, alert.text) for alert in watch.alerts(now[0] - 1000)]

    assert after(1, loud) == after(3, hiss) == after(20, hiss) == after(1, loud) == after(3, hiss) == []
    assert after(28, hiss) == [("dead_air", "dead air for 0:31")]
    assert after(10, hiss) == []
    assert after(1, loud) == [("back", "back after dead air for 0:42")]
    assert after(5, lost) == []
    assert after(30, lost) == [("outage", "no connection for 0:35")]
    assert after(5, loud) == [("back", "back after no connection for 0:40")]


def test_lost_connections_leave_no_buffers_behind(server, tmp_path, monkeypatch):
    monkeypatch.setattr(listener, "RETRY_S", (0.01,))
    audio = save(tmp_path / "short.mp3", tone(440, 0.3)).read_bytes()
    server.routes["/flapping"] = lambda request: request.reply(audio, {"icy-name": "FM"})
    follower, rings = Follower(Radio(f"{server.url}/flapping"), load_model(), list, watch=Watch()), WeakSet()

    def has_dropped_often():
        if (feed := follower.session.listener._feed) and (ring := feed.ring):
            rings.add(ring)
            return len(server.requests) > 4
        return False

    try:
        wait_for(has_dropped_often)
        assert len(rings) <= 2
    finally:
        follower.close()


def test_stations_run_side_by_side_and_a_kill_loses_at_most_two_seconds(server, tmp_path):
    tone_url, quiet_url, gone_url = urls = [f"{server.url}/{name}" for name in ("tone", "quiet", "gone")]
    command = [*COMMAND, "monitor", *urls, "--journal", tmp_path / "radio", "--alert-after", "1"]
    lines, printed_s = [], dict.fromkeys(urls[:2], 0.0)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as monitor:
        deadline = time.monotonic() + 25
        while min(printed_s.values()) < 5.5 and time.monotonic() < deadline:
            lines.append(line := json.loads(monitor.stdout.readline()))
            printed_s |= {line["source"]: line["time"]} if line["type"] == "reading" else {}
        monitor.kill()
        messages = monitor.stderr.read()
    news = {(line["source"], line["status"]) for line in lines if line["type"] == "status"}
    assert {(quiet_url, "dead_air"), (gone_url, "failed"), (gone_url, "outage")} <= news
    assert {status for source, status in news if source == tone_url} == {"listening"}
    assert messages.count("404") == 1 and f"{quiet_url}: dead air for" in messages
    for url, last_s in printed_s.items():
        (path,) = journals_of(url, tmp_path / "radio")
        times = read_journal(path).readings["time"]
        assert times[-1] >= last_s - 1.5 >= 4  # The other half second is the step in which readings are made.
        assert np.diff(times) == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--osc", "127.0.0.1:9"], 2, "--osc takes one source"),
        (["--journal", "night.mvj"], 2, "names a folder"),
        (["--duration", "60"], 1, "404"),
    ],
)
def test_mistakes_with_several_stations_are_named(tmp_path, arguments, status, cause):
    with Server() as empty:
        result = run("monitor", f"{empty.url}/a", f"{empty.url}/b", *arguments, cwd=tmp_path)
    assert (result.returncode, cause in result.stderr.splitlines()[-1]) == (status, True)
