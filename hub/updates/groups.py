"""Named groups of cameras, which a rollout can be limited to."""

from ...device.ids import check_camera_id
from ...device.store.database import Database
from ...device.system.control import offered
from ...engine.errors import FovealError
from ..fleet.cameras import Cameras, Names
from ..part import HubPart, NotFoundError, Rows

ALL = "all"
MAX_NAME = 64

SCHEMA = """
CREATE TABLE IF NOT EXISTS camera_groups (name TEXT, camera TEXT, PRIMARY KEY (name, camera)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS camera_groups_by_camera ON camera_groups (camera)
"""


class CameraGroups(HubPart):
    """Every camera is also in "all", and in a group of its own id."""

    def __init__(self, database: Database, cameras: Cameras) -> None:
        super().__init__(database)
        self._cameras = cameras
        database.define(SCHEMA)
        self.joined: set[str] = set()  # cameras that were added to a group, for `Dispatch` to take

    def drop_camera(self, camera: str) -> None:
        self._db.rows("DELETE FROM camera_groups WHERE camera = ?", (camera,))

    def _listed(self, group: str) -> Names:
        rows = self._db.rows("SELECT camera FROM camera_groups WHERE name = ? ORDER BY camera", (group,))
        return [camera for (camera,) in rows]

    def members(self, group: str) -> Names:
        known = self._cameras.ids()
        if group == ALL and not known:
            raise FovealError("No camera has connected to this hub yet.")
        members = known if group == ALL else self._listed(group) or [c for c in known if c == group]
        if not members:
            raise NotFoundError(f"There is no group or camera {group[:80]!r}.")
        return members

    def of(self, camera: str) -> Names:
        rows = self._db.rows("SELECT name FROM camera_groups WHERE camera = ?", (camera,))
        return [ALL, camera, *(name for (name,) in rows)]

    @offered
    def add(self, group: str, cameras: Names) -> None:
        known = set(self._cameras.ids())
        if not (0 < len(group) <= MAX_NAME and group.isprintable() and group == group.strip()):
            raise FovealError(f"A group's name has 1 to {MAX_NAME} characters, with no space at either end.")
        if group == ALL or group in known:
            raise FovealError(f"{group!r} already means {'every' if group == ALL else 'one'} camera.")
        if unknown := [camera for camera in map(check_camera_id, cameras) if camera not in known]:
            raise NotFoundError(f"There is no camera {unknown[0]!r}. It must have connected once.")
        self._db.each("INSERT OR IGNORE INTO camera_groups VALUES (?, ?)", [(group, c) for c in cameras])
        self.joined.update(cameras)

    @offered
    def remove(self, group: str, cameras: Names) -> None:
        """With no cameras, the whole group. They keep the bundle that they have."""
        listed = self._listed(group)
        if not listed:
            raise NotFoundError(f"There is no group {group[:80]!r}.")
        if strays := set(cameras) - set(listed):
            raise NotFoundError(f"{min(strays)[:80]!r} is not in the group {group!r}.")
        rows = [(group, camera) for camera in cameras or listed]
        self._db.each("DELETE FROM camera_groups WHERE name = ? AND camera = ?", rows)

    @offered
    def list(self) -> Rows:
        names = self._db.rows("SELECT DISTINCT name FROM camera_groups ORDER BY name")
        return [{"name": name, "cameras": self._listed(name)} for (name,) in names]
