"""What every command does about signals, closed streams, unexpected errors and Windows."""

import ctypes
import errno
import signal
import subprocess
import sys
from unittest import mock

import pytest
from commands import COMMAND, assert_one_line, run
from sounds import save, tone
from virtual_card import wait_for

from macroviz import cli
from macroviz.cli import console
from macroviz.log import log_path

BREAK_ANALYSIS = "import macroviz; macroviz.Analyzer.push = macroviz.Analyzer.push_all = lambda *_: 1 / 0"
STALL_EXPORTS = "import time, macroviz.outputs.exports as e; e.FORMATS['csv'] = lambda _: (time.sleep(60) for _ in 'x')"
FILL_DISK = "import os\ndef full(_): raise OSError(28, 'No space left on device')\nos.fsync = full"


def command_after(set_up, *arguments):
    return [sys.executable, "-c", f"{set_up}\nimport macroviz.cli; macroviz.cli.main()", *map(str, arguments)]


def run_after(set_up, *arguments):
    return subprocess.run(command_after(set_up, *arguments), capture_output=True, text=True, timeout=120)


@pytest.fixture(autouse=True)
def crate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "crate").mkdir()
    (tmp_path / "crate/b.wav").write_bytes(save(tmp_path / "crate/a.wav", tone(440, 3.2)).read_bytes())


@pytest.mark.parametrize("command", ["monitor", "analyze"])
def test_an_unexpected_error_is_one_line_and_a_logged_traceback(command):
    assert_one_line(run_after(BREAK_ANALYSIS, command, "crate/a.wav"), "a.wav", "ZeroDivisionError", "macroviz.log")
    assert "Traceback" in log_path().read_text()


def test_an_error_on_any_thread_fails_the_command():
    stray = "import threading, macroviz.cli as c; c._unwind_when_terminated = lambda: (t.start(), t.join())"
    assert_one_line(run_after(f"{stray}; t = threading.Thread(target=lambda: 1 / 0)", "--version"), "ZeroDivision")


def test_monitor_fails_when_its_journal_could_not_be_written():
    result = run_after(FILL_DISK, "monitor", "crate/a.wav", "--duration", 0.1, "--journal", "night.mvj")
    assert (result.returncode, "No space left" in result.stderr) == (1, True)
    assert_one_line(run("monitor", "--demo", "--journal", "night.mvj"), "night.mvj", "exists")


@pytest.mark.parametrize("redirection", [">&- 2>&-", "2>/dev/full"])
def test_exports_are_written_when_nobody_can_be_told(tmp_path, redirection):
    (tmp_path / "crate/0.mp3").write_text("not audio")
    shell = ["sh", "-c", f'"$@" {redirection}', "sh", *COMMAND, "analyze", "crate", "--out", "out"]
    assert subprocess.run(shell, stdout=subprocess.DEVNULL, timeout=120).returncode == 1
    assert [path.read_text()[:5] for path in (tmp_path / "out").iterdir()] == ["time,"] * 2
    assert not log_path().exists()


def test_monitor_keeps_its_journal_with_no_standard_output(tmp_path):
    shell = ["sh", "-c", '"$@" >&-', "sh", *COMMAND, "monitor", "--demo", "--duration", "0.1", "--journal", "a.mvj"]
    result = subprocess.run(shell, capture_output=True, timeout=120)
    assert (result.returncode, result.stderr, (tmp_path / "a.mvj").exists()) == (0, b"", True)


@pytest.mark.parametrize(("jobs", "sign"), [(1, signal.SIGTERM), (2, signal.SIGHUP), (2, signal.SIGKILL)])
def test_being_stopped_leaves_no_partial_file(tmp_path, jobs, sign):
    set_up = f"import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL); {STALL_EXPORTS}"
    command = command_after(set_up, "analyze", "crate", "--out", "out", "--jobs", jobs)
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        wait_for(lambda: len(list(tmp_path.glob("out/*.partial"))) == jobs)
        process.send_signal(sign)
        assert process.communicate(timeout=30)[1] == b""  # The pipe ends only when every worker has.
    assert (process.returncode != 0, list((tmp_path / "out").iterdir())) == (True, [])


def test_a_mistyped_command_suggests_the_nearest():
    assert_one_line(run("analyse", "crate", "--out", "out"), "`macroviz analyze`")


@pytest.mark.parametrize("before", [["analyze"], ["devices"]])
def test_no_message_quotes_a_secret(before):
    result = run(*before, "http://me:hunter2@127.0.0.1:1/live?token=hunter2")
    assert (result.returncode != 0, "127.0.0.1" in result.stderr, "hunter2" in result.stderr) == (True, True, False)


def test_windows_arguments_gain_wildcards_and_keep_their_names(tmp_path, monkeypatch):
    for name in "Set 1.mp3", "Set [1].mp3", "Joey Bada$$.mp3":
        (tmp_path / name).touch()
    plain = ["Set [1].mp3", "Joey Bada$$.mp3", "$HOME.mp3", "http://127.0.0.1/a?b"]
    assert cli.expand_wildcards([*plain, "Set [1]*", "J*.mp3"]) == [*plain, "Set [1].mp3", "Joey Bada$$.mp3"]


def test_a_closed_pipe_on_windows_is_not_an_error(tmp_path, monkeypatch):
    with (tmp_path / "pipe").open("w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setattr(sys, "stdout", mock.Mock(wraps=pipe, encoding="utf-8"))
        sys.stdout.flush.side_effect = OSError(errno.EINVAL, "Invalid argument")
        assert console.print_lines(["a"]) is False


def test_under_pythonw_a_start_up_error_gets_a_box(monkeypatch):
    with monkeypatch.context() as patch, mock.patch.dict("os.environ"):
        patch.setattr(ctypes, "windll", windows := mock.Mock(), raising=False)
        for name in "_unwind_when_terminated", "report_uncaught_errors":
            patch.setattr(cli, name, mock.Mock())
        patch.setattr(console, "sys", mock.Mock(platform="win32", __stderr__=None))
        patch.setattr(sys, "argv", ["macroviz-window", "--model", "gone.npz"])
        with pytest.raises(SystemExit, match="1"):
            cli.main()
    assert "gone.npz" in windows.user32.MessageBoxW.call_args.args[1]
