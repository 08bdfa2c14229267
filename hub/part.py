"""How a piece of the hub joins its loop, and pages its answers."""

from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

from ..device.system.control import Service
from ..engine.errors import FovealError

Row: TypeAlias = dict[str, Any]  # plain values, as `--json` prints them
Rows: TypeAlias = list[Row]
T = TypeVar("T")

MAX_ROWS = 100_000  # in one answer, and the furthest that one may start


class NotFoundError(FovealError):
    """There is no such camera, person, group, picture or concept."""


class HubPart(Service):
    """Define tables and subscribe in `__init__`. Hooks and handlers run under the hub's lock."""

    def step(self) -> None:
        """Called on each turn of the loop: at least ten times a second, and far more often under load."""

    def close(self) -> None:
        """The hub is stopping. Parts close last to first."""


def window(start: int, most: int) -> tuple[int, int]:
    """A page's size and offset, fit for LIMIT and OFFSET."""
    return min(max(most, 0), MAX_ROWS), min(max(start, 0), MAX_ROWS)


def page_of(items: Sequence[T], start: int, most: int) -> Sequence[T]:
    most, start = window(start, most)
    return items[start : start + most]
