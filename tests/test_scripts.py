"""What scripts/start does about system packages, with stand-ins for the system's own programs."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
STAND_INS = {
    "id": "echo 1000",
    "sudo": 'echo sudo >&2; [ -z "$REFUSE" ] && "$@"',
    "apt-get": 'echo "apt-get $*"',
    "dpkg-query": "echo 'installed libone'; echo 'config-files libtwo'; echo 'installed libnew a, libold (= 1)'",
}


@pytest.fixture
def install(tmp_path):
    for name, body in STAND_INS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)

    def run(packages, **variables):
        script = f'set -eu; . "$root/scripts/environment.sh"; install_packages {packages}'
        env = {"PATH": f"{tmp_path}:{os.defpath}", "root": str(ROOT), **variables}
        result = subprocess.run(["sh", "-c", script], env=env, capture_output=True, text=True, check=True)
        assert result.stdout == ""  # It belongs to macroviz, whose JSON a script may be reading.
        return result.stderr.splitlines()

    return run


def test_only_what_is_missing_is_named_and_then_installed_through_sudo(install):
    assert install("libone libold") == []
    said, sudo, _, installed = install("libone libtwo libold lib")
    assert said.endswith("apt-get: libtwo lib")
    assert sudo == "sudo"
    assert installed.endswith("--no-remove libtwo lib")


def test_without_the_right_to_install_it_says_what_to_run_and_goes_on(install):
    assert install("libtwo", REFUSE="1")[-1].endswith("As root, run: apt-get install libtwo")
