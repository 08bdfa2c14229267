"""Groups of unknown faces that wait for a label, the most useful first."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Literal

import msgspec

from ...device.labels.operations import MAX_FACES
from ...device.labels.requests import request_of
from ...device.store.database import Database
from ...device.store.labels import Labels
from ...device.system.control import offered
from ...engine.errors import FovealError
from ..fleet.cameras import Cameras
from ..part import HubPart, NotFoundError, Row, Rows, window
from .sightings import SightingLog

SHOWN_FACES = 12
COLUMNS = "id, size, last, cameras, suggestion"


class Inbox(HubPart):
    """A label settles its whole group, so groups rank by size, then by how many cameras saw them."""

    def __init__(self, database: Database, labels: Labels, cameras: Cameras, sightings: SightingLog) -> None:
        super().__init__(database)
        self._labels, self._cameras, self._sightings = labels, cameras, sightings

    @offered
    def count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM visitors"))

    @offered
    def groups(self, start: int = 0, most: int = 20) -> Rows:
        query = f"SELECT {COLUMNS} FROM visitors ORDER BY size DESC, spread DESC, last DESC LIMIT ? OFFSET ?"
        return [self._row(*row) for row in self._db.rows(query, window(start, most))]

    @offered
    def group(self, group: str) -> Row:
        for row in self._db.rows(f"SELECT {COLUMNS} FROM visitors WHERE id = ?", (group,)):
            return self._row(*row)
        raise NotFoundError(f"No group {group[:80]!r} is waiting. It may have been labelled or have expired.")

    def _row(self, group: str, size: int, last: float, cameras: bytes, suggestion: str | None) -> Row:
        faces = self._faces(group)
        return {
            "id": group,
            "size": size,
            "cameras": msgspec.json.decode(cameras),
            "last": last,
            "suggestion": self._labels.roster.name_of(suggestion),
            "faces": [face for _, face in faces],
            "in_view": any(self._cameras.in_view(*seen) for seen in faces),
        }

    def _faces(self, group: str) -> list[tuple[str, str]]:
        """(camera, face) of recent ones, from each camera in turn, since each has its own light and angle."""
        query = """SELECT camera, id FROM sightings WHERE visitor = ? AND state = 'waiting'
            ORDER BY time DESC LIMIT ?"""
        by_camera: dict[str, list[tuple[str, str]]] = {}
        for camera, face in self._db.rows(query, (group, 3 * SHOWN_FACES)):
            by_camera.setdefault(camera, []).append((camera, face))
        return list(filter(None, chain(*zip_longest(*by_camera.values()))))[:SHOWN_FACES]

    @offered
    def label(
        self,
        group: str,
        op: Literal["name", "not", "not_face", "ignore"] = "name",
        name: str | None = None,
        faces: Sequence[str] | None = None,
        leave_out: Sequence[str] = (),
    ) -> str:
        """Labels `faces`, which are those that the operator saw, and returns the label's id.

        The rest of the group leaves the inbox with them, but unlabelled: only what a person has seen is
        taught. One undo brings all back. Those in `leave_out` stay, each in a group of its own.
        """
        strays = set(leave_out[:MAX_FACES])
        chosen = [
            face for face in (self.group(group)["faces"] if faces is None else faces) if face not in strays
        ]
        if not chosen:
            raise FovealError("Every face was left out, so there is nothing to label.")
        # The group may have joined another since it was shown.
        visitor = self._db.value("SELECT visitor FROM sightings WHERE id = ?", (chosen[0],))
        label = self._labels.submit(request_of(op=op, id=chosen, name=name))
        self._sightings.settle(visitor or group, None if op == "not" else label, strays)
        return label
