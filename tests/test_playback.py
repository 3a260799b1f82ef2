"""FilePlayer, heard through the virtual speaker."""

import threading
import time
from contextlib import closing

import numpy as np
import pytest
from sounds import pitch_hz, save, sweep, sweep_time_s, tone
from virtual_card import RATE, wait_for

from macroviz import log
from macroviz.audio.playback import speaker
from macroviz.audio.playback.paced import FileFeed
from macroviz.audio.playback.player import FilePlayer
from macroviz.audio.playback.speaker import Volume


@pytest.fixture(scope="module")
def clock(tmp_path_factory):
    return save(tmp_path_factory.mktemp("playback") / "sweep.flac", sweep(60), "-ar", 44_100)


def loudness(heard):
    return float(np.abs(heard()[-RATE // 10 :]).max())


def agree(player, heard):
    """Whether the speaker is playing the part of the sweep that the player says."""
    position_s, latest = player.position_s, heard()[-RATE // 20 :]
    return abs(sweep_time_s(latest) + 0.025 - position_s) < 0.1


def test_position_is_what_is_heard_through_seeks_and_pauses(sound_card, clock):
    with sound_card.hearing() as heard, closing(FilePlayer(clock)) as player:
        player.play()
        for start_s in 0, 40, 10:
            player.seek(start_s)
            wait_for(lambda start_s=start_s: player.position_s > start_s + 0.5 and agree(player, heard))
        player.pause()
        paused_s = player.position_s
        wait_for(lambda: loudness(heard) == 0)
        assert (player.position_s, player.playing) == (paused_s, False)
        player.play()
        assert player.position_s >= paused_s
        wait_for(lambda: player.position_s > paused_s + 0.5 and agree(player, heard))
        assert player.meter.level_db == pytest.approx(-9.03, abs=0.2)
        assert (player.notice, player.duration_s, player.meter.clipping) == ("", 60, False)


def test_volume_and_mute_act_on_the_sound_and_not_on_the_meter(sound_card, clock):
    volume = Volume(0.5)
    with sound_card.hearing() as heard, closing(FilePlayer(clock, volume)) as player:
        player.play()
        wait_for(lambda: loudness(heard) == pytest.approx(0.125, abs=0.005))
        volume.muted = True
        wait_for(lambda: loudness(heard) == 0)
        assert player.meter.peak_db == pytest.approx(-6, abs=0.2)


def test_a_file_is_heard_to_its_end_and_nothing_wild_reaches_the_speaker(sound_card, tmp_path):
    signal = np.concatenate([tone(440, 0.5, level=20), tone(880, 0.2)])
    signal[1000:1003] = [[np.nan], [np.inf], [36_000]]
    path = save(tmp_path / "a.wav", signal, "-c:a", "pcm_f32le")
    with sound_card.hearing() as heard, closing(FilePlayer(path)) as player:
        player.play()
        wait_for(lambda: player.finished and heard().any() and loudness(heard) == 0)
        assert (player.playing, player.position_s) == (False, 0.7)
        played = heard()
    assert np.abs(played).max() <= 1.5  # The server's own resampler may overshoot; NaN would fail.
    end = np.flatnonzero(np.abs(played[:, 0]) > 0.1)[-1]
    assert pitch_hz(played[end - RATE // 10 : end]) == pytest.approx(880, abs=5)


@pytest.mark.parametrize(("channels", "sounding", "sides"), [(1, 0, [1, 1]), (6, 2, [1, 1]), (8, 7, [0, 1])])
def test_any_layout_is_heard_on_the_right_sides(sound_card, tmp_path, channels, sounding, sides):
    signal = np.zeros((5 * RATE, channels))
    signal[:, sounding] = tone(440, 5)[:, 0]
    with sound_card.hearing() as heard, closing(FilePlayer(save(tmp_path / "a.wav", signal))) as player:
        player.play()
        wait_for(lambda: loudness(heard) > 0.05)
        assert (np.abs(heard()).max(axis=0) > 0.01).tolist() == sides


@pytest.mark.parametrize(("fault", "remedy"), [("kill", "start"), ("freeze", "thaw")])
def test_the_clock_runs_on_without_a_sound_server_and_sound_returns(sound_card, clock, fault, remedy):
    with closing(FilePlayer(clock)) as player:
        player.play()
        wait_for(lambda: player.position_s > 0.2)
        getattr(sound_card, fault)()
        assert "Playing silently" in wait_for(lambda: player.notice)
        silent_s = player.position_s
        wait_for(lambda: player.position_s > silent_s + 0.3)
        getattr(sound_card, remedy)()
        with sound_card.hearing() as heard:
            wait_for(lambda: not player.notice and agree(player, heard))


def test_a_file_that_cannot_be_played_says_why(tmp_path):
    with closing(FilePlayer(tmp_path / "gone.mp3")) as player:
        player.play()
        wait_for(lambda: player.finished)
        assert player.error.endswith("gone.mp3: no such file")


class VanishingOutput:
    """Stands in for sounddevice. The first device never takes sound, and only a new search finds the next."""

    PortAudioError = LookupError
    samplerate, channels, latency, blocksize = RATE, 2, 0.25, 1024

    def __init__(self):
        self.write_available, self.written = 0, 0

    def rescan(self):
        self.write_available = RATE

    def write(self, samples):
        assert self.write_available, "this write would never return"
        self.written += len(samples)
        time.sleep(len(samples) / RATE)

    def query_devices(self, kind):
        return {"default_samplerate": RATE, "max_output_channels": 2}

    def OutputStream(self, *_, **__):
        return self

    start = close = lambda self: None


@pytest.fixture
def vanishing(monkeypatch):
    output = VanishingOutput()
    monkeypatch.setattr(speaker.portaudio, "load", lambda: output)
    monkeypatch.setattr(speaker.portaudio, "rescan", VanishingOutput.rescan)
    monkeypatch.setattr(speaker, "_output_is_in_doubt", threading.Event())
    monkeypatch.setattr(speaker, "_STUCK_S", 0.1)
    monkeypatch.setattr(speaker, "_RETRY_S", 0.1)
    return output


def test_an_output_that_vanishes_without_an_error_is_left_for_the_next(vanishing, clock):
    with closing(FilePlayer(clock)) as player:
        player.play()
        assert "not answering" in wait_for(lambda: player.notice)
        wait_for(lambda: vanishing.written and not player.notice)


def test_unexpected_errors_of_the_speaker_and_the_player_are_shown(vanishing, clock, monkeypatch):
    monkeypatch.setattr(log, "_unexpected", threading.Event())
    vanishing.query_devices = lambda kind: 1 / 0
    with closing(FilePlayer(clock)) as player:
        player.play()
        wait_for(lambda: "ZeroDivisionError" in player.notice)
        monkeypatch.setattr(speaker.Speaker, "write", lambda *_: 1 / 0)
        player.seek(1)
        assert "ZeroDivisionError" in wait_for(lambda: player.error)
    assert "in _feed" in log.log_path().read_text()


def test_sound_is_switched_on_and_off_and_silence_holds_no_device(sound_card, clock):
    def outputs():
        return len(sound_card.pactl("list", "short", "sink-inputs").splitlines())

    with sound_card.hearing() as heard, closing(FileFeed(clock, None)) as feed:
        feed.start()
        wait_for(lambda: feed.present > 10_000)
        for _ in range(2):
            assert outputs() == 0
            feed.set_volume(Volume())
            wait_for(lambda: feed.present / 44_100 == pytest.approx(sweep_time_s(heard()[-2400:]), abs=0.15))
            feed.set_volume(None)
            wait_for(lambda: outputs() == 0 and loudness(heard) == 0)
        silent_from = feed.present
        wait_for(lambda: feed.present > silent_from + 10_000)
