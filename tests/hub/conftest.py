import pytest

from tests.hub.rig import Rig, run_here


@pytest.fixture
def rig(tmp_path):
    made = Rig(tmp_path, max_sightings=50, max_events=10_000)
    yield made
    made.close_all()


@pytest.fixture
def door(rig):
    return rig.camera("door")


@pytest.fixture
def yard(rig):
    return rig.camera("yard")


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs `foveal-hub` in this process, on the state that `rig` has."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments, state="hub", ok=True: run_here(tmp_path / state, *arguments, ok=ok)
