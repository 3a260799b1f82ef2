import shutil
import socket
import subprocess
import time
from dataclasses import replace

import pytest
from made_up import LEGEND, made_up

from macroviz.errors import OutputError
from macroviz.outputs.osc import OscSender


def free_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.mark.skipif(not shutil.which("oscdump"), reason="needs liblo-tools")
def test_liblo_receives_every_documented_address(tmp_path):
    readings, port, dump = made_up([("speech", 5), ("electronic", 5)]), free_port(), tmp_path / "dump"
    turn = int(readings["time"].searchsorted(7.1))
    with dump.open("w") as file, subprocess.Popen(["oscdump", "-L", str(port)], stdout=file) as receiver:
        with OscSender(f"127.0.0.1:{port}", LEGEND) as sender:
            deadline = time.monotonic() + 20
            while dump.read_text().count("transition") < 2 and time.monotonic() < deadline:
                sender.send(readings[turn - 1 : turn + 1])
                time.sleep(0.05)
        receiver.terminate()
    lines = [line.split()[1:] for line in dump.read_text().split("transition")[1].splitlines()[1:-1]]
    talk, music = ({address: values for address, _, *values in half} for half in (lines[:10], lines[10:]))
    row = readings[turn]
    weights = [row.groovy, row.classical, row.rough]
    assert list(map(float, music["/macroviz/weights"])) == pytest.approx(weights, abs=1e-5)
    assert [float(music[f"/macroviz/axis/{n}"][0]) for n in (1, 2, 3)] == pytest.approx(weights, abs=1e-5)
    assert bytes(round(float(value) * 255) for value in music["/macroviz/color"]).hex() == row.color[1:]
    assert (music["/macroviz/genre"], float(music["/macroviz/bpm"][0])) == (['"electronic"'], 128)
    assert (talk["/macroviz/state"], talk["/macroviz/genre"], talk["/macroviz/axis/1"]) == (
        ['"speech"'],
        ['""'],
        ["0.000000"],
    )
    assert '/macroviz/transition ss "speech" "electronic"' in dump.read_text()


@pytest.mark.parametrize("target", ["", "9000", "127.0.0.1", "127.0.0.1:x", "127.0.0.1:70000", ":9000", "[::1"])
def test_a_target_without_host_and_port_is_refused(target):
    with pytest.raises(OutputError, match="HOST:PORT"):
        OscSender(target, LEGEND)


def test_osc_needs_three_axes():
    with pytest.raises(OutputError, match="three axes"):
        OscSender("127.0.0.1:9000", replace(LEGEND, axes=("a", "b")))
