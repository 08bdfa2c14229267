"""How a command reaches a state's one writer, camera or hub: by a socket if it runs, or else by being it."""

import inspect
import logging
import os
import selectors
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar, cast, get_type_hints

import msgspec

from ...engine.errors import FovealError
from ..store.database import Database
from ..store.location import StateInUseError, WriterLock
from .files import Closing

log = logging.getLogger(__name__)

SOCKET = "control.sock"
MAX_CALL_BYTES = 32 * 2**20
ANSWER_SECONDS = 120
WAIT_SECONDS = 60  # for a writer that is starting, stopping, or another short command
PAUSE_SECONDS = 0.05
PROBE, LEAVING = b"?", b"soon"  # any other answer to a probe is from a writer that means to stay
OTHER_VERSION = "The camera or hub that is running is of another version. Restart it."


class Service:
    """Has methods that are `offered`."""

    def __init__(self, database: Database) -> None:
        self._db = database


class Writer(Protocol):
    """Holds a state's lock. A command calls its services' methods as "service.method"."""

    services: dict[str, Service]

    def close(self) -> None: ...


Method = TypeVar("Method", bound=Callable[..., Any])
W = TypeVar("W", bound=Writer)


def offered(method: Method) -> Method:
    """Lets commands call a service's method, and runs it under the store's lock.

    Its arguments and result must be values that msgspec can carry. It must not wait for the network.
    """

    @wraps(method)
    def locked(service: Service, *arguments: Any, **keys: Any) -> Any:
        with service._db.lock:
            return method(service, *arguments, **keys)

    locked.__dict__["offered"] = True
    return cast(Method, locked)


def call_checked(method: Any, given: dict[str, Any]) -> Any:
    """Calls it with values from a command or a web request, converted to what its annotations ask for."""
    try:
        arguments: object = msgspec.convert(given, _arguments_of(method.__func__), strict=False)
    except msgspec.ValidationError as error:
        raise FovealError(f"The request is not valid: {error}.") from None
    return method(**{key: getattr(arguments, key) for key in given})


@cache
def _arguments_of(function: Callable[..., Any]) -> type:
    hints = get_type_hints(function, include_extras=True)
    fields: list[Any] = [
        (name, hints[name]) if parameter.default is parameter.empty else (name, hints[name], None)
        for name, parameter in inspect.signature(function).parameters.items()
        if name in hints
    ]
    return msgspec.defstruct("Arguments", fields, kw_only=True, forbid_unknown_fields=True)


class NotRunningError(FovealError):
    """No writer is listening."""


class RemoteCall(msgspec.Struct):
    function: str
    keys: dict[str, Any]


class Outcome(msgspec.Struct):
    result: Any = None
    error: str | None = None


def _encoded(function: str, keys: dict[str, Any]) -> bytes:
    try:
        call = msgspec.msgpack.encode(RemoteCall(function, keys))
    except (UnicodeEncodeError, OverflowError):
        raise FovealError("An argument holds bytes that are not text, or too large a number.") from None
    if len(call) >= MAX_CALL_BYTES:
        raise FovealError(f"That is over the limit of {MAX_CALL_BYTES // 2**20} MB for one command.")
    return call


def _unpacked(data: bytes, kind: Any) -> Any:
    try:
        return msgspec.msgpack.decode(data, type=kind)
    except msgspec.DecodeError:
        raise FovealError(OTHER_VERSION) from None


def _answer(services: Mapping[str, Service], encoded: bytes) -> bytes:
    """Carries out an encoded `RemoteCall`, and returns its encoded `Outcome`."""
    try:
        call: RemoteCall = _unpacked(encoded, RemoteCall)
        service, _, name = call.function.partition(".")
        function: Any = getattr(services.get(service), name, None)
        if not hasattr(function, "offered"):
            raise FovealError(OTHER_VERSION)
        outcome = Outcome(call_checked(function, call.keys))
    except FovealError as error:
        outcome = Outcome(error=str(error))
    return msgspec.msgpack.encode(outcome)


def _result(reply: bytes) -> Any:
    outcome: Outcome = _unpacked(reply, Outcome)
    if outcome.error:
        raise FovealError(outcome.error)
    return outcome.result


@contextmanager
def _short_path(folder: Path) -> Iterator[str]:
    """A socket's path may have only about 100 bytes, and a state's folder may have more."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{descriptor}/{SOCKET}" if sys.platform == "linux" else str(folder / SOCKET)
    finally:
        os.close(descriptor)


def _read_all(connection: socket.socket) -> bytes:
    with connection.makefile("rb") as stream:
        return stream.read(MAX_CALL_BYTES)


class ControlServer:
    """For the holder of the state's lock. If it is `brief`, a service that wants the state waits for it."""

    def __init__(self, folder: Path, services: Mapping[str, Service], brief: bool = False) -> None:
        self._path, self._services, self._brief = folder / SOCKET, services, brief
        self._path.unlink(missing_ok=True)
        self._socket = socket.socket(socket.AF_UNIX)
        with _short_path(folder) as path:
            self._socket.bind(path)
        self._path.chmod(0o600)
        self._socket.listen()
        self._socket.setblocking(False)

    def serve(self) -> bool:
        """Answers one call, and says whether any was waiting."""
        try:
            connection, _ = self._socket.accept()
        except BlockingIOError:
            return False
        with connection, suppress(OSError):  # the command was interrupted, and wants no answer
            connection.settimeout(2)
            call = _read_all(connection)
            connection.sendall(LEAVING if call == PROBE and self._brief else _answer(self._services, call))
        return True

    @contextmanager
    def serving_from_thread(self) -> Iterator[None]:
        """So that a command neither waits for the owner's loop nor holds it up."""
        ours, theirs = socket.socketpair()

        def serve() -> None:
            with theirs, selectors.DefaultSelector() as selector:
                for source in (self._socket, theirs):
                    selector.register(source, selectors.EVENT_READ)
                while all(key.fileobj is not theirs for key, _ in selector.select()):
                    try:
                        self.serve()
                    except Exception:  # one call must not end the others
                        log.exception("Failed on a command.")

        (thread := threading.Thread(target=serve, name="control")).start()
        try:
            yield
        finally:
            ours.close()
            thread.join()

    def close(self) -> None:
        self._socket.close()
        self._path.unlink(missing_ok=True)


def send(folder: Path, call: bytes) -> bytes:
    """The running writer's reply."""
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            with _short_path(folder) as path:
                connection.connect(path)
        except (FileNotFoundError, NotADirectoryError, ConnectionRefusedError):
            raise NotRunningError(f"Nothing is running on {folder}.") from None
        connection.settimeout(ANSWER_SECONDS)
        with suppress(OSError):
            connection.sendall(call)
            connection.shutdown(socket.SHUT_WR)
            if reply := _read_all(connection):
                return reply
    raise FovealError(f"The process that runs on {folder} did not answer. Check whether the change was made.")


def call_running(folder: Path, function: str, /, **keys: Any) -> Any:
    """For what only a running writer can answer."""
    return _result(send(folder, _encoded(function, keys)))


class Caller(Closing, Generic[W]):
    """`call("people.list", most=5)`. Results come back as plain values. Use it as a context manager.

    If no writer is running, `open_here` makes this process the writer, which is then `local`.
    """

    def __init__(self, folder: Path, open_here: Callable[[], W]) -> None:
        self._folder, self._open_here = folder, open_here
        self.local: W | None = None

    def __call__(self, function: str, /, **keys: Any) -> Any:
        call, deadline = _encoded(function, keys), time.monotonic() + WAIT_SECONDS
        while self.local is None:
            with suppress(NotRunningError):
                return _result(send(self._folder, call))
            try:
                self.local = self._open_here()
            except StateInUseError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(PAUSE_SECONDS)
        return _result(_answer(self.local.services, call))

    def close(self) -> None:
        if self.local:
            self.local.close()


def lock_in_turn(folder: Path) -> WriterLock:
    """For a camera or hub: waits for a short command that holds the state, but not for another service."""
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            return WriterLock(folder)
        except StateInUseError:
            if time.monotonic() > deadline or _stays(folder):
                raise
            time.sleep(PAUSE_SECONDS)


def _stays(folder: Path) -> bool:
    try:
        return send(folder, PROBE) != LEAVING
    except FovealError:  # it does not listen, or ended as it was asked
        return False
