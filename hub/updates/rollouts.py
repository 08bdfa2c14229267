"""Starting, steering and listing rollouts. The page and the command line call these functions."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from ...device.protocol.updates import MAX_TRIAL_SECONDS
from ...device.store.database import Database
from ...device.system.control import offered
from ...engine.errors import FovealError
from ..fleet.cameras import Cameras
from ..part import HubPart, NotFoundError, Row, Rows, window
from ..teaching.concepts import Concepts
from .bundles import Bundles, Contents
from .dispatch import Dispatch
from .groups import ALL, CameraGroups
from .plan import ACTIVE, Pace, Rollout

SHOWN_FIRST = ("failed", "trying", "fetching", "sent", "returning", "waiting", "done", "replaced", "returned")


class Rollouts(HubPart):
    """Where `number` is None, the latest rollout is meant."""

    def __init__(
        self,
        database: Database,
        cameras: Cameras,
        groups: CameraGroups,
        concepts: Concepts,
        bundles: Bundles,
        dispatch: Dispatch,
        trial: float,
    ) -> None:
        super().__init__(database)
        self._cameras, self._groups, self._concepts, self._bundles = cameras, groups, concepts, bundles
        self._dispatch = dispatch
        self._plan, self._trial = dispatch.plan, trial

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._db.transaction():
            yield
            self._plan.settle(self._dispatch.is_ready)

    def _find(self, number: int | None) -> Rollout:
        if number is None:
            found = self._plan.rollouts("ORDER BY course = 'rolled back', number DESC LIMIT 1")
        else:
            found = self._plan.rollouts("WHERE number = ?", (number,)) if 0 < number < 2**63 else []
        if not found:
            raise NotFoundError(
                "There has been no rollout." if number is None else f"There is no rollout {number}."
            )
        return found[0]

    def _standing(self, group: str) -> int | None:
        """The bundle that the group has, or is being given."""
        ending = "WHERE course = 'running' AND camera_group IN (?, ?) ORDER BY number DESC LIMIT 1"
        return next((rollout.bundle for rollout in self._plan.rollouts(ending, (group, ALL))), None)

    @offered
    def is_current(self, group: str = ALL) -> bool:
        """Whether the group has, or is being given, the theory that the hub has learned."""
        bundle = self._standing(group)
        return bundle is not None and self._bundles.has_theory(bundle, self._concepts.theory())

    @offered
    def start(
        self,
        group: str = ALL,
        bundle: Contents | int | None = None,
        fresh: bool = False,
        trial: float | None = None,
        share: float = 25,
    ) -> Row:
        """Rolls out new contents, an earlier bundle by its number, or by default the hub's theory.

        Unless `fresh`, what the contents leave out is carried over from the bundle that the group has.
        """
        members = self._groups.members(group)
        pace = Pace(self._trial if trial is None else trial, share)
        if not (0 <= pace.trial <= MAX_TRIAL_SECONDS and 0 <= share <= 100):
            raise FovealError(f"The trial must be 0 to {MAX_TRIAL_SECONDS} seconds, and the share 0 to 100%.")
        with self._changing():
            if not isinstance(bundle, int):
                contents = bundle or Contents(self._concepts.theory())
                bundle = self._bundles.make(contents, None if fresh else self._standing(group))
            number = self._plan.begin((bundle, self._bundles.parcel(bundle)), group, members, pace)
        return self._row(self._find(number))

    @offered
    def halt(self, number: int | None = None) -> Row:
        """No more cameras get the bundle. Those that have it keep it."""
        rollout = self._allowed(number, "halt")
        with self._changing():
            self._plan.halt(rollout.number, "It was halted by hand.")
        return self._row(self._find(rollout.number))

    @offered
    def resume(self, number: int | None = None) -> Row:
        """Goes on, leaving out the cameras that failed and not waiting for those that dropped out."""
        rollout = self._allowed(number, "resume")
        with self._changing():
            self._plan.resume(rollout.number, self._dispatch.is_ready)
        return self._row(self._find(rollout.number))

    @offered
    def roll_back(self, number: int | None = None) -> Row:
        """Each camera goes back to the bundle that it would have without this rollout."""
        rollout = self._allowed(number, "roll_back")
        with self._changing():
            self._plan.roll_back(rollout)
        return self._row(self._find(rollout.number))

    def _allowed(self, number: int | None, action: str) -> Rollout:
        rollout = self._find(number)
        if action not in (row := self._row(rollout))["actions"]:
            verb = action.replace("_", " ")
            raise FovealError(f"Rollout {rollout.number} is {row['state']}, so there is nothing to {verb}.")
        return rollout

    def _state(self, rollout: Rollout, counts: Counter[str]) -> str:
        if rollout.course == "rolled back" and counts["returning"]:
            return "rolling back"
        if rollout.course != "running":
            return rollout.course
        if not any(counts[state] for state in ("waiting", *ACTIVE)):
            return "done"
        # A camera says `online` a moment before it says what it runs, and only then can it be taken in.
        awaited = ACTIVE if any(counts[state] for state in ACTIVE) else ("waiting",)
        return (
            "running" if self._plan.has_any(rollout.number, awaited, self._cameras.is_online) else "waiting"
        )

    def _row(self, rollout: Rollout) -> Row:
        counts = Counter[str](msgspec.json.decode(rollout.counts))
        state = self._state(rollout, counts)
        actions = {
            "halt": state in ("running", "waiting"),
            "resume": state == "halted" or (state == "waiting" and rollout.stage != "all"),
            "roll_back": rollout.course != "rolled back",
        }
        return {
            "number": rollout.number,
            "bundle": rollout.bundle,
            "group": rollout.group,
            "state": state,
            "stage": rollout.stage,
            "reason": rollout.reason,
            "started": rollout.started,
            "total": counts.total() - counts["replaced"],
            "done": counts["done"],
            "failed": counts["failed"],
            "active": sum(counts[state] for state in (*ACTIVE, "returning")),
            "waiting": counts["waiting"],
            "actions": [action for action, allowed in actions.items() if allowed],
        }

    @offered
    def get(self, number: int | None = None, start: int = 0, most: int = 100) -> Row:
        """With a page of its cameras: those that failed first, then those at work."""
        rollout = self._find(number)
        (most, start), counts = window(start, most), msgspec.json.decode(rollout.counts)
        query = """SELECT camera, error FROM targets INDEXED BY targets_by_state
            WHERE rollout = ? AND state = ? LIMIT ? OFFSET ?"""
        cameras: Rows = []
        for state in SHOWN_FIRST:
            for camera, error in self._db.rows(query, (rollout.number, state, most - len(cameras), start)):
                online = self._cameras.is_online(camera)
                cameras.append({"id": camera, "state": state, "online": online, "error": error})
            start = max(0, start - counts.get(state, 0))
        return self._row(rollout) | {"cameras": cameras}

    @offered
    def list(self, start: int = 0, most: int = 100) -> Rows:
        """Newest first."""
        found = self._plan.rollouts("ORDER BY number DESC LIMIT ? OFFSET ?", window(start, most))
        return [self._row(rollout) for rollout in found]
