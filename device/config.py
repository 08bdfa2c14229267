"""The configuration file."""

import os
import re
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ..engine.errors import FovealError
from ..engine.files import read_text
from ..engine.settings import Areas, FaceSettings, Settings, ShapeSettings
from .ids import check_camera_id
from .mqtt.settings import BrokerSettings, credential
from .protocol.topics import ROOT
from .protocol.validation import in_plain_words
from .sources.settings import SourceSettings
from .store.location import SERVICE_CONFIG, is_service_state

S = TypeVar("S", bound=Settings)


class HubSettings(Settings, frozen=True):
    """`key` is the hub's public key, which bundles must be signed with."""

    key: str | None = None

    def __post_init__(self) -> None:
        if self.key is not None and not re.fullmatch(r"[0-9a-f]{64}", self.key):
            raise FovealError("bad value for 'hub.key': give the 64 digits that `foveal-hub key` prints.")


class Config(Settings, frozen=True):
    """A camera's settings. Each part is given only its own table. `join` names a file of further ones."""

    join: Path | None = None
    camera: str | None = None
    state: Path | None = None
    theory: Path | None = None
    rules: Path | None = None
    home_assistant: bool = False
    discovery_prefix: str = "homeassistant"
    source: SourceSettings = msgspec.field(default_factory=SourceSettings)
    shapes: ShapeSettings = msgspec.field(default_factory=ShapeSettings)
    faces: FaceSettings = msgspec.field(default_factory=FaceSettings)
    areas: Areas = msgspec.field(default_factory=Areas)
    broker: BrokerSettings = msgspec.field(default_factory=BrokerSettings)
    hub: HubSettings = msgspec.field(default_factory=HubSettings)

    def __post_init__(self) -> None:
        if self.camera is not None:
            check_camera_id(self.camera)
        check_discovery_prefix(self.discovery_prefix)

    @property
    def camera_id(self) -> str:
        """By default, the computer's name."""
        host = re.sub(r"[^A-Za-z0-9_-]+", "-", os.uname().nodename.partition(".")[0]).strip("-_")
        return self.camera or check_camera_id(host[:64] or "camera")


def check_discovery_prefix(prefix: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,64}(/[\w.-]{1,64}){0,7}", prefix) or prefix.split("/")[0] == ROOT:
        raise FovealError(
            f"bad value for 'discovery_prefix': {prefix[:80]!r} cannot begin a topic of its own."
        )
    return prefix


def load_config(path: Path | None, state: Path | None = None, **options: Any) -> Config:
    """The file's settings, overridden by the command line's. An installed camera has its own file.

    `options` are keys of `Config`, with a dict for a table. Those that are None are not set.
    """
    if path is None and is_service_state(state) and os.access(SERVICE_CONFIG, os.R_OK):
        path = SERVICE_CONFIG
    config = joined = load_settings(Config, path, {})
    if config.join:
        joined = load_settings(Config, credential(config.join), {})
        config = override(joined, _changed(config, Config()))
    config = override(config, {"state": state, **options})
    # The hub's broker drops, without a word, what a camera sends under any id but that of its join file.
    if joined.hub.key and joined.camera and joined.camera == config.broker.username != config.camera:
        raise FovealError(
            f'The join file is for the camera "{joined.camera}". Run: foveal-hub join {config.camera}'
        )
    return config


def _changed(settings: Settings, defaults: Settings) -> dict[str, Any]:
    pairs = zip(msgspec.structs.asdict(settings).items(), msgspec.structs.astuple(defaults), strict=True)
    return {
        key: _changed(value, default) if isinstance(value, Settings) else value
        for (key, value), default in pairs
        if value != default
    }


def load_settings(kind: type[S], path: Path | None, options: dict[str, Any]) -> S:
    """Reads a TOML file as `kind`. Paths in it are relative to its folder."""
    if path is None:
        return override(kind(), options)
    return override(_convert(read_toml(path), kind, f"{path}: ", path.parent), options)


def read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text := read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        advice = " Text with a \\ in it needs 'single quotes'." if "\\" in text else ""
        raise FovealError(f"{path} is not valid TOML: {error}.{advice}") from None


def override(settings: S, options: dict[str, Any]) -> S:
    """A copy with the options that are not None, checked as if they were in the file."""

    def merged(table: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
        for key, value in changes.items():
            if isinstance(value, dict) and isinstance(table.get(key), dict):
                merged(table[key], value)
            elif value is not None:
                table[key] = value
        return table

    table = msgspec.to_builtins(settings, builtin_types=(), enc_hook=os.fspath)
    return _convert(merged(table, options), type(settings), "", Path())


def _convert(table: dict[str, Any], kind: type[S], where: str, folder: Path) -> S:
    try:
        return msgspec.convert(table, kind, dec_hook=partial(_path, folder))
    except msgspec.ValidationError as error:
        raise FovealError(where + in_plain_words(error, kind, "setting")) from None
    except FovealError as error:
        raise FovealError(f"{where}{error}") from None


def _path(folder: Path, _kind: type, value: Any) -> Path:
    if not isinstance(value, str | Path) or "\0" in str(value):
        raise TypeError("Expected a path in quotes")
    return folder / os.path.expanduser(value)  # noqa: PTH111 (Path.expanduser raises on an unknown user)
