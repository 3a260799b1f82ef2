"""Sessions and their sinks, with no window."""

import os
import socket
import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np
import pytest
from made_up import LEGEND, made_up
from sounds import load, save
from virtual_card import wait_for

from macroviz import Readings, analyze, load_model, log
from macroviz.audio.playback.speaker import Volume
from macroviz.outputs.journal import read_journal
from macroviz.outputs.osc import OscSender
from macroviz.outputs.recording import Recording
from macroviz.session import sinks
from macroviz.session.file import FileSession
from macroviz.session.journals import JournalSink
from macroviz.session.live import LiveSession
from macroviz.session.sinks import OscSink, Sink, SinkThread
from macroviz.tracking.tracker import Tracker


class Collecting(Sink):
    def __init__(self, before_write=lambda: None):
        self.parts, self.closed, self._before_write = [], False, before_write

    def write(self, part):
        self._before_write()
        self.parts.append(part.readings)

    def close(self):
        self.closed = True

    @property
    def times(self):
        return [time for part in self.parts[:] for time in part.values("time")]


@pytest.fixture(scope="module")
def clip(tmp_path_factory, demo):
    return save(tmp_path_factory.mktemp("clip") / "clip.wav", load(demo, "-ss", 20, "-t", 3.55))


def break_analysis(monkeypatch, after_blocks=0):
    track, blocks = Tracker.track, iter(range(after_blocks))

    def broken(*arguments):
        if next(blocks, None) is None:
            raise KeyError("http://me:hunter2@127.0.0.1/x")
        return track(*arguments)

    monkeypatch.setattr(Tracker, "track", broken)


def test_sessions_run_side_by_side_whatever_their_sinks_do_and_change_no_later_feature(clip, tmp_path, monkeypatch):
    environment, before = dict(os.environ), analyze(clip, features=True)
    disk_is_back, fsync = threading.Event(), os.fsync
    monkeypatch.setattr(os, "fsync", lambda file: (disk_is_back.wait(60), fsync(file)))
    beside_slow, beside_broken, broken = Collecting(), Collecting(), Collecting(lambda: 1 / 0)
    slow = LiveSession(clip, load_model(), sinks=[JournalSink(tmp_path / "a.mvj"), beside_slow], keep_history=False)
    failing = LiveSession(clip, load_model(), sinks=[broken, beside_broken])
    wait_for(lambda: slow.finished and failing.finished and len(beside_slow.times) == len(before))
    disk_is_back.set()
    for session in slow, failing:
        session.poll()
        session.close()
        assert session.wait_closed(30)
    assert read_journal(tmp_path / "a.mvj").readings.values("time") == beside_broken.times == before.values("time")
    assert (slow.failed, list(slow.errors), len(slow.history.times)) == (False, [], 0)
    assert (failing.failed, broken.closed, len(failing.history.times)) == (True, True, len(before))
    assert "ZeroDivisionError" in failing.errors[0]
    assert dict(os.environ) == environment
    for name, values in analyze(clip, features=True).features.items():
        np.testing.assert_array_equal(values, before.features[name])


def test_a_playing_file_feeds_its_sinks_with_nobody_polling(demo):
    session, sink = FileSession(demo, load_model(), None, Volume()), Collecting()
    session.toggle()
    wait_for(lambda: session.poll() or not session.analysing)
    session.seek(20)
    session.add_sink(sink)
    session.toggle()
    wait_for(lambda: len(sink.times) > 5)
    assert sink.times[-1] <= session.now_s
    session.close()
    assert session.wait_closed(30)
    assert 20 <= sink.times[0] < 21
    np.testing.assert_allclose(np.diff(sink.times), 0.1, atol=1e-6)


def test_longer_steps_give_the_same_readings_in_fewer_parts(clip):
    session = LiveSession(clip, load_model(), sinks=[sink := Collecting()], step_s=0.5)
    wait_for(lambda: session.finished)
    session.close()
    assert session.wait_closed(30)
    assert sink.times == [3.0, 3.1, 3.2, 3.3, 3.4, 3.5]
    assert sum(len(part) > 0 for part in sink.parts) <= 3


def test_a_stalled_sink_costs_bounded_memory_and_learns_of_its_gap(monkeypatch):
    monkeypatch.setattr(sinks, "BACKLOG", 10)
    go_on, failures, readings = threading.Event(), [], made_up([("classical", 20)])
    thread = SinkThread(sink := Collecting(lambda: go_on.wait(60)), failures.append)
    for row in range(100):
        thread.put(Recording(readings[row : row + 1], "FM"))
    go_on.set()
    wait_for(lambda: len(sink.parts) >= 10)
    thread.put(Recording(readings[100:101], "FM"))
    thread.close()
    thread.join()
    assert len(sink.parts) <= 12
    assert (len(failures), sink.parts[-1].events[0].status) == (1, "gap")


def test_an_unexpected_error_fails_a_live_session_and_is_logged_without_secrets(clip, monkeypatch):
    break_analysis(monkeypatch)
    session = LiveSession(clip, load_model())
    wait_for(lambda: session.finished)
    session.close()
    assert (session.failed, session.listener.status) == (True, "failed")
    assert "KeyError" in session.trouble
    assert "in broken" in log.log_path().read_text()
    assert "hunter2" not in session.trouble + log.log_path().read_text()


def test_a_half_analysed_file_is_not_taken_for_done(demo, monkeypatch):
    break_analysis(monkeypatch, after_blocks=3)
    session = FileSession(demo, load_model(), None, Volume())
    wait_for(lambda: session.poll() or not session.analysing and session.player.duration_s)  # noqa: RUF021
    session.seek(50)
    assert (session.failed, session.incomplete, session.moment().word) == (True, True, "Analysis failed")
    assert "demo.opus: unexpected error" in session.errors[0]
    session.close()


def test_the_log_stays_small():
    for number in range(60):
        log.explain(ValueError(f"{number}" + "." * 20_000))
    assert sum(path.stat().st_size for path in log.log_path().parent.iterdir()) < 450_000
    assert "ValueError: 59" in log.log_path().read_text()


def test_osc_trouble_is_told_once_for_each_outage(monkeypatch):
    def unreachable(*_):
        raise OSError(101, "Network is unreachable")

    part, told = Recording(made_up([("classical", 3.2)]), "FM"), []
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        with OscSender(f"127.0.0.1:{receiver.getsockname()[1]}", LEGEND) as sender:
            sink = OscSink(sender)
            sink.report, sink.now_s = told.append, lambda: 0.0
            for _ in range(2):
                with monkeypatch.context() as patch:
                    patch.setattr(socket.socket, "sendto", unreachable)
                    for each in part, replace(part, readings=Readings.empty(LEGEND)), part:
                        sink.write(each)
                sink.write(part)
    assert ["Network is unreachable" in line for line in told] == [True, True]


def test_sessions_load_no_qt():
    program = "import sys, macroviz.session.live, macroviz.session.file, macroviz.session.batch; print(*sys.modules)"
    assert "PySide6" not in subprocess.check_output([sys.executable, "-c", program], text=True)
