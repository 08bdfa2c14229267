"""Joins the updater to a running camera and its broker."""

import logging
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from ...engine.errors import FovealError
from ..camera import Camera, Part
from ..config import Config
from ..desk import Desk
from ..model import Model
from ..protocol.topics import topic
from ..protocol.updates import ORDER, PIECE
from ..records import Record
from ..sources.source import Frame, Source
from .bundle import Bundle
from .examples import check_examples
from .installed import with_bundle
from .shelf import DiskShelf
from .updater import StaleOrderError, Updater

if TYPE_CHECKING:
    from ..link import Link

log = logging.getLogger(__name__)

PATIENCE = 25  # frames in a row on which a theory that passed its trial may give up


class Updates(Part):
    """Makes `camera`, seeing with the installed bundle if there is one, and adds itself to its parts.

    `own` is the model that the configuration alone gives.
    """

    camera: Camera

    def __init__(self, desk: Desk, source: Source, own: Model, config: Config) -> None:
        self._desk, self._source, self._config = desk, source, config
        self._own = own
        self._shelf = DiskShelf(desk.folder, desk.database)
        self._link: Link | None = None
        self._failures, self._failed_now = 0, False
        self._updater = Updater(config.camera_id, config.hub.key, self._shelf, self._install)
        self._updater.start()
        self.camera.parts.append(self)

    def connect(self, link: "Link") -> None:
        """Call it before the link is started."""
        self._link = link
        link.subscribe(topic(link.name, ORDER), lambda message: self._on_order(message.payload))
        link.subscribe(topic(link.name, PIECE), lambda message: self._updater.on_piece(message.payload))
        link.on_connect.append(self._updater.on_connect)

    def _on_order(self, payload: bytes) -> None:
        with suppress(StaleOrderError):  # refused all the same, and the next report says so
            self._updater.on_order(payload)

    def _install(self, bundle: Bundle | None) -> None:
        model = with_bundle(self._own, bundle, self._shelf) if bundle else self._own
        if bundle and bundle.theory is not None:
            check_examples(bundle.examples, model.theory)
        if hasattr(self, "camera"):
            self.camera.swap(model)
            if not bundle:
                log.info("Using this camera's own configuration again.")
        else:
            self.camera = Camera(self._desk, self._source, model)
        self._failures = 0
        if bundle:
            hidden = self._config.theory and bundle.theory is not None
            instead = f", whose theory replaces {self._config.theory}" if hidden else ""
            log.info("Using bundle %d%s.", bundle.number, instead)

    def between_frames(self) -> None:
        for message in self._updater.step(time.monotonic()):
            if self._link:
                self._link.publish(topic(self._link.name, message.leaf), message.payload, message.retain)

    def on_frame(self, frame: Frame, record: Record) -> None:
        if not self._failed_now:
            self._failures = 0
            self._updater.on_frame()
        self._failed_now = False

    def on_failure(self, error: Exception) -> bool:
        self._failures, self._failed_now = self._failures + 1, True
        # One scene that is too much for a proven theory is no reason to lose its concepts.
        proven = self._updater.standing.state != "trying"
        if proven and isinstance(error, FovealError) and self._failures < PATIENCE:
            return False
        return self._updater.on_failure(error)

    def close(self) -> None:
        # An error that ends the loop counts as a crash, unless it is only the output's reader leaving.
        if sys.exception() is None or isinstance(sys.exception(), BrokenPipeError):
            self._updater.close()
