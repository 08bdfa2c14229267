"""Fixtures for every test, and the rule that in CI a skip is a failure."""

import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from tests.support.shared import SHARED

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")

pytest_plugins = ["tests.support.mosquitto"]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and models beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs the public data and models in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def program():
    """Finds a system program by name, or skips the test."""

    def find(name):
        path = shutil.which(name, path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
        return path or pytest.skip(f"needs the program {name}")

    return find


@pytest.fixture(scope="session", autouse=True)
def _private_home(tmp_path_factory):
    """Keeps tests away from the user's own state, and from the model hub."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"):
            patch.setenv(name, str(home / name))
        patch.setenv("FOVEAL_MODELS", str(SHARED / "models" if SHARED.is_dir() else home))
        patch.delenv("STATE_DIRECTORY", raising=False)
        yield


@pytest.fixture
def start(tmp_path):
    """Starts `foveal` or `foveal-hub` in the background. Whatever is left running is killed afterwards."""
    from tests.support.commands import Running

    started = []

    def launch(program, *arguments, **options):
        started.append(Running(tmp_path / f"output-{len(started)}", program, *arguments, **options))
        return started[-1]

    yield launch
    for running in started:
        running.kill()
    for running in started:
        assert "Traceback" not in running.stderr, running.stderr
