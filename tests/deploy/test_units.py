"""The systemd units and the installer, checked without a running systemd."""

import re
import subprocess
from pathlib import Path

import pytest

from foveal.device.config import load_config
from foveal.hub.config import load_hub_config
from tests.support.commands import BIN

ROOT = Path(__file__).resolve().parents[2]
UNITS = sorted((ROOT / "systemd").glob("*.service"))


@pytest.fixture(params=UNITS, ids=lambda unit: unit.name)
def unit(request, program, tmp_path):
    """A copy that starts this checkout's programs, since systemd wants them to exist."""
    text = re.sub(r"/opt/foveal/\w+/current/bin", str(BIN), request.param.read_text())
    (copy := tmp_path / request.param.name).write_text(
        text.replace("/usr/sbin/mosquitto", program("mosquitto"))
    )
    return copy


def test_systemd_accepts_the_unit(program, unit):
    done = subprocess.run(
        [program("systemd-analyze"), "verify", "--recursive-errors=no", unit], capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")


def test_its_exposure_is_at_most_2_5(program, unit):
    line = [program("systemd-analyze"), "security", "--offline=true", "--threshold=25", unit]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_scripts_pass_shellcheck(program):
    subprocess.run([program("shellcheck"), ROOT / ".ci/run", *(ROOT / "deploy").glob("*.sh")], check=True)


def test_the_first_configurations_load(tmp_path):
    (tmp_path / "join.toml").touch()
    (tmp_path / "foveal.toml").write_text((ROOT / "deploy/foveal.toml").read_text())
    assert load_config(tmp_path / "foveal.toml").source.address == "picamera"
    assert load_hub_config(ROOT / "deploy/hub.toml").host == "127.0.0.1"
