"""Works through many images on every core, with few in memory at once."""

import logging
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from ...engine.errors import FovealError
from ...engine.picture import Pixels
from ...engine.settings import FrontEndName
from . import printable, read_image

if TYPE_CHECKING:
    from ...engine.faces import FrontEnd

log = logging.getLogger(__name__)

T = TypeVar("T")

QUIET_IMAGES = 20  # fewer need no progress bar


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_images(
    paths: Sequence[Path], work: Callable[[Path, Pixels], T], failed: list[Path], progress: bool = True
) -> Iterator[tuple[Path, T]]:
    """Yields `work(path, image)` in order. A file that cannot be used is reported and added to `failed`.

    Decoding and the kernels release the GIL, so threads are enough.
    """

    def one(path: Path) -> T:
        image = read_image(path)
        try:
            return work(path, image)
        except FovealError as error:
            raise FovealError(f"{printable(path)}: {error}") from None

    with ThreadPoolExecutor(cores()) as pool:
        started = (pool.submit(one, path) for path in paths)
        ahead: deque[Future[T]] = deque(islice(started, 4 * cores()))
        try:
            for path in _counted(paths) if progress and len(paths) > QUIET_IMAGES else paths:
                ahead.extend(islice(started, 1))
                try:
                    result = ahead.popleft().result()
                except FovealError as error:
                    log.error("%s", error)
                    failed.append(path)
                else:
                    yield path, result
        finally:
            pool.shutdown(cancel_futures=True)


def _counted(paths: Sequence[Path]) -> Iterator[Path]:
    from tqdm.contrib.logging import tqdm_logging_redirect

    with tqdm_logging_redirect(paths, unit=" images", leave=False, disable=None, delay=0.5) as bar:
        yield from bar


class FrontEnds:
    """A face front end for each thread, since OpenCV's networks cannot be shared."""

    def __init__(self, wanted: FrontEndName | None, folders: Sequence[Path] = ()) -> None:
        from ..models import load_front_end

        self.first = load_front_end(wanted, folders)
        self.name: str = self.first.name
        self._load = partial(load_front_end, cast(FrontEndName, self.name), folders)
        self._spare = [self.first]
        self._local = threading.local()

    def mine(self) -> "FrontEnd":
        if not hasattr(self._local, "front_end"):
            try:
                self._local.front_end = self._spare.pop()
            except IndexError:
                self._local.front_end = self._load()
        front_end: FrontEnd = self._local.front_end
        return front_end
