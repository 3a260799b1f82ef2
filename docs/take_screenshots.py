"""Retakes listen.png, stations.png and library.png: `python docs/take_screenshots.py MUSIC`.

MUSIC holds a folder of freely licensed music for each album. All of it goes into a library, and the four largest
folders become stations on loopback, with their last hour logged. It needs what the tests need.
"""

import os
import sys
import tempfile
import threading
import time
from dataclasses import replace
from itertools import cycle
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import broadcasts
from driving import run_for, until
from stations import Icecast

import macroviz
from macroviz.audio.files.decode import AudioFile
from macroviz.audio.files.folders import find_audio
from macroviz.audio.pcm import song_title
from macroviz.audio.radio.directory import Station
from macroviz.audio.sources import DEMO
from macroviz.features.conditioner import Conditioner
from macroviz.features.grid import RATE
from macroviz.files import data_folder
from macroviz.gui.application import application
from macroviz.gui.launch import open_window
from macroviz.outputs.recording import Recording
from macroviz.tracking.events import Event

STATIONS = 4
LOGGED_S = 3600


def title_of(path):
    with AudioFile(path) as file:
        return song_title(file.tags) or path.stem


def logged_hour(folder):
    """The readings of its tracks played in turn, with their titles."""
    analyzer, parts, titles, time_s = macroviz.Analyzer(RATE), [], [], 0.0
    tracks = cycle(find_audio(folder))
    while time_s < LOGGED_S:
        titles.append(Event("title", round(time_s, 1), text=title_of(path := next(tracks))))
        with AudioFile(path) as file:
            for mono in map(Conditioner(file.sample_rate).push, file.blocks()):
                parts.append(analyzer.push(mono))
                time_s += len(mono) / RATE
    readings = macroviz.Readings.concatenate(parts)
    return replace(readings, events=tuple(sorted([*readings.events, *titles], key=lambda event: event.time)))


def show_listen(window):
    window.show_view("Listen")
    view, controller = window.view("Listen"), window.controller
    controller.open([DEMO])
    view.dashboard.triangle.set_trail(60)
    until(lambda: controller.session and not controller.session.analysing)
    middle = controller.session.history.settled.track_at(28)  # The part with a style and a beat.
    view.seek(middle.end - 6)
    until(lambda: controller.session.now_s > middle.end - 3)
    view.refresh()
    until(lambda: view.dashboard.now.beat.is_lit)


def show_library(window, music):
    macroviz.Library(jobs=1).add(music)
    window.show_view("Library")
    view = window.view("Library")
    until(lambda: view.watcher.is_loaded)
    view.table.sort_on("energy")
    view.table.selectRow(len(view.catalogue) * 3 // 4)
    run_for(1)


def show_stations(window, music, icecast):
    folders = sorted(music.iterdir(), key=lambda folder: -len(find_audio(folder)))[:STATIONS]
    hours = list(map(logged_hour, folders))
    window.show_view("Stations")
    view = window.view("Stations")
    for number, (folder, readings) in enumerate(zip(folders, hours, strict=True)):
        song = find_audio(folder)[0]
        url = icecast.broadcast(song, f"/{number}", "audio/mpeg", "-vn", "-f", "mp3")
        run_for(1)  # Icecast takes no title before it has had sound.
        icecast.announce(f"/{number}", title_of(song))
        logged = Recording(readings, folder.name, time.time() - readings["time"][-1])
        broadcasts.save(logged, data_folder("journals"), url, name=folder.name)
        view.roster.follow(Station(url, folder.name))
    view.stations.choose(view.roster.rows[-1])
    run_for(25)


def save(window, name):
    window.status.dismiss()  # A machine with no sound card says so.
    window.grab().save(str(Path(__file__).with_name(name)))


def main(music):
    application(offscreen=True)
    window = open_window()
    window.resize(1280, 800)
    window.set_appearance("dark")
    show_library(window, music)
    save(window, "library.png")
    show_listen(window)
    save(window, "listen.png")
    with Icecast() as icecast:
        show_stations(window, music, icecast)
        save(window, "stations.png")
        window.close()
        until(lambda: threading.active_count() == 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(XDG_CONFIG_HOME=home, XDG_DATA_HOME=home, XDG_STATE_HOME=home)
        main(Path(sys.argv[1]))
