"""The source `demo`: a generated scene, live and endless. `demo:2` is a second view of the same people."""

import itertools
from collections.abc import Iterator
from functools import partial

from ....engine.errors import FovealError
from ..playback import Playback, Still
from ..settings import SourceSettings
from .cast import CAST
from .people import portrait
from .scene import DEFAULT_SIZE, VIEWS, Scene

__all__ = ["CAST", "Demo", "Scene", "portrait"]

FPS = 15.0


class Demo(Playback):
    live = True

    def __init__(self, settings: SourceSettings) -> None:
        super().__init__(settings, settings.address)
        view = settings.address.partition(":")[2] or "1"
        if view not in map(str, VIEWS):
            raise FovealError(f"{self.name}: the demo's views are `demo` and `demo:2`")
        self._scene = Scene(int(view), settings.size or DEFAULT_SIZE)

    def _stills(self) -> Iterator[Still]:
        fps = self.settings.fps or FPS
        for index in itertools.count():
            yield Still(index, index / fps, (index + 1) / fps, partial(self._scene.draw, index / fps))
