"""Puts a camera together from its configuration."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from .broker import Address, address_of
from .camera import Camera, Part
from .config import Config
from .control import ControlServer
from .desk import Desk
from .model import configured_model
from .sources import open_source
from .state import find_state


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
    model = configured_model(config)
    with open_source(config.source) as source, closing(Desk(find_state(config.state))) as desk:
        camera = Camera(desk, source, model)
        camera.parts.append(Commands(desk))
        if address:
            _connect(camera, config, address)
        yield camera


def _connect(camera: Camera, config: Config, address: Address) -> None:
    from .link import Link  # a camera that works alone does not load MQTT
    from .station import Station
    from .sync.part import Sync

    link = Link(address, config.camera_id)
    camera.parts.append(Station(camera, link))
    camera.parts.append(Sync(camera, link, expected=config.hub.key is not None))
    link.start()
