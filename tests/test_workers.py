"""The trainer's workers and its feature cache, however the work ends and whatever code changes."""

import importlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from sounds import noise, save
from virtual_card import wait_for

import macroviz
from macroviz.log import log_path
from macroviz.training.data.corpus import Track
from macroviz.training.feature_cache import FeatureCache, reached_from
from macroviz.training.paper.excerpts import track_excerpts

# The real program, with a `train` command that only does `work(workers)`, as if for the window.
TRAINER = """
import os, signal, stat, sys, time, types
from pathlib import Path
import click
from macroviz.cli import main
from macroviz.cli.progress import open_workers
from macroviz.files import replacing
TRACKS = [(types.SimpleNamespace(path=name),) for name in ("a.mp3", "b.mp3")]
{work}
def train():
    with open_workers(2, lines=True) as workers:
        work(workers)
sys.modules["macroviz.cli.train"] = types.SimpleNamespace(command=click.command(train))
sys.argv[1:] = ["train"]
main()
"""


@pytest.fixture
def start(tmp_path):
    started = []

    def start(work):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [sys.executable, "-c", TRAINER.format(work=work)]
        started.append(subprocess.Popen(command, **pipes, text=True, cwd=tmp_path, start_new_session=True))
        return started[-1]

    yield start
    for trainer in started:
        if is_any_left(trainer):
            os.killpg(trainer.pid, signal.SIGKILL)
        trainer.communicate()


def is_any_left(trainer):
    return not subprocess.run(["pgrep", "-g", str(trainer.pid), "-r", "R,S,D"], capture_output=True).returncode


def failure(trainer):
    """The one line with which it ends."""
    assert trainer.wait(60) == 1
    (line,) = trainer.stderr.read().splitlines()
    return line


def test_workers_share_no_input_pipe_and_none_outlives_a_killed_trainer(start):
    trainer = start("""
def linger(track):
    os.write(1, b"shared\\n" if stat.S_ISFIFO(os.fstat(0).st_mode) else b"alone\\n")
    time.sleep(600)
def work(workers):
    list(workers.per_track(linger, TRACKS))
""")
    assert [trainer.stdout.readline() for _ in range(2)] == ["alone\n"] * 2
    trainer.kill()
    wait_for(lambda: not is_any_left(trainer))


def test_a_fault_in_a_worker_ends_the_training_names_the_track_and_is_logged(start):
    trainer = start("""
def faulty(track):
    return 1 / (track.path != "b.mp3")
def work(workers):
    list(workers.per_track(faulty, TRACKS))
""")
    assert "b.mp3: unexpected error (ZeroDivisionError" in failure(trainer)
    assert "in faulty" in log_path().read_text(encoding="utf-8")


def test_a_killed_worker_ends_the_training_with_advice(start):
    trainer = start("""
def work(workers):
    list(workers.run(signal.raise_signal, [(signal.SIGKILL,)] * 2))
""")
    assert "try fewer --jobs" in failure(trainer)


def test_termination_leaves_no_half_written_file(start, tmp_path):
    trainer = start("""
def work(workers):
    with replacing(Path("mine.npz")):
        print(flush=True)
        time.sleep(600)
""")
    trainer.stdout.readline()
    assert len(list(tmp_path.glob(".*.partial"))) == 1
    trainer.terminate()
    assert (trainer.wait(20), list(tmp_path.iterdir())) == (130, [])


def test_the_cache_follows_imports_that_no_list_names(tmp_path, monkeypatch):
    files = {
        "meter/__init__.py": "",
        "meter/top.py": "from meter.inner import middle\ncalls = []\ndef measure(x): calls.append(x)",
        "meter/inner/__init__.py": "",
        "meter/inner/middle.py": "def decode():\n    from . import deep",
        "meter/inner/deep.py": "import meter_library",
        "meter/unrelated.py": "",
        "meter_library.py": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    top = importlib.import_module("meter.top")

    def is_measured_after_changing(name):
        (tmp_path / name).write_text(f"{files[name]}\n# changed")
        before = len(top.calls)
        FeatureCache(tmp_path / "cache").cached(top.measure)(1)
        return len(top.calls) > before

    assert is_measured_after_changing("meter/top.py")
    assert not is_measured_after_changing("meter/unrelated.py")
    assert is_measured_after_changing("meter/inner/deep.py")
    assert is_measured_after_changing("meter_library.py")


def test_the_key_covers_all_the_code_that_really_runs(tmp_path):
    track = Track(save(tmp_path / "a.mp3", noise(5)[:, None], rate=16_000), "a", "b", "c", 5, (1, 1))
    ran = set()
    sys.setprofile(lambda frame, *_: ran.add(frame.f_code.co_filename))
    try:
        track_excerpts(track, ["centroid"])
    finally:
        sys.setprofile(None)
    ours = {Path(name) for name in ran if name.startswith(str(Path(macroviz.__file__).parent))}
    sources, libraries = reached_from(track_excerpts.__module__)
    assert {"decode.py", "frames.py"} < {path.name for path in ours}
    assert ours <= sources
    assert {"av", "numpy", "soxr"} <= libraries
    assert not any("gui" in path.parts for path in sources)
