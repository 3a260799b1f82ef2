"""Not one sample comes from an input that was not chosen, whatever the sound system would rather do."""

import json
import shutil
import subprocess
import sys
from contextlib import closing, suppress
from types import SimpleNamespace

import numpy as np
import pytest
from sounds import tone
from virtual_card import PipeWireCard, VirtualCard, wait_for

from macroviz.audio.capture import blocks, input_feed, recorder
from macroviz.audio.capture.inputs import Input
from macroviz.audio.sources import Device, SystemAudio
from macroviz.errors import AudioError

needs_pipewire = pytest.mark.skipif(not all(map(shutil.which, PipeWireCard.PROGRAMS)), reason="needs PipeWire")


@pytest.fixture(params=[VirtualCard, pytest.param(PipeWireCard, marks=needs_pipewire)])
def card(request, monkeypatch):
    monkeypatch.setattr(input_feed, "_RING_S", 120)  # Keeps every sample.
    with request.param() as card:
        for name, value in card.environment.items():
            monkeypatch.setenv(name, value)
        card.play(tone(440, 60, level=1))  # The microphone is loud.
        yield card


def peak(feed):
    return np.abs(feed.ring.read(0, feed.present)[1]).max(initial=0) if feed.ring else 0


def goes_on(feed):
    mark = feed.present + feed.sample_rate // 2
    wait_for(lambda: feed.present > mark or feed.error)
    return not feed.error


@pytest.mark.parametrize(("source", "name"), [(Device("Line"), "Line"), (SystemAudio(), "Line_feed.monitor")])
def test_a_new_default_a_move_and_an_unplug_never_bring_the_microphone(card, source, name):
    unplug = card.plug_in("Line")
    card.set_default("sink", "Line_feed")
    card.set_default("source", name)
    card.play(tone(880, 60, level=0.1), sink="Line_feed")
    with closing(input_feed.CaptureFeed(source)) as feed:
        feed.start()
        wait_for(lambda: peak(feed) > 0.05)
        card.pactl("set-default-source", "mic")
        assert goes_on(feed)
        ours = card.pactl("list", "short", "source-outputs").splitlines()[-1].split()[0]
        with suppress(subprocess.CalledProcessError):
            card.pactl("move-source-output", ours, "mic")
        assert goes_on(feed)
        unplug()
        wait_for(lambda: feed.error)
        assert peak(feed) < 0.15


def test_core_audio_falling_back_on_an_unplug_yields_nothing_of_the_microphone(monkeypatch):
    connected = [SimpleNamespace(id=41, name="Microphone"), SimpleNamespace(id=57, name="Mixer")]
    captures = []

    def open_stream(*, callback, **_):
        captures.append(callback)
        return SimpleNamespace(start=lambda: callback(b"mixer"))

    sounddevice = SimpleNamespace(query_devices=lambda index: {"name": "Mixer"}, RawInputStream=open_stream)
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(blocks.portaudio, "load", lambda: sounddevice)
    monkeypatch.setitem(sys.modules, "soundcard", SimpleNamespace(all_microphones=lambda: list(connected)))
    heard = blocks.blocks_from(Input("Mixer", "Mixer", 2, 48_000, index=1))
    assert next(heard) == b"mixer"
    connected[0] = SimpleNamespace(id=60, name="Headset")  # Other devices may come and go.
    captures[0](b"mixer")
    assert next(heard) == b"mixer"
    connected[1] = SimpleNamespace(id=61, name="Mixer")  # Unplugged, even if it is back already.
    captures[0](b"microphone")
    with pytest.raises(AudioError, match="disconnected"):
        next(heard)


def test_a_stream_that_the_server_ends_is_noticed_without_its_events(card):
    unplug = card.plug_in("Line")
    script = f"import {recorder.__name__} as r\nr._watch = lambda *_: None\nr.main()"
    request = json.dumps({"name": "Line", "exact": False})
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script, request], **pipes) as process:
        found = json.loads(process.stdout.readline())
        unplug()
        block_bytes = 4 * found["channels"] * round(blocks.BLOCK_S * found["sample_rate"])
        assert len(process.stdout.read()) % block_bytes == 0
        assert process.stderr.read() == b"it was disconnected\n"


def test_a_library_error_without_words_is_named_by_its_type():
    script = f"import {recorder.__name__} as r\ndef fail(): raise AssertionError\nr.sound_server = fail\nr.main()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stderr.read() == b"the sound system failed: AssertionError\n"
