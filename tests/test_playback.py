"""FilePlayer, heard through the virtual speaker."""

from contextlib import closing

import numpy as np
import pytest
from sounds import pitch_hz, save, sweep, sweep_time_s, tone
from virtual_card import RATE, wait_for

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
