import pytest

from foveal.device.config import load_config
from foveal.device.mqtt.settings import BrokerSettings, address_of
from foveal.engine.errors import FovealError

CLEAN = """camera = "door"
theory = "parts.pl"

[source]
address = "rtsp://user:hunter2@camera/stream"
fps = 5

[areas.zones]
"Front step" = [[0, 0], [100, 0], [100, 80.5]]
"""


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "a.toml").write_text(CLEAN)
    (tmp_path / "b.toml").write_text(CLEAN, encoding="utf-8-sig", newline="\r\n")
    config = load_config(tmp_path / "a.toml")
    assert config == load_config(tmp_path / "b.toml")
    assert config.theory == tmp_path / "parts.pl"
    assert config.areas.zones["Front step"][2] == (100, 80.5)
    assert "hunter2" not in repr(config)


def test_the_command_line_overrides_only_what_it_gives(tmp_path):
    (tmp_path / "a.toml").write_text(CLEAN)
    config = load_config(tmp_path / "a.toml", camera=None, source={"address": "demo", "fps": None})
    assert (config.camera, config.source.address, config.source.fps) == ("door", "demo", 5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("camra = 'x'", "no setting 'camra'"),
        ("[faces]\nkeep_day = 3", "no setting 'faces.keep_day'"),
        ("[faces]\nkeep_days = nan", "'faces.keep_days'"),
        ("[shapes]\nmin_size = -1", "'shapes.min_size'"),
        ("[faces]\nfront_end = 'deep'", "'faces.front_end': expected one of classic, neural"),
        ("[areas]\nmasks = [[[0, 0], [1, inf], [2, 2]]]", "'areas.masks"),
        ("theory = 3", "'theory'"),
        ("camera = 'front/door'", "camera id 'front/door'"),
        ("camera = 'a+'", "camera id"),
        ("camera = door", "line 1"),
        (r'theory = "C:\Users\parts.pl"', "single quotes"),
        ("a = " + "[" * 5000, "not valid TOML"),
    ],
)
def test_bad_settings_are_refused_by_name(tmp_path, text, cause):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(FovealError, match=cause) as refusal:
        load_config(tmp_path / "a.toml")
    assert "a.toml" in str(refusal.value)


def test_credentials_come_from_the_url():
    address = address_of(BrokerSettings(url="mqtt://door:p%40ss%2F@[::1]:1884"))
    assert (address.host, address.port, address.username, address.password) == ("::1", 1884, "door", "p@ss/")
    assert "p@ss" not in f"{address} {address!r}"


@pytest.mark.parametrize(
    "url", ["u:hunter2@host", "http://u:hunter2@host", "mqtt://u:hunter2/x@host", "mqtt://u:hunter2@"]
)
def test_a_bad_url_is_refused_without_its_password(url):
    with pytest.raises(FovealError, match="broker's URL") as refusal:
        address_of(BrokerSettings(url=url))
    assert "hunter2" not in str(refusal.value)
