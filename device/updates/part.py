"""Joins the updater to a running camera and its broker."""

import logging
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from ...engine.errors import FovealError
from ..camera import Camera, Part
from ..config import Config
from ..profile import Profile
from ..protocol.records import Record
from ..protocol.topics import topic
from ..protocol.updates import ORDER, PIECE
from ..sources.source import Frame
from .bundle import Bundle
from .installed import with_bundle
from .self_tests import run_self_tests
from .storage import BundleStorage
from .updater import StaleOrderError, Updater

if TYPE_CHECKING:
    from ..mqtt.connection import MqttLink

log = logging.getLogger(__name__)

PATIENCE = 25  # frames in a row on which a theory that passed its trial may give up


class Updates(Part):
    """Gives the camera its profile: the installed bundle over `own`, which the configuration alone gives."""

    def __init__(self, camera: Camera, own: Profile, config: Config) -> None:
        self._camera, self._own, self._config = camera, own, config
        self._storage = BundleStorage(camera.store.folder, camera.store.database)
        self._link: MqttLink | None = None
        self._failures, self._failed_now = 0, False
        self._updater = Updater(config.camera_id, config.hub.key, self._storage, self._install)
        self._updater.start()

    def connect(self, link: "MqttLink") -> None:
        """Call it before the link is started."""
        self._link = link
        link.subscribe(topic(link.name, ORDER), lambda message: self._on_order(message.payload))
        link.subscribe(topic(link.name, PIECE), lambda message: self._updater.on_piece(message.payload))
        link.on_connect.append(self._updater.on_connect)

    def _on_order(self, payload: bytes) -> None:
        with suppress(StaleOrderError):  # refused all the same, and the next report says so
            self._updater.on_order(payload)

    def _install(self, bundle: Bundle | None) -> None:
        profile = with_bundle(self._own, bundle, self._storage) if bundle else self._own
        if bundle and bundle.theory is not None:
            run_self_tests(bundle.examples, profile.theory)
        before = self._camera.profile
        self._camera.swap(profile)
        self._failures = 0
        if bundle:
            hidden = self._config.theory and bundle.theory is not None
            instead = f", whose theory replaces {self._config.theory}" if hidden else ""
            log.info("Using bundle %d%s.", bundle.number, instead)
        elif before.bundle is not None:
            log.info("Using this camera's own configuration again.")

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
        proven = self._updater.status.state != "trying"
        if proven and isinstance(error, FovealError) and self._failures < PATIENCE:
            return False
        return self._updater.on_failure(error)

    def close(self) -> None:
        # An error that ends the loop counts as a crash, unless it is only the output's reader leaving.
        if sys.exception() is None or isinstance(sys.exception(), BrokenPipeError):
            self._updater.close()
