"""The launchers. Each is started the way its desktop would, as far as Linux can."""

import configparser
import platform
import plistlib
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from sounds import ffmpeg

from macroviz.cli import shortcut


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Stands where the installed window's program does, in a folder with an awkward name."""
    (folder := tmp_path / "D'Arcy $ 100%").mkdir()
    (program := folder / "macroviz-window").write_text("#!/bin/sh\necho opened\n")
    program.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(folder / "python"))
    monkeypatch.setenv("HOME", str(tmp_path))
    return program


def made():
    result = CliRunner().invoke(shortcut.command, catch_exceptions=False)
    return Path(result.output.strip())


def test_linux_gets_a_desktop_entry_with_no_terminal(program, user_folders):
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(path := made())
    assert path == user_folders / "data/applications/macroviz.desktop"
    assert entry["Desktop Entry"]["Exec"] == f'''"{program.parent.parent}/D'Arcy \\\\$ 100%%/macroviz-window" %F'''
    assert entry["Desktop Entry"]["Terminal"] == "false"
    assert Path(entry["Desktop Entry"]["Icon"]).is_file()


def test_macos_gets_a_bundle_that_may_ask_for_the_microphone(program, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    contents = made() / "Contents"
    about = plistlib.loads((contents / "Info.plist").read_bytes())
    assert about["NSMicrophoneUsageDescription"]
    assert about["NSLocalNetworkUsageDescription"]
    assert about["LSArchitecturePriority"] == [platform.machine()]
    assert subprocess.check_output([contents / "MacOS" / about["CFBundleExecutable"]]) == b"opened\n"
    png = (contents / "Resources" / about["CFBundleIconFile"]).read_bytes()[16:]
    assert len(ffmpeg("-i", "-", "-f", "rawvideo", "-pix_fmt", "gray", "-", stdin=png)) == 256 * 256
