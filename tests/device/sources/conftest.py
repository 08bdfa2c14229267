import pytest

from foveal.device.sources import reader, source


@pytest.fixture(autouse=True)
def _cool_and_quick(monkeypatch, tmp_path):
    """The real machine's heat changes nothing, and retries come sooner."""
    monkeypatch.delenv("OPENCV_FFMPEG_CAPTURE_OPTIONS", raising=False)  # an earlier stream's
    monkeypatch.setattr(source, "THERMOMETER", tmp_path / "temperature")
    monkeypatch.setattr(reader, "RETRY_SECONDS", (0.02, 0.1))
