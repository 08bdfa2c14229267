"""Lets a command ask the state's running writer to act for it, through a socket in the state's folder."""

import os
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...engine.errors import FovealError
from ..store.location import StateInUseError, WriterLock

SOCKET = "control.sock"
MAX_ORDER_BYTES = 32 * 2**20
ANSWER_SECONDS = 120
WAIT_SECONDS = 60  # for a writer that is starting, stopping, or another short command
PAUSE_SECONDS = 0.05
KNOCK, LEAVING = b"?", b"soon"  # any other answer to a knock is from a writer that means to stay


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
        return stream.read(MAX_ORDER_BYTES)


class ControlServer:
    """For the holder of the state's lock. `answer` turns an order into its reply."""

    def __init__(self, folder: Path, answer: Callable[[bytes], bytes]) -> None:
        self._path, self._answer = folder / SOCKET, answer
        self._path.unlink(missing_ok=True)
        self._socket = socket.socket(socket.AF_UNIX)
        with _short_path(folder) as path:
            self._socket.bind(path)
        self._path.chmod(0o600)
        self._socket.listen()
        self._socket.setblocking(False)

    def fileno(self) -> int:
        """For `select`: it is readable when an order is waiting."""
        return self._socket.fileno()

    def serve(self) -> None:
        """Answers one order if any is waiting."""
        try:
            connection, _ = self._socket.accept()
        except BlockingIOError:
            return
        with connection, suppress(OSError):  # the command was interrupted, and wants no answer
            connection.settimeout(2)
            connection.sendall(self._answer(_read_all(connection)))

    def close(self) -> None:
        self._socket.close()
        self._path.unlink(missing_ok=True)


def send_order(folder: Path, order: bytes) -> bytes | None:
    """The writer's reply, or None if no writer is listening."""
    with socket.socket(socket.AF_UNIX) as connection, _short_path(folder) as path:
        try:
            connection.connect(path)
        except (FileNotFoundError, ConnectionRefusedError):
            return None
        connection.settimeout(ANSWER_SECONDS)
        with suppress(OSError):
            connection.sendall(order)
            connection.shutdown(socket.SHUT_WR)
            if reply := _read_all(connection):
                return reply
    raise FovealError(f"The process that runs on {folder} did not answer. Check whether the change was made.")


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
        return send_order(folder, KNOCK) not in (None, LEAVING)
    except FovealError:  # it ended as it was asked
        return False
