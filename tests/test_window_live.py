"""The window on inputs and radio."""

import numpy as np
import pytest
from driving import run_for, until, user  # noqa: F401
from made_up import made_up
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit
from sounds import drums, load, save, tone
from stations import Server, live, with_metadata
from virtual_card import wait_for

from macroviz import load_model
from macroviz.audio.sources import Device
from macroviz.files import data_folder
from macroviz.outputs.journal import read_journal
from macroviz.outputs.recording import Recording
from macroviz.session import journals
from macroviz.session.journals import FolderJournalSink, saved_journals
from macroviz.session.live import LiveSession

# ruff: noqa: F811


def test_a_night_on_the_microphone(sound_card, user, demo):
    metal = load(demo)[38 * 48_000 :]
    assert not sound_card.pactl("list", "short", "source-outputs").count("protocol-native")
    sound_card.play(np.tile(metal, (3, 1)))
    user.press("Ctrl+L")
    user.sees_headline("Warming up")
    until(lambda: user.leading_axis() == "rough" and user.view.toolbar.meter.level > 0.3)
    session = user.session
    user.press("M")
    until(lambda: session.history.end_s > 5)
    user.click_timeline(4)
    run_for(0.3)
    assert (session.position_s, user.board.now.caption[:2]) == (pytest.approx(4, abs=0.2), "AT")
    user.press("N")
    assert session.position_s > 5

    sound_card.kill()
    user.sees_headline("Source lost")
    assert user.board.triangle.weights is None
    until(lambda: user.window.status.text)
    sound_card.start()
    sound_card.play(np.tile(metal, (3, 1)))
    until(lambda: user.leading_axis() == "rough" and "trouble" not in [n.kind for n in user.window.status.notices])
    assert np.diff(session.history.times).max() > 3

    user.open(demo)
    assert session.wait_closed(30)
    (path,) = saved_journals()
    session.poll()
    user.open(path)
    assert user.session.history.records.tobytes() == session.history.records.tobytes()
    assert {"marker", "status"} <= {event.type for event in user.session.history.events}
    assert user.session.started_at == pytest.approx(session.started_at, abs=0.01)


def test_a_new_interface_appears_with_its_channel_pairs_and_clipping_shows(sound_card, user):
    user.choose("History", "Keep a journal")
    until(lambda: user.entry("Listen", "Microphone"))
    sound_card.plug_in("Mixer", channel_map="aux0,aux1,aux2,aux3")
    until(lambda: user.entry("Listen", "Mixer"))
    user.choose("Listen", "Mixer", "Channels 3 and 4")
    sound_card.play(np.hstack([tone(440, 30, level=0), tone(440, 30, level=2).clip(-1, 1)]), sink="Mixer_feed")
    until(lambda: user.view.toolbar.meter.clipping and len(user.session.history.times))
    assert user.session.source == Device("Mixer", (3, 4))
    user.press("Space")
    user.sees_headline("Stopped")
    until(lambda: "protocol-native" not in sound_card.pactl("list", "short", "source-outputs"))
    assert not saved_journals()


def test_a_missing_input_says_so_and_leaves_no_journal(sound_card, user):
    user.open(Device("Nothing like this"))
    user.sees_notice("no such input")
    user.sees_headline("No source")
    assert not saved_journals()


def test_radio_shows_station_and_title_and_keeps_no_password(sound_card, user, demo, tmp_path, user_folders):
    audio = save(tmp_path / "a.mp3", load(demo)[20 * 48_000 :]).read_bytes()
    body = with_metadata(audio, 8000, [b"StreamTitle='<b>x</b>';"])
    with Server() as server, sound_card.hearing() as heard:
        server.routes["/fm"] = live(body, {"Content-Type": "audio/mpeg", "icy-metaint": 8000, "icy-name": "Test FM"})
        user.press("Ctrl+R")
        user.dialog().findChild(QLineEdit).setText(f" {server.url.replace('://', '://dj:hunter2@')}/fm ")
        QTest.keyClick(user.dialog(), Qt.Key.Key_Return)
        until(lambda: user.leading_axis() == "groovy" and heard()[-4800:].any())
        playing = user.view.toolbar.playing
        until(lambda: (playing.name, playing.title) == ("Test FM", "<b>x</b>"))
        user.press("S")
        until(lambda: not heard()[-9600:].any())
        assert user.entry("Listen", "Test FM")
        user.quit()
        assert user.session.wait_closed(30)
    stored = [path for path in user_folders.rglob("*") if path.suffix in (".json", ".mvj")]
    assert len(stored) == 2
    assert not any(b"hunter2" in path.read_bytes() or "hunter2" in path.name for path in stored)


def test_readings_wait_while_no_journal_can_be_started(monkeypatch):
    monkeypatch.setattr(journals, "_RETRY_S", 0)
    data_folder("").mkdir(parents=True)
    data_folder("journals").write_text("in the way")
    troubles, readings = [], made_up([("classical", 10)])
    sink = FolderJournalSink(data_folder("journals"))
    sink.report = troubles.append
    for part in readings[:10], readings[10:20]:
        sink.write(Recording(part, "../a/b: c?", 0.0))
    data_folder("journals").unlink()
    sink.write(Recording(readings[20:], "../a/b: c?", 0.0))
    sink.close()
    (path,) = saved_journals()
    assert (len(troubles), len(read_journal(path).readings)) == (1, len(readings))
    assert path.name.endswith(" a b c.mvj")


def test_a_new_tempo_range_reaches_live_listening_without_a_gap(tmp_path):
    path = save(tmp_path / "beat.wav", drums(128, 30, kicks=(0, 1, 2, 3))[:, None], rate=16_000)
    session = LiveSession(path, load_model())

    def tempo():
        session.poll()
        return session.history.records["bpm"][-1] if len(session.history.times) else np.nan

    wait_for(lambda: tempo() > 100)
    session.retune(load_model(), (50, 90))
    wait_for(lambda: tempo() < 90)
    session.close()
    assert np.diff(session.history.times).max() < 0.15
