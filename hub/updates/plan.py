"""Which camera is to have which bundle, and when a rollout goes on to its next stage or halts.

Each camera of a rollout is `waiting` until a stage takes it in. It is then `sent`, and goes through the
states that it reports. It should run the bundle of the latest rollout that has taken it in and has neither
failed on it nor been rolled back, and otherwise its own configuration.
"""

import logging
import math
import time
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

import msgspec

from ...device.ids import new_id
from ...device.protocol.updates import Job, Parcel, UpdateReport
from ...device.store.database import Database
from ...device.wording import plural
from ..text import plain

log = logging.getLogger(__name__)

OWN = Job("own")
TOLERATED = 0.02  # the share of cameras reached that may fail: so none of the first 49

ACTIVE = ("sent", "fetching", "trying")
TAKEN_IN = (*ACTIVE, "done", "replaced")  # "replaced": a later rollout took it in before it was done

SCHEMA = """
CREATE TABLE IF NOT EXISTS rollouts (
    number INTEGER PRIMARY KEY,
    job_id TEXT NOT NULL UNIQUE,  -- random, so that a restored hub never gives two rollouts one id
    job BLOB NOT NULL,
    bundle INTEGER NOT NULL,
    camera_group TEXT NOT NULL,
    share REAL NOT NULL,
    started REAL NOT NULL,
    course TEXT NOT NULL DEFAULT 'running',
    stage TEXT NOT NULL DEFAULT 'canary',
    reason TEXT,
    counts BLOB NOT NULL DEFAULT '{}'  -- of its cameras by state, so that a listing need not count them
);
CREATE TABLE IF NOT EXISTS targets (
    rollout INTEGER,
    camera TEXT,
    state TEXT NOT NULL DEFAULT 'waiting',
    error TEXT,
    excused INTEGER NOT NULL DEFAULT 0,  -- the operator chose to go on without it
    PRIMARY KEY (rollout, camera)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS targets_by_camera ON targets (camera, rollout);
CREATE INDEX IF NOT EXISTS targets_by_state ON targets (rollout, state, excused)
"""


class Rollout(NamedTuple):
    number: int
    job_id: str
    job: bytes
    bundle: int
    group: str
    share: float
    started: float
    course: Literal["running", "halted", "rolled back"]
    stage: Literal["canary", "share", "all"]
    reason: str | None
    counts: bytes


class Pace(NamedTuple):
    """`trial` is how many seconds a camera tries a bundle; `share` is the second stage's percentage."""

    trial: float
    share: float


class Plan:
    """Make changes in a transaction that ends with `settle`. `moved` gathers the cameras concerned."""

    def __init__(self, database: Database) -> None:
        database.define(SCHEMA)
        self._db = database
        self.moved: set[str] = set()
        self._touched: set[int] = set()

    def rollouts(self, ending: str, values: tuple[object, ...] = ()) -> list[Rollout]:
        return [Rollout(*row) for row in self._db.rows(f"SELECT * FROM rollouts {ending}", values)]

    def cameras(self, rollout: int, states: tuple[str, ...], most: int = -1) -> list[str]:
        query = f"SELECT camera FROM targets WHERE rollout = ? AND state IN ({', '.join('?' * len(states))})"
        return [camera for (camera,) in self._db.rows(f"{query} LIMIT ?", (rollout, *states, most))]

    def has_any(self, rollout: int, states: tuple[str, ...], is_online: Callable[[str], bool]) -> bool:
        """Whether any of the rollout's cameras in those states is online."""
        # A few nearly always tell, which keeps a listing's cost apart from the size of the fleet.
        return any(is_online(camera) for most in (16, -1) for camera in self.cameras(rollout, states, most))

    def begin(self, bundle: tuple[int, Parcel], group: str, members: list[str], pace: Pace) -> int:
        job = Job(new_id(), bundle[1], pace.trial)
        making = """INSERT INTO rollouts (job_id, job, bundle, camera_group, share, started)
            VALUES (?, ?, ?, ?, ?, ?) RETURNING number"""
        row = (job.id, msgspec.json.encode(job), bundle[0], group, pace.share, time.time())
        number: int = self._db.value(making, row)
        self._db.each("INSERT INTO targets (rollout, camera) VALUES (?, ?)", [(number, c) for c in members])
        self._touched.add(number)
        return number

    def enlist(self, camera: str, groups: list[str]) -> None:
        """Adds a camera that is new to a group to its rollouts, as far back as the last that reached all."""
        ending = """WHERE course != 'rolled back' AND camera_group IN (SELECT value FROM json_each(?))
            ORDER BY number DESC"""
        for rollout in self.rollouts(ending, (msgspec.json.encode(groups).decode(),)):
            adding = "INSERT OR IGNORE INTO targets (rollout, camera) VALUES (?, ?) RETURNING 1"
            if self._db.rows(adding, (rollout.number, camera)):
                self._touched.add(rollout.number)
            if (rollout.course, rollout.stage) == ("running", "all"):
                break

    def dismiss(self, camera: str) -> None:
        rows = self._db.rows("DELETE FROM targets WHERE camera = ? RETURNING rollout", (camera,))
        self._touched.update(number for (number,) in rows)

    def _latest(self, camera: str) -> int | None:
        query = f"SELECT max(rollout) FROM targets WHERE camera = ? AND state IN {TAKEN_IN}"
        number: int | None = self._db.value(query, (camera,))
        return number

    def _number_of(self, job: str | None) -> int | None:
        number: int | None = self._db.value("SELECT number FROM rollouts WHERE job_id = ?", (job,))
        return number

    def job_for(self, camera: str, report: UpdateReport) -> Job | None:
        """None if the hub has nothing to say of what this camera runs."""
        latest, is_known = self._latest(camera), bool(self._number_of(report.job))
        if latest is None:
            return OWN if is_known else None
        if not is_known and report.job not in (None, OWN.id) and self._state(latest, camera) == "done":
            return None  # this hub was restored, and the camera has what it rolled out after the back-up
        return msgspec.json.decode(
            self._db.value("SELECT job FROM rollouts WHERE number = ?", (latest,)), type=Job
        )

    def _state(self, rollout: int, camera: str) -> str | None:
        query = "SELECT state FROM targets WHERE rollout = ? AND camera = ?"
        state: str | None = self._db.value(query, (rollout, camera))
        return state

    def note(self, camera: str, report: UpdateReport) -> None:
        """Records how a camera says that it is getting on."""
        reported = self._number_of(report.job)
        if reported and report.state == "failed":
            self._set(reported, [camera], "failed", report.error)
        elif reported and reported == self._latest(camera):
            self._set(reported, [camera], report.state)
        if report.state != "fetching":
            query = (
                "SELECT rollout FROM targets WHERE camera = ? AND state = 'returning' AND rollout IS NOT ?"
            )
            for (number,) in self._db.rows(query, (camera, reported)):
                self._set(number, [camera], "returned")

    def give_up_on(self, camera: str, reason: str) -> None:
        if latest := self._latest(camera):
            self._set(latest, [camera], "failed", reason)

    def _set(self, rollout: int, cameras: Iterable[str], state: str, error: str | None = None) -> None:
        query = """UPDATE targets SET state = ?1, error = ?2
            WHERE rollout = ?3 AND camera = ?4 AND state != ?1 RETURNING 1"""
        for camera in cameras:
            if self._db.rows(query, (state, error, rollout, camera)):
                self._touched.add(rollout)
                self.moved.add(camera)

    def _set_course(self, rollout: int, course: str, reason: str | None) -> None:
        self._db.rows(
            "UPDATE rollouts SET course = ?, reason = ? WHERE number = ?", (course, reason, rollout)
        )
        self._touched.add(rollout)

    def halt(self, rollout: int, reason: str | None) -> None:
        """Cameras that have swapped the bundle in keep it. No other will."""
        self._set_course(rollout, "halted", reason)
        self._set(rollout, self.cameras(rollout, ("sent", "fetching", "replaced")), "waiting")

    def roll_back(self, rollout: Rollout) -> None:
        self.halt(rollout.number, None)
        self._set_course(rollout.number, "rolled back", rollout.reason)
        self._set(rollout.number, self.cameras(rollout.number, ("trying", "done")), "returning")

    def resume(self, rollout: int, is_ready: Callable[[str], bool]) -> None:
        """Goes on in spite of the failures so far, and without waiting for cameras that have dropped out."""
        absent = [camera for camera in self.cameras(rollout, ACTIVE) if not is_ready(camera)]
        rows = [(rollout, camera) for camera in absent + self.cameras(rollout, ("failed",))]
        self._db.each("UPDATE targets SET excused = 1 WHERE rollout = ? AND camera = ?", rows)
        self._set_course(rollout, "running", None)

    def settle(self, is_ready: Callable[[str], bool]) -> None:
        """Halts, or takes in more cameras, wherever the changes so far call for it."""
        staged = self.rollouts("WHERE course = 'running' AND stage != 'all'")
        self._touched.update(rollout.number for rollout in staged)
        while self._touched:
            self._touched.remove(number := max(self._touched))
            for rollout in self.rollouts("WHERE number = ?", (number,)):
                self._settle(rollout, is_ready)

    def _settle(self, rollout: Rollout, is_ready: Callable[[str], bool]) -> None:
        counts, unexcused = Counter[str](), Counter[str]()
        query = "SELECT state, excused, count(*) FROM targets WHERE rollout = ? GROUP BY state, excused"
        for state, excused, count in self._db.rows(query, (rollout.number,)):
            counts[state] += count
            unexcused[state] += 0 if excused else count
        if (encoded := msgspec.json.encode(dict(counts))) != rollout.counts:
            self._db.rows("UPDATE rollouts SET counts = ? WHERE number = ?", (encoded, rollout.number))
        if rollout.course != "running":
            return
        active = sum(unexcused[state] for state in ACTIVE)
        reached = counts["done"] + counts["trying"] + counts["failed"]
        if unexcused["failed"] > TOLERATED * reached:
            self._halt_for_failures(rollout.number, unexcused["failed"])
        elif rollout.stage == "all":
            self._take_in(rollout.number, self.cameras(rollout.number, ("waiting",)))
        else:
            quota = 1 if rollout.stage == "canary" else math.ceil(counts.total() * rollout.share / 100)
            seats = quota - counts["done"] - active
            ready = list(filter(is_ready, self.cameras(rollout.number, ("waiting",)))) if seats > 0 else []
            if ready:
                self._take_in(rollout.number, ready[:seats])
            elif counts["done"] and not active:
                stage = "share" if rollout.stage == "canary" else "all"
                self._db.rows("UPDATE rollouts SET stage = ? WHERE number = ?", (stage, rollout.number))
                self._touched.add(rollout.number)

    def _halt_for_failures(self, rollout: int, failures: int) -> None:
        query = (
            "SELECT camera, error FROM targets WHERE rollout = ? AND state = 'failed' AND NOT excused LIMIT 1"
        )
        [(camera, error)] = self._db.rows(query, (rollout,))
        others = f" and {plural(failures - 1, 'other')}" if failures > 1 else ""
        self.halt(rollout, reason := f"It failed on {camera}{others}. {plain(error or '')}".strip())
        log.warning("Rollout %d has halted. %s", rollout, reason)

    def _take_in(self, rollout: int, cameras: list[str]) -> None:
        for camera in cameras:
            latest = self._latest(camera) or 0
            self._set(rollout, [camera], "replaced" if latest > rollout else "sent")
            if latest < rollout and self._state(latest, camera) in ACTIVE:
                self._set(latest, [camera], "replaced")
