import shutil
import socket
import subprocess
import sys
import time
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from made_up import CLUB, LEGEND, made_up
from pythonosc.osc_message import OscMessage
from sounds import drums, save

from macroviz.errors import OutputError
from macroviz.features.extractor import Extractor
from macroviz.outputs.osc import OscSender
from macroviz.session.beat_clock import BeatClock


def free_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.mark.skipif(not shutil.which("oscdump"), reason="needs liblo-tools")
def test_liblo_receives_every_documented_address(tmp_path):
    readings, port, dump = made_up([("speech", 5), ("techno", 5)], legend=CLUB), free_port(), tmp_path / "dump"
    turn = int(readings["time"].searchsorted(7.1))
    with dump.open("w") as file, subprocess.Popen(["oscdump", "-L", str(port)], stdout=file) as receiver:
        with OscSender(f"127.0.0.1:{port}", LEGEND) as sender:
            deadline = time.monotonic() + 20
            while dump.read_text().count("transition") < 2 and time.monotonic() < deadline:
                sender.send(readings[turn - 1 : turn + 1])
                time.sleep(0.05)
        receiver.terminate()
    lines = [line.split()[1:] for line in dump.read_text().split("transition")[1].splitlines()[1:-1]]
    talk, music = ({address: values for address, _, *values in half} for half in (lines[:15], lines[15:]))
    row = readings[turn]
    weights = [row.groovy, row.classical, row.rough]
    assert list(map(float, music["/macroviz/weights"])) == pytest.approx(weights, abs=1e-5)
    assert [float(music[f"/macroviz/axis/{n}"][0]) for n in (1, 2, 3)] == pytest.approx(weights, abs=1e-5)
    assert bytes(round(float(value) * 255) for value in music["/macroviz/color"]).hex() == row.color[1:]
    assert (music["/macroviz/genre"], float(music["/macroviz/bpm"][0])) == (['"electronic"'], 128)
    assert (talk["/macroviz/state"], talk["/macroviz/genre"], talk["/macroviz/axis/1"]) == (
        ['"speech"'],
        ['""'],
        ["0.000000"],
    )
    assert '/macroviz/transition ss "speech" "techno"' in dump.read_text()
    for address, in_music, in_speech in (
        ("style", '"techno"', '""'),
        ("track", "1", "0"),
        ("key", '"A minor"', '""'),
        ("energy", "7.500000", "0.000000"),
        ("bands", "0.800000 0.500000 0.250000", "0.000000 0.000000 0.000000"),
    ):
        assert [" ".join(half[f"/macroviz/{address}"]) for half in (music, talk)] == [in_music, in_speech]


class Player:
    """Tells a BeatClock of 240 bpm ten times a second, each time a little differently, as the engine does."""

    def __init__(self, early_s=0.0):
        self.began, self.paused_s, self.beats_s = time.perf_counter(), None, []
        self.clock = BeatClock(lambda: self.beats_s.append(self.now_s()), self.now_s, early_s)

    def now_s(self):
        return self.paused_s or time.perf_counter() - self.began

    def play(self, beats):
        random = np.random.default_rng(0)
        while len(self.beats_s) < beats:
            assert self.now_s() < 30
            self.clock.expect((self.now_s() // 0.25 + 1) * 0.25 + random.uniform(-0.004, 0.004), 240)
            time.sleep(0.1)


@pytest.mark.parametrize("early_s", [0, 0.1, -0.06, 0.35])
def test_each_beat_comes_once_and_as_early_as_was_asked(early_s):
    player = Player(early_s)
    player.play(5)
    player.clock.close()
    beats = (np.array(player.beats_s) + early_s) / 0.25
    assert (np.diff(beats) > 0.5).all()
    assert np.median(np.abs(beats - beats.round())) * 0.25 < 0.02


def test_beats_stop_with_a_pause_and_with_the_tempo():
    paused, unsure = Player(), Player()
    paused.play(1)
    paused.paused_s = paused.now_s() - 0.11
    unsure.play(1)
    unsure.clock.expect(np.nan, np.nan)
    before = len(unsure.beats_s)
    time.sleep(0.6)
    assert (paused.paused_s in paused.beats_s, len(unsure.beats_s)) == (False, before)
    for player in paused, unsure:
        player.clock.close()


@pytest.mark.parametrize("target", ["", "9000", "127.0.0.1", "127.0.0.1:x", "127.0.0.1:70000", ":9000", "[::1"])
def test_a_target_without_host_and_port_is_refused(target):
    with pytest.raises(OutputError, match="HOST:PORT"):
        OscSender(target, LEGEND)


def test_osc_needs_three_axes():
    with pytest.raises(OutputError, match="three axes"):
        OscSender("127.0.0.1:9000", replace(LEGEND, axes=("a", "b")))


def test_monitor_sends_the_beats_of_a_playing_file(tmp_path):
    path = save(tmp_path / "beat.wav", drums(128, 9, kicks=(0, 1, 2, 3))[:, None], rate=16_000)
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(30)
        options = "--quiet", "--osc", f"127.0.0.1:{receiver.getsockname()[1]}", "--osc-offset", "-20"
        with subprocess.Popen([sys.executable, "-m", "macroviz", "monitor", path, *options]) as monitor:
            messages = map(OscMessage, iter(lambda: receiver.recv(1000), None))
            beats = [message.params for message in islice((m for m in messages if m.address == "/macroviz/beat"), 3)]
            monitor.terminate()
    assert beats == [[1], [2], [3]]


@pytest.mark.parametrize("gain", [1, 0.01])
def test_the_bands_follow_their_own_sound_at_any_gain(gain):
    times = np.arange(8 * 16_000) / 16_000
    bass, treble = (np.sin(2 * np.pi * hz * times) for hz in (80, 5000))
    sound = gain * (0.5 * bass * np.where(times % 1 < 0.5, 1, 0.25) + 0.05 * treble)
    bands = np.concatenate([windows.bands for windows in Extractor(["rms"]).push(sound)])
    loud, soft = bands[13], bands[18]  # The hops that end at 4.3 s and at 4.8 s.
    np.testing.assert_allclose([loud[::2], soft[::2]], [[1, 1], [0.25, 1]], atol=0.03)
    assert soft[1] < 0.2
