"""Runs slow work, such as learning, in another process at low priority."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future
from multiprocessing.connection import Connection
from typing import Any, Generic, TypeVar

from ...engine.errors import FovealError

T = TypeVar("T")


class Worker(Generic[T]):
    """`work` is a module's own function. Watch `future`; a failure there is a `FovealError`.

    The process lives only as long as the work, so its memory is returned. It is spawned, not forked,
    because the parent has threads.
    """

    def __init__(self, work: Callable[..., T], *arguments: Any) -> None:
        self.future: Future[T] = Future()
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        self._process = context.Process(target=_work, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()
        threading.Thread(target=self._attend, args=(ours, (work, arguments)), name="job", daemon=True).start()

    def _attend(self, pipe: Connection, task: object) -> None:
        with pipe:
            try:
                pipe.send(task)
                outcome = pipe.recv()
            except (EOFError, OSError):
                outcome = FovealError("The learning process ended before it had an answer.")
        self._process.join()
        if isinstance(outcome, FovealError):
            self.future.set_exception(outcome)
        else:
            self.future.set_result(outcome)

    def cancel(self) -> None:
        if not self.future.done():
            self._process.kill()


def _work(pipe: Connection) -> None:
    os.nice(10)  # a tenth of the frame loop's share; at 19 a busy board would starve it
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    try:
        work, arguments = pipe.recv()
        try:
            pipe.send(work(*arguments))
        except FovealError as error:
            pipe.send(FovealError(str(error)))
    except (EOFError, OSError):
        pass  # the parent has gone
