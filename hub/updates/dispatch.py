"""The hub's end of the update messages: reports and asks in, orders and pieces out."""

import time
from collections import OrderedDict

from ...device.mqtt.connection import Message
from ...device.protocol.messages import decode
from ...device.protocol.topics import topic
from ...device.protocol.updates import (
    ASK,
    MAX_REPORT_BYTES,
    ORDER,
    PIECE,
    REPORT,
    Ask,
    Order,
    UpdateReport,
    piece,
)
from ...device.store.database import Database
from ...device.system.control import offered
from ...engine.errors import FovealError
from ..access.keys import Keys
from ..bus import MessageBus
from ..fleet.cameras import MAX_CAMERAS, Cameras, sender_of
from ..part import HubPart, Row
from .bundles import Bundles
from .groups import CameraGroups
from .plan import Plan

TURN_SECONDS = 0.1  # reports that come within this time share one commit
ORDER_AGAIN_SECONDS = 5
PIECES_A_STEP = 16
STRANGER = "The camera has pinned another hub's key. Give it this hub's, from `foveal-hub key`, as hub.key."


class Dispatch(HubPart):
    """Orders any online camera whose report differs from the plan, until it no longer does."""

    def __init__(
        self,
        database: Database,
        bus: MessageBus,
        cameras: Cameras,
        groups: CameraGroups,
        bundles: Bundles,
        keys: Keys,
    ) -> None:
        super().__init__(database)
        self._bus, self._cameras, self._groups, self._bundles = bus, cameras, groups, bundles
        self._keys = keys
        self.plan = Plan(database)
        self._reports: dict[str, UpdateReport] = {}  # the broker retains them, so they need no storing
        self._news: set[str] = set()
        self._ordered: dict[str, tuple[Order, float]] = {}
        self._asks: OrderedDict[str, Ask] = OrderedDict()
        self._key: str | None = None
        self._turned = 0.0
        bus.subscribe(topic("+", REPORT), self._on_report)
        bus.subscribe(topic("+", ASK), self._on_ask)

    def is_ready(self, camera: str) -> bool:
        return camera in self._reports and self._cameras.is_online(camera)

    def drop_camera(self, camera: str) -> None:
        self.plan.dismiss(camera)
        self.plan.settle(self.is_ready)
        self._reports.pop(camera, None)
        self._bus.publish(topic(camera, REPORT), b"", retain=True)

    def _on_report(self, message: Message) -> None:
        if not message.payload:
            return
        camera, report = sender_of(message), decode(message.payload, UpdateReport, MAX_REPORT_BYTES)
        if camera not in self._reports and len(self._reports) >= MAX_CAMERAS:
            raise FovealError(f"The hub has {MAX_CAMERAS} cameras, which is its limit.")
        if self._reports.get(camera) != report:
            self._reports[camera] = report
            self._news.add(camera)

    def _on_ask(self, message: Message) -> None:
        camera, ask = sender_of(message), decode(message.payload, Ask, MAX_REPORT_BYTES)
        if camera in self._reports:
            self._asks[camera] = ask

    def step(self) -> None:
        for _ in range(min(len(self._asks), PIECES_A_STEP)):
            camera, ask = self._asks.popitem(last=False)
            if data := self._bundles.piece(ask):
                self._bus.publish(topic(camera, PIECE), piece(ask, data), qos=0)
        now = time.monotonic()
        if now - self._turned < TURN_SECONDS:
            return
        self._news |= self.plan.moved  # one that is to leave a bundle which it no longer runs will not report
        if self._news or self._cameras.came_online or self._groups.joined:
            self._take_news()
        if self._reports and self._key != (key := self._keys.public()):
            self._key = key
            self.plan.moved.update(self._reports)
        unanswered = [
            camera for camera, (_, then) in self._ordered.items() if now - then > ORDER_AGAIN_SECONDS
        ]
        for camera in unanswered:
            del self._ordered[camera]
        cameras, self.plan.moved = self.plan.moved.union(unanswered), set()
        for camera in filter(self.is_ready, cameras):
            self._order(camera, now)
        self._turned = time.monotonic()

    def _take_news(self) -> None:
        joined = self._cameras.came_online | self._groups.joined
        cameras = self._news | joined
        with self._db.transaction():
            for camera in joined:
                self.plan.enlist(camera, self._groups.of(camera))
            for camera in cameras & self._reports.keys():
                self.plan.note(camera, self._reports[camera])
            self.plan.settle(self.is_ready)
        self.plan.moved |= cameras
        for taken in (self._news, self._cameras.came_online, self._groups.joined):
            taken.clear()

    def _order(self, camera: str, now: float) -> None:
        report = self._reports[camera]
        job = self.plan.job_for(camera, report)
        if job and job.id == report.job:
            job = None
        if not self._keys.is_ours(report.key):
            if job and job.bundle:
                self.plan.give_up_on(camera, STRANGER)
                self._news.add(camera)
        elif job is None and report.key == self._key:
            self._ordered.pop(camera, None)
        elif (order := Order(camera, report.challenge, job)) != self._ordered.get(camera, (None,))[0]:
            self._ordered[camera] = order, now
            self._bus.publish(topic(camera, ORDER), self._keys.sign(order, report.key), qos=0)

    @offered
    def pins(self) -> Row:
        """The hub's key, and the cameras that are known to hold an earlier one, or another hub's."""
        key = self._keys.public()
        others = {camera: report.key for camera, report in self._reports.items() if report.key != key}
        foreign = {camera for camera, pinned in others.items() if not self._keys.is_ours(pinned)}
        return {"key": key, "behind": sorted(others.keys() - foreign), "foreign": sorted(foreign)}
