"""How a piece of the hub joins its loop, and offers functions to the page and the command line."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

from ..device.store.database import DamagedStoreError
from ..engine.errors import FovealError

if TYPE_CHECKING:
    from .hub import Hub

Row: TypeAlias = dict[str, Any]  # plain values, as `--json` prints them
Rows: TypeAlias = list[Row]
Method = TypeVar("Method", bound=Callable[..., Any])
T = TypeVar("T")

MAX_ROWS = 100_000  # in one answer, and the furthest that one may start


class NotFoundError(FovealError):
    """There is no such camera, person, group, picture or concept."""


class HubPart:
    """Define tables and subscribe in `__init__`. Hooks and handlers run under the hub's lock."""

    def __init__(self, hub: "Hub") -> None:
        self.hub = hub

    def step(self) -> None:
        """Called on each turn of the loop: at least ten times a second, and far more often under load."""

    def close(self) -> None:
        """The hub is stopping. Parts close last to first."""


def offered(method: Method) -> Method:
    """Makes a part's method safe to call from any thread, and lets commands call it as "part.method".

    Its arguments and result must be values that msgspec can carry. It must not wait for the network.
    """

    @wraps(method)
    def locked(part: HubPart, *arguments: Any, **keys: Any) -> Any:
        with part.hub.lock:
            try:
                return method(part, *arguments, **keys)
            except DamagedStoreError as error:
                part.hub.damage = error
                raise

    locked.__dict__["offered"] = True
    return cast(Method, locked)


def window(start: int, most: int) -> tuple[int, int]:
    """A page's size and offset, fit for LIMIT and OFFSET."""
    return min(max(most, 0), MAX_ROWS), min(max(start, 0), MAX_ROWS)


def page_of(items: Sequence[T], start: int, most: int) -> Sequence[T]:
    most, start = window(start, most)
    return items[start : start + most]
