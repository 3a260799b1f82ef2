"""settings.json: as released, as edited by hand, and shared by two windows."""

import json
from dataclasses import asdict
from pathlib import Path

import pytest

from macroviz.errors import OutputError
from macroviz.gui.settings import Settings

RELEASED = (Path(__file__).parent / "released/11bcdca/settings.json").read_text(encoding="utf-8")


@pytest.fixture
def path(user_folders):
    (user_folders / "config/macroviz").mkdir(parents=True)
    return user_folders / "config/macroviz/settings.json"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_released_settings_open_whole(path, encoding):
    path.write_text(RELEASED, encoding=encoding, newline="\r\n")
    assert json.loads(RELEASED).items() <= {"format": 1, **asdict(Settings.load(pytest.fail))}.items()


@pytest.mark.parametrize(("good", "bad"), [('7000"', '7000",'), ('Um"', 'Um",'), ("40,", "40"), ('7000"\n}', '7000"')])
def test_a_slip_of_the_hand_loses_nothing(path, good, bad):
    path.write_text(damaged := RELEASED.replace(good, bad), encoding="utf-8")
    told = []
    settings = Settings.load(told.append)
    settings.volume = 41
    settings.save()
    assert json.loads(path.read_bytes()).items() >= (json.loads(RELEASED) | {"volume": 41}).items()
    assert (len(told), path.with_name("settings, damaged.json").read_text(encoding="utf-8")) == (1, damaged)


def test_numbers_may_be_written_in_any_way_and_a_wrong_kind_is_named(path):
    path.write_text('{"format": "1", "volume": 40.0, "tempo_range": ["120", 180.0], "journalling": "no"}')
    told = []
    assert Settings.load(told.append) == Settings(volume=40, tempo_range=[120, 180])
    assert ["journalling" in line for line in told] == [True]


def test_newer_settings_are_never_overwritten(path):
    path.write_text('{"format": 2}')
    settings = Settings.load()
    settings.volume = 1
    with pytest.raises(OutputError, match="newer format"):
        settings.save()
    assert path.read_text() == '{"format": 2}'


def test_two_windows_keep_each_others_changes(path, tmp_path):
    path.write_text(RELEASED, encoding="utf-8")
    one, two = Settings.load(), Settings.load()
    for settings, name in (one, "one"), (two, "two"):
        settings.remember_station(f"http://127.0.0.1/{name}", name)
    one.volume, two.trail_s = 10, 5
    one.recent_files.clear()
    two.remember_file(tmp_path / "new.mp3")
    one.save()
    two.save()
    one.muted = False
    one.save()
    both = Settings.load()
    assert list(both.stations.values()) == ["two", "one", "Rádio Um"]
    assert (both.volume, both.trail_s, both.recent_files) == (10, 5, [str(tmp_path / "new.mp3")])
