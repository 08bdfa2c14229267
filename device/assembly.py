"""Puts a camera together from its configuration."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

from ..engine.errors import FovealError
from .camera import Camera, Part
from .config import Config
from .mqtt.settings import Address, address_of
from .profile import configured_profile
from .sources import open_source
from .store.camera_store import CameraStore
from .store.location import find_state
from .system.control import ControlServer
from .updates.part import Updates


class Commands(Part):
    """Carries out `foveal enrol` and its kin while the camera runs."""

    def __init__(self, store: CameraStore) -> None:
        self._server = ControlServer(store.folder, store.answer)

    def between_frames(self) -> None:
        self._server.serve()

    def close(self) -> None:
        self._server.close()


@contextmanager
def open_camera(config: Config) -> Iterator[Camera]:
    """A camera that is ready to `run`. Whatever is wrong with the configuration is raised before then."""
    address = address_of(config.broker) if config.broker.url else None
    if config.home_assistant and not address:
        raise FovealError("Home Assistant is reached through its broker. Give --broker URL as well.")
    profile = configured_profile(config)
    with (
        open_source(config.source) as source,
        closing(CameraStore(find_state(config.state), in_turn=True)) as store,
    ):
        updates = Updates(store, source, profile, config)
        camera = updates.camera
        camera.parts.append(Commands(store))
        if address:
            _connect(updates, config, address)
        yield camera


def _connect(updates: Updates, config: Config, address: Address) -> None:
    from .mqtt.connection import MqttLink  # a camera that works alone does not load MQTT
    from .mqtt.home_assistant import HomeAssistant, withdraw
    from .mqtt.part import MqttPart
    from .sync.part import Sync

    camera, link = updates.camera, MqttLink(address, config.camera_id)
    camera.parts.append(MqttPart(camera, link))
    camera.parts.append(Sync(camera, link, expected=config.hub.key is not None))
    updates.connect(link)
    if config.home_assistant:
        camera.parts.append(HomeAssistant(camera, link, config.discovery_prefix))
    else:
        link.on_connect.append(partial(withdraw, camera.store.database, link))
    link.start()
