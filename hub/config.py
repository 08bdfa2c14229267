"""The hub's configuration file, and where its state lives."""

import os
from pathlib import Path
from typing import Annotated, Any

import msgspec

from ..device.config import load_settings
from ..device.mqtt.settings import BrokerSettings
from ..device.protocol.updates import MAX_TRIAL_SECONDS
from ..device.store.location import default_state, find_state
from ..engine.errors import FovealError
from ..engine.settings import FrontEndName, Settings

SERVICE_STATE = Path("/var/lib/foveal-hub")
SERVICE_CONFIG = Path("/etc/foveal/hub.toml")
STORE = "hub.db"

Origin = Annotated[str, msgspec.Meta(pattern=r"\Ahttps?://([a-z0-9.-]+|\[[0-9a-f:]+\])(:\d+)?/?\Z")]


class HubConfig(Settings, frozen=True):
    """`host`, `port` and `url` are the web page's. Concepts are learned on top of `theory`."""

    state: Path | None = None
    host: str = "127.0.0.1"
    port: Annotated[int, msgspec.Meta(ge=0, le=65535)] = 8470
    url: Origin | None = None
    theory: Path | None = None
    front_end: FrontEndName | None = None
    keep_days: Annotated[float, msgspec.Meta(gt=0, le=3650)] = 7
    max_sightings: Annotated[int, msgspec.Meta(ge=1, le=10**7)] = 100_000
    max_events: Annotated[int, msgspec.Meta(ge=1, le=10**9)] = 1_000_000
    trial: Annotated[float, msgspec.Meta(ge=0, le=MAX_TRIAL_SECONDS)] = 30  # seconds, of a new bundle
    broker: BrokerSettings = msgspec.field(default_factory=BrokerSettings)

    @property
    def folder(self) -> Path:
        """The state's folder, which need not exist yet."""
        return find_state(self.state, SERVICE_STATE)


def check_has_hub(folder: Path) -> None:
    """A mistyped folder must not pass for a hub that has nothing yet."""
    if not (folder / STORE).exists():
        raise FovealError(
            f"There is no hub in {folder}. Check --state, or make one with `foveal-hub setup` or `serve`."
        )


def load_hub_config(config: Path | None, state: Path | None = None, **options: Any) -> HubConfig:
    """The file's settings, overridden by the options that are not None. An installed hub has its own file."""
    installed = default_state(state, SERVICE_STATE) == SERVICE_STATE
    if config is None and installed and os.access(SERVICE_CONFIG, os.R_OK):
        config = SERVICE_CONFIG
    return load_settings(HubConfig, config, {"state": state, **options})
