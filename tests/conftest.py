"""What every test gets: folders of its own, no way to the real sound system, and the same examples on every run."""

import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from virtual_card import VirtualCard

from macroviz.audio.sources import DEMO

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# A shell that starts the tests in the background has them ignore Ctrl-C, and the commands that they start would too.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def isolation(tmp_path_factory):
    """Holds from the start, so that fixtures of a wider scope cannot reach the user's own either."""
    folder = tmp_path_factory.mktemp("user")
    with pytest.MonkeyPatch.context() as patch:
        _move_user_folders(patch, folder)
        patch.setenv("PULSE_SERVER", f"unix:{folder}/no-server")
        patch.setenv("JACK_NO_START_SERVER", "1")
        patch.setenv("no_proxy", "*")
        patch.setenv("MACROVIZ_DIRECTORY", "http://127.0.0.1:1")  # Never the public station directory.
        for pool in "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS":
            patch.setenv(pool, os.environ.get(pool, "1"))
        yield


@pytest.fixture(autouse=True)
def user_folders(tmp_path_factory, monkeypatch) -> Path:
    """Holds this test's `data`, `config`, `cache` and `state` folders."""
    folder = tmp_path_factory.mktemp("user")
    _move_user_folders(monkeypatch, folder)
    return folder


@pytest.fixture(scope="session")
def demo() -> Path:
    """Classical from 0 s, electronic from 18 s, and metal from 36 s to 56 s."""
    return DEMO


@pytest.fixture
def sound_card(monkeypatch):
    """A running VirtualCard, which this process and those it starts use."""
    with VirtualCard() as card:
        for name, value in card.environment.items():
            monkeypatch.setenv(name, value)
        yield card


def _move_user_folders(patch: pytest.MonkeyPatch, folder: Path) -> None:
    for kind in "data", "config", "cache", "state":
        patch.setenv(f"XDG_{kind.upper()}_HOME", str(folder / kind))
