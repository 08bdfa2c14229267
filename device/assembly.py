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

    def __init__(self, camera: Camera, brief: bool) -> None:
        self._store = store = camera.store
        self._server = ControlServer(store.folder, {**store.services, "camera": camera}, brief)

    def between_frames(self) -> None:
        if self._server.serve() and self._store.database.damage:
            raise self._store.database.damage

    def close(self) -> None:
        self._server.close()


@contextmanager
def open_camera(config: Config, brief: bool = False) -> Iterator[Camera]:
    """A camera that is ready to `run`. Whatever is wrong with the configuration is raised before then.

    If it is `brief`, another that starts on the same state waits for it to end.
    """
    address = address_of(config.broker) if config.broker.url else None
    if config.home_assistant and not address:
        raise FovealError("Home Assistant is reached through its broker. Give --broker URL as well.")
    own = configured_profile(config)
    with (
        open_source(config.source) as source,
        closing(CameraStore(find_state(config.state), in_turn=True)) as store,
    ):
        camera = Camera(store, source)
        updates = Updates(camera, own, config)
        camera.parts += [updates, Commands(camera, brief)]
        if address:
            _connect(camera, updates, config, address)
        yield camera


def _connect(camera: Camera, updates: Updates, config: Config, address: Address) -> None:
    from .mqtt.connection import MqttLink  # a camera that works alone does not load MQTT
    from .mqtt.home_assistant import HomeAssistant, withdraw
    from .mqtt.part import MqttPart
    from .sync.part import Sync

    link = MqttLink(address, config.camera_id)
    camera.parts += [MqttPart(camera, link), Sync(camera, link, expected=config.hub.key is not None)]
    updates.connect(link)
    if config.home_assistant:
        camera.parts.append(HomeAssistant(camera, link, config.discovery_prefix))
    else:
        link.on_connect.append(partial(withdraw, camera.store.database, link))
    link.start()
