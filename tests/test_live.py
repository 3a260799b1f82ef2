"""The Listener on a real sound server and real streams, through every fault."""

import sys
import threading
import time
from itertools import pairwise

import numpy as np
import pytest
from listening import Listening, kill_and_restart
from sounds import ffmpeg, save, sweep, sweep_time_s, tone
from stations import Icecast, Server, live
from virtual_card import RATE, wait_for

from macroviz import analyze
from macroviz.audio.capture import input_feed, inputs
from macroviz.audio.capture.devices import input_devices
from macroviz.audio.playback.speaker import Volume
from macroviz.audio.radio import web
from macroviz.audio.sources import Device, Radio, SystemAudio
from macroviz.errors import AudioError

ON_TIME_S = 1.0


def level_reaches(listening, level_db):
    wait_for(lambda: listening.listener.meter.level_db == pytest.approx(level_db, abs=0.3))


def test_a_channel_pair_of_an_interface_is_heard_at_its_own_rate(sound_card):
    assert [one.name for one in input_devices() if one.default] == ["Microphone"]
    sound_card.plug_in("Mixer", rate=96_000, channel_map="aux0,aux1,aux2,aux3,aux4,aux5")
    assert ("Mixer", 6, 96_000) in [(one.name, one.channels, one.sample_rate) for one in input_devices()]
    loud, quiet = tone(440, 20, level=1, rate=96_000), tone(440, 20, level=0.1, rate=96_000)
    sound_card.play(np.hstack([loud, quiet, loud]), sink="Mixer_feed", rate=96_000)
    with Listening(Device("mix", (3, 4))) as pair, Listening(Device("Mixer")) as whole, sound_card.hearing() as heard:
        level_reaches(pair, -23)
        wait_for(lambda: whole.listener.meter.clipping)
        assert not pair.listener.meter.clipping
        assert pair.until("listening").text == "Mixer, channels 3,4"
        assert not heard().any()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (Device("nothing"), 'no such input; choose from "Microphone", "Micro2"'),
        (Device("micro"), "several inputs match"),
        (Device("default", (3, 4)), "only 2 channels"),
    ],
)
def test_an_input_that_cannot_be_opened_fails_once(sound_card, source, cause):
    sound_card.plug_in("Micro2")
    with Listening(source) as listening:
        assert cause in listening.until("failed").text
        wait_for(lambda: not listening.listener.running)


def test_exact_zeros_bring_a_hint(sound_card, monkeypatch):
    monkeypatch.setattr(input_feed, "ZEROS_S", 0.3)
    with Listening(Device()) as listening:
        assert "not muted" in listening.until("notice").text


@pytest.mark.parametrize("name", ["Deck", "default"])
def test_an_unplugged_device_is_awaited_and_never_becomes_the_microphone(sound_card, name):
    unplug = sound_card.plug_in("Deck")
    sound_card.pactl("set-default-source", "Deck")
    sound_card.play(tone(440, 40, level=1))
    with Listening(Device(name)) as listening:
        listening.until("listening")
        sound_card.pactl("set-default-source", "mic")
        unplug()
        assert "Deck" in listening.until("lost").text
        wait_for(lambda: "not connected" in str(listening.listener.error))
        assert len(listening.events("listening")) == 1
        sound_card.plug_in("Deck")
        sound_card.play(tone(440, 20, level=0.1), sink="Deck_feed")
        level_reaches(listening, -23)


def test_system_audio_follows_the_output_and_never_becomes_the_microphone(sound_card):
    unplug = sound_card.plug_in("Headphones")
    sound_card.pactl("set-default-sink", "Headphones_feed")
    sound_card.play(tone(440, 40, level=1))
    sound_card.play(tone(440, 40, level=0.1), sink="Headphones_feed")
    with Listening(SystemAudio()) as listening:
        level_reaches(listening, -23)
        sound_card.pactl("set-default-sink", "spk")
        unplug()
        listening.until("lost")
        listening.until("listening", 2)
        assert "spk.monitor" in next(
            line
            for line in sound_card.pactl("list", "short", "sources").splitlines()
            if line.split()[0] == sound_card.pactl("list", "short", "source-outputs").splitlines()[-1].split()[1]
        )
        assert listening.listener.meter.peak_db < -15


def test_macos_is_told_how_to_get_system_audio(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(AudioError, match="virtual device"):
        inputs.find_output(None)


def test_a_frozen_then_killed_sound_server_is_outlasted_with_a_true_clock(sound_card):
    with Listening(Device()) as listening:
        _, growth = kill_and_restart(listening, sound_card.kill, sound_card.start, times=2)
        assert max(growth) <= 0
        sound_card.freeze()
        assert "no sound has arrived" in listening.until("lost", 3).text
        sound_card.thaw()
        assert abs(listening.until_flowing()) < ON_TIME_S
        assert listening.readings["time"][-1] >= listening.events("listening")[-1].time + 3 > 7
        sound_card.freeze()
    assert not listening.listener.running
    wait_for(lambda: "feed" not in [thread.name for thread in threading.enumerate()])


@pytest.mark.parametrize("fault", ["overflow", "slow reader"])
def test_missed_sound_is_marked_and_the_clock_stays_true(sound_card, monkeypatch, fault):
    """The virtual card never overflows, so the test throws a second of its blocks away."""
    read_into, lose = input_feed.Recorder.read_into, threading.Event()

    def lossy(recorder, buffer):
        if lose.is_set():
            lose.clear()
            for _ in range(round(1 / input_feed.BLOCK_S)):
                read_into(recorder, buffer)
        read_into(recorder, buffer)

    def on_readings(readings):
        if any(event.status == "listening" for event in readings.events):
            lose.set() if fault == "overflow" else time.sleep(1.5)

    monkeypatch.setattr(input_feed.Recorder, "read_into", lossy)
    monkeypatch.setattr(input_feed, "_RING_S", 1.0)
    with Listening(Device(), on_readings=on_readings) as listening:
        gap = listening.until("gap")
        assert abs(listening.until_flowing()) < ON_TIME_S
        assert listening.readings["time"][0] >= gap.time + 2.99 > 3.9
        assert not listening.events("lost")


def test_a_killed_station_is_found_again(demo):
    with Icecast() as icecast:

        def go_on_air():
            return icecast.broadcast(demo, "/live", "audio/mpeg", "-f", "mp3")

        with Listening(Radio(go_on_air())) as listening:
            _, growth = kill_and_restart(listening, icecast.kill, lambda: (icecast.start(), go_on_air()), times=1)
            assert abs(listening.until_flowing()) < ON_TIME_S
    assert max(growth) <= 0
    assert listening.listener.name == "Test FM"


def test_a_stalled_then_dropping_station_is_lost_once_and_retried_calmly(tmp_path, monkeypatch):
    monkeypatch.setattr(web, "TIMEOUT_S", 1.0)
    with Server() as server:
        server.routes["/live"] = live(save(tmp_path / "a.mp3", tone(440, 1.5)).read_bytes())
        with Listening(Radio(f"{server.url}/live")) as listening:
            listening.until("listening")
            server.routes["/live"] = lambda request: None
            assert "sent nothing" in listening.until("lost").text
            wait_for(lambda: len(server.requests) >= 3)
    assert min(later[0] - earlier[0] for earlier, later in pairwise(server.requests)) >= 1
    assert len(listening.events("lost")) == 1


def test_radio_is_heard_and_its_clock_follows_the_speaker(sound_card, tmp_path):
    with Server() as server, sound_card.hearing() as heard:
        server.routes["/live"] = live(save(tmp_path / "a.mp3", sweep(25)).read_bytes())
        with Listening(Radio(f"{server.url}/live"), volume=(volume := Volume())) as listening:
            listener = listening.listener
            wait_for(lambda: 1 < listener.position_s == pytest.approx(sweep_time_s(heard()[-2400:]), abs=0.15))
            volume.muted = True
            wait_for(lambda: not heard()[-RATE // 10 :].any())
            assert listener.meter.level_db == pytest.approx(-9, abs=1)


def test_a_file_gives_the_readings_of_analyze_at_its_own_pace(demo, tmp_path):
    path = tmp_path / "a.flac"
    ffmpeg("-ss", 20, "-t", 3.5, "-i", demo, "-ar", 44_100, path)
    began = time.monotonic()
    with Listening(path) as listening:
        assert listening.until("ended").time == 3.5
    assert time.monotonic() - began >= 3.5
    expected = analyze(path)
    np.testing.assert_allclose(listening.readings["time"], expected["time"])
    np.testing.assert_allclose(listening.readings["groovy"], expected["groovy"], atol=1e-3)
