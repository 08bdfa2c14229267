"""Lets a command call the hub's offered functions: in the running hub if there is one, and else here."""

import logging
import selectors
import socket
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self, get_type_hints

import msgspec

from ..device.store.location import StateInUseError
from ..device.system.control import MAX_ORDER_BYTES, PAUSE_SECONDS, WAIT_SECONDS, ControlServer, send_order
from ..engine.errors import FovealError
from .config import HubConfig
from .part import HubPart

if TYPE_CHECKING:
    from .hub import Hub

log = logging.getLogger(__name__)


class Order(msgspec.Struct):
    function: str
    keys: dict[str, Any]


class Outcome(msgspec.Struct):
    result: Any = None
    error: str | None = None


def answer(parts: Mapping[str, HubPart], order: bytes) -> bytes:
    """Carries out an encoded `Order`, and returns its encoded `Outcome`."""
    try:
        outcome = Outcome(_carry_out(parts, order))
    except FovealError as error:
        outcome = Outcome(error=str(error))
    return msgspec.msgpack.encode(outcome)


@contextmanager
def taking_orders(control: ControlServer) -> Iterator[None]:
    """From a thread, as the page does, so that a command neither waits for the loop nor holds it up."""
    ours, theirs = socket.socketpair()

    def serve() -> None:
        with selectors.DefaultSelector() as selector:
            for source in (control, theirs):
                selector.register(source, selectors.EVENT_READ)
            while all(key.fileobj is not theirs for key, _ in selector.select()):
                try:
                    control.serve()
                except Exception:  # one order must not end the others
                    log.exception("Failed on a command.")

    (thread := threading.Thread(target=serve, name="orders")).start()
    try:
        yield
    finally:
        ours.close()
        thread.join()
        theirs.close()


def _carry_out(parts: Mapping[str, HubPart], encoded: bytes) -> Any:
    try:
        order = msgspec.msgpack.decode(encoded, type=Order)
        part, _, name = order.function.partition(".")
        function: Any = getattr(parts.get(part), name, None)
        hints = get_type_hints(function, include_extras=True) if hasattr(function, "offered") else None
        if hints is None or order.keys.keys() - hints.keys():
            raise FovealError("The running hub is of another version. Restart it.")
    except msgspec.DecodeError as error:
        raise FovealError(f"The hub cannot read that order: {error}.") from None
    return function(**{key: _converted(key, value, hints[key]) for key, value in order.keys.items()})


def _converted(key: str, value: Any, kind: Any) -> Any:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise FovealError(f"Bad value for {key}: {error}.") from None


class Caller:
    """`call("people.list", most=5)`. Results come back as plain values. Use it as a context manager."""

    def __init__(self, config: HubConfig) -> None:
        self._config, self._folder = config, config.folder
        self._hub: Hub | None = None

    def __call__(self, function: str, /, **keys: Any) -> Any:
        try:
            order = msgspec.msgpack.encode(Order(function, keys))
        except (UnicodeEncodeError, OverflowError):
            raise FovealError("An argument holds bytes that are not text, or too large a number.") from None
        if len(order) >= MAX_ORDER_BYTES:
            raise FovealError(f"That is over the limit of {MAX_ORDER_BYTES // 2**20} MB for one command.")
        outcome = msgspec.msgpack.decode(self._give(order), type=Outcome)
        if outcome.error:
            raise FovealError(outcome.error)
        return outcome.result

    def _give(self, order: bytes) -> bytes:
        deadline = time.monotonic() + WAIT_SECONDS
        while self._hub is None:
            if self._folder.is_dir() and (reply := send_order(self._folder, order)):
                return reply
            from .hub import Hub

            try:
                self._hub = Hub(self._config, online=False)
            except StateInUseError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(PAUSE_SECONDS)
        return answer(self._hub.parts, order)

    @property
    def running(self) -> bool:
        """Whether the calls so far went to a running hub."""
        return self._hub is None

    def pause(self) -> None:
        """Lets the hub get on, between two questions about work that takes time."""
        if self._hub:
            self._hub.step()
        time.sleep(PAUSE_SECONDS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._hub:
            self._hub.close()
