"""`macroviz shortcut`."""

import os
import platform
import plistlib
import re
import shlex
import struct
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import click
import platformdirs

from macroviz.errors import OutputError
from macroviz.files import replacing

_ABOUT = "See what music is doing"
_MAKE_LINK = (
    "$link = (New-Object -ComObject WScript.Shell).CreateShortcut($env:MACROVIZ_LINK);"
    "$link.TargetPath = $env:MACROVIZ_TARGET; $link.IconLocation = $env:MACROVIZ_ICON; $link.Save()"
)


@click.command("shortcut")
def command() -> None:
    """Add macroviz to the applications menu.

    The shortcut opens the window with no console. Delete the file that this prints to remove it.
    """
    program = Path(sys.executable).with_name(f"macroviz-window{'.exe' * (sys.platform == 'win32')}")
    if not program.exists():
        raise OutputError(f"{program}: not found; install macroviz as docs/install.md describes")
    icon = Path(str(files("macroviz.assets") / "icon.png"))
    make = {"win32": start_menu_link, "darwin": application_bundle}.get(sys.platform, desktop_entry)
    click.echo(make(program, icon))


def desktop_entry(program: Path, icon: Path) -> Path:
    # Escaped once as an argument, and again as a value of the file.
    quoted = re.sub(r'["`$\\]', r"\\\g<0>", str(program)).replace("\\", "\\\\").replace("%", "%%")
    entry = (
        f'[Desktop Entry]\nType=Application\nName=macroviz\nComment={_ABOUT}\nExec="{quoted}" %F\nIcon={icon}\n'
        "Terminal=false\nCategories=AudioVideo;Audio;\nStartupWMClass=macroviz\n"
    )
    return _write(platformdirs.user_data_path() / "applications/macroviz.desktop", os.fsencode(entry))


def application_bundle(program: Path, icon: Path) -> Path:
    bundle, png = Path.home() / "Applications/macroviz.app", icon.read_bytes()
    about = {
        "CFBundleName": "macroviz",
        "CFBundleIdentifier": "local.macroviz",
        "CFBundlePackageType": "APPL",
        "CFBundleExecutable": "macroviz",
        "CFBundleIconFile": "macroviz.icns",
        "NSMicrophoneUsageDescription": "macroviz listens to the input that you choose. It never stores sound.",
        "NSLocalNetworkUsageDescription": "macroviz sends OSC to, and plays streams from, the addresses that you give.",
        # macOS cannot tell a script's architecture, and would start it under Rosetta.
        "LSArchitecturePriority": [platform.machine()],
    }
    _write(bundle / "Contents/Info.plist", plistlib.dumps(about))
    icns = struct.pack(">4sI4sI", b"icns", len(png) + 16, b"ic08", len(png) + 8) + png  # One PNG of 256 pixels.
    _write(bundle / "Contents/Resources/macroviz.icns", icns)
    script = f'#!/bin/sh\nexec {shlex.quote(str(program))} "$@"\n'
    _write(bundle / "Contents/MacOS/macroviz", os.fsencode(script)).chmod(0o755)
    return bundle


def start_menu_link(program: Path, icon: Path) -> Path:
    link, png = Path(os.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs/macroviz.lnk"), icon.read_bytes()
    ico = struct.pack("<3H4B2H2I", 0, 1, 1, 0, 0, 0, 0, 1, 32, len(png), 22) + png  # One PNG of 256 pixels.
    ico_path = _write(program.with_suffix(".ico"), ico)
    paths = {"MACROVIZ_LINK": str(link), "MACROVIZ_TARGET": str(program), "MACROVIZ_ICON": str(ico_path)}
    try:
        subprocess.run(["powershell", "-NoProfile", "-Command", _MAKE_LINK], env=os.environ | paths, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise OutputError(f"{link}: PowerShell could not make it; make a shortcut to {program} by hand") from error
    return link


def _write(path: Path, data: bytes) -> Path:
    with replacing(path) as file:
        file.write(data)
    return path
