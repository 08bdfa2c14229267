"""Puts a camera together from its configuration."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

from ..engine.errors import FovealError
from .broker import Address, address_of
from .camera import Camera, Part
from .config import Config
from .control import ControlServer
from .desk import Desk
from .model import configured_model
from .sources import open_source
from .state import find_state
from .updates.part import Updates


class Commands(Part):
    """Carries out `foveal enrol` and its kin while the camera runs."""

    def __init__(self, desk: Desk) -> None:
        self._server = ControlServer(desk.folder, desk.answer)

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
    model = configured_model(config)
    with open_source(config.source) as source, closing(Desk(find_state(config.state), in_turn=True)) as desk:
        updates = Updates(desk, source, model, config)
        camera = updates.camera
        camera.parts.append(Commands(desk))
        if address:
            _connect(updates, config, address)
        yield camera


def _connect(updates: Updates, config: Config, address: Address) -> None:
    from .home_assistant import HomeAssistant, withdraw
    from .link import Link  # a camera that works alone does not load MQTT
    from .station import Station
    from .sync.part import Sync

    camera, link = updates.camera, Link(address, config.camera_id)
    camera.parts.append(Station(camera, link))
    camera.parts.append(Sync(camera, link, expected=config.hub.key is not None))
    updates.connect(link)
    if config.home_assistant:
        camera.parts.append(HomeAssistant(camera, link, config.discovery_prefix))
    else:
        link.on_connect.append(partial(withdraw, camera.desk.database, link))
    link.start()
