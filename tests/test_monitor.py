"""`macroviz monitor` and `macroviz devices`, run as a user runs them."""

import json
import os
import signal
import socket
import subprocess
from itertools import groupby
from pathlib import Path

import pytest
from commands import COMMAND, run
from pythonosc.osc_message import OscMessage
from sounds import load, save, tone
from stations import Server, live, with_metadata

from macroviz.outputs.journal import read_journal


def of_type(result, kind):
    return [line for line in map(json.loads, result.stdout.splitlines()) if line["type"] == kind]


def test_the_demo_through_the_microphone_goes_classical_groovy_rough(sound_card, demo):
    sound_card.play(load(demo, "-ss", 12))
    result = run("monitor", "--input", "default", "--duration", 33)
    assert result.returncode == 0, result.stderr
    music = [reading for reading in of_type(result, "reading") if reading["state"] == "music"]
    leaders = [max(("groovy", "classical", "rough"), key=reading.get) for reading in music]
    lasting = [axis for axis, stretch in groupby(leaders) if len(list(stretch)) >= 15]
    assert [axis for axis, _ in groupby(lasting)] == ["classical", "groovy", "rough"]
    assert json.loads(result.stdout.partition("\n")[0])["source"] == "Microphone"


def test_a_queue_runs_on_one_clock_past_a_bad_file(tmp_path):
    save(tmp_path / "one.wav", tone(440, 3.2), "-ar", 8000)
    save(tmp_path / "two.flac", tone(440, 9), "-metadata", "artist=A", "-metadata", "title=B")
    (tmp_path / "list.m3u").write_text("one.wav\ngone.mp3\ntwo.flac\n")
    result = run("monitor", "list.m3u", "--duration", 6.4, cwd=tmp_path)
    assert [line["time"] for line in of_type(result, "reading")] == [3.0, 3.1, 3.2, 6.2, 6.3, 6.4]
    assert [(line["time"], line["text"]) for line in of_type(result, "title")] == [(0, "one"), (3.2, "A - B")]
    narrow, missing = result.stderr.splitlines()
    assert "treble is missing" in narrow
    assert (missing, result.returncode) == ("macroviz: gone.mp3: no such file", 1)


def test_radio_reaches_the_journal_and_osc_without_its_password(tmp_path):
    audio = save(tmp_path / "a.mp3", tone(440, 20)).read_bytes()
    with Server() as server, socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(30)
        server.routes["/live"] = live(with_metadata(audio, 8192, [b"StreamTitle='Song';"]), {"icy-metaint": 8192})
        url, osc = server.url.replace("//", "//dj:s3cret@"), f"127.0.0.1:{receiver.getsockname()[1]}"
        journal = tmp_path / "night.mvj"
        result = run("monitor", f"{url}/live", "--duration", 3.3, "--osc", osc, "--journal", journal)
        assert OscMessage(receiver.recv(4096)).address.startswith("/macroviz/")
    assert (result.returncode, result.stderr) == (0, "")
    saved = read_journal(journal)
    assert saved.source == f"{server.url}/live"
    assert saved.readings.values("time") == [line["time"] for line in of_type(result, "reading")] != []
    assert "Song" in [event.text for event in saved.readings.events]
    assert b"s3cret" not in journal.read_bytes() + result.stdout.encode()


@pytest.mark.parametrize(("source", "sign"), [("--system-audio", signal.SIGINT), ("--demo", signal.SIGTERM)])
def test_it_quits_cleanly_while_the_sound_server_is_frozen(sound_card, source, sign):
    command = [*COMMAND, "monitor", source, "--play"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as monitor:
        assert json.loads(monitor.stdout.readline())["type"] == "header"
        sound_card.freeze()
        monitor.send_signal(sign)
        assert "Traceback" not in monitor.communicate(timeout=20)[1]
    assert monitor.returncode == 0


def test_playing_aloud_ends_without_a_word(sound_card):
    result = run("monitor", "--demo", "--play", "--duration", 3.2)
    assert (result.returncode, result.stderr, result.stdout.count('"reading"')) == (0, "", 3)


def test_devices_lists_the_inputs(sound_card):
    assert "* Microphone 2 channels 48000 Hz" in " ".join(run("devices").stdout.split())


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ([], 2, "Name a source"),
        (["--demo", "--system-audio"], 2, "Choose one"),
        (["--demo", "--channels", "1,2"], 2, "goes with --input"),
        (["--input", "default", "--channels", "0,x"], 2, "counted from 1"),
        (["--demo", "--model", "gone.npz"], 1, "gone.npz"),
        (["--demo", "--tempo-range", "180", "90"], 1, "tempo"),
        (["--system-audio"], 1, "neither is running"),
        (["short.wav"], 1, "short.wav: is shorter than the 3 s"),
    ],
)
def test_mistakes_are_named(tmp_path, arguments, status, cause):
    save(tmp_path / "short.wav", tone(440, 0.2))
    result = run("monitor", *arguments, cwd=tmp_path)
    assert cause in result.stderr.splitlines()[-1]
    assert result.returncode == status
    assert status == 2 or result.stderr.count("\n") == 1


@pytest.fixture(params=["no PortAudio", "no device"])
def lack(request, tmp_path, monkeypatch):
    """Takes it away from the programs that the test starts, and gives the words that should say so."""
    if request.param == "no device":
        if Path("/dev/snd").exists():
            pytest.skip("this machine has sound devices")
        return "no sound"
    (tmp_path / "sitecustomize.py").write_text(
        "import ctypes.util\nfind = ctypes.util.find_library\n"
        "ctypes.util.find_library = lambda name: None if 'portaudio' in name else find(name)\n"
    )
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")])))
    return "libportaudio2"


def test_without_sound_an_input_fails_in_one_line_and_a_file_goes_on(lack):
    listening = run("monitor", "--input", "default")
    assert (listening.returncode, listening.stdout, listening.stderr.count("\n")) == (1, "", 1)
    assert lack in listening.stderr
    assert lack in run("devices").stderr.lower()
    playing = run("monitor", "--demo", "--play", "--duration", 0.5)
    assert playing.returncode == 0
    assert "Playing silently" in playing.stderr
    assert lack in playing.stderr
