"""Shapes on video that no constant was chosen on: real clips, and the scene that `foveal bench` uses."""

from collections.abc import Iterator
from itertools import islice

import cv2

from foveal.device.cli.bench import canny_polygons
from foveal.device.ids import new_id
from foveal.device.sources import open_source
from foveal.device.sources.demo import Scene
from foveal.device.sources.settings import SourceSettings
from foveal.engine.logic import builtin_theory
from foveal.engine.picture import Pixels, size_of
from foveal.engine.settings import Areas, ShapeSettings
from foveal.engine.shapes import ShapeTracker
from tests.support.shared import data_set

from .harness import cpu_seconds, table

FRAMES = 300
Clip = list[tuple[Pixels, float]]


def _clips() -> Iterator[tuple[str, Clip]]:
    for path in sorted(data_set("faces/clips").glob("*.mp4")):
        with open_source(SourceSettings(address=str(path))) as source:
            frames = islice(filter(None, source.frames()), FRAMES)
            yield path.stem.removesuffix("-preview"), [(frame.picture, frame.time) for frame in frames]
    scene = Scene()
    yield "The demo's scene", [(scene.draw(n / 15).copy(), n / 15) for n in range(FRAMES)]


def _row(name: str, clip: Clip) -> list[object]:
    def watch() -> None:
        tracker, theory = ShapeTracker(ShapeSettings(), Areas(), new_id), builtin_theory()
        for picture, moment in clip:
            theory.classify(tracker.update(picture, moment))

    ours, theirs = cpu_seconds(watch, lambda: [canny_polygons(picture) for picture, _ in clip], rounds=3)
    size = "×".join(map(str, size_of(clip[0][0])))
    return [
        name,
        size,
        f"{1000 * ours / len(clip):.2f}",
        f"{1000 * theirs / len(clip):.2f}",
        f"{theirs / ours:.1f}",
    ]


def run() -> None:
    cv2.setNumThreads(1)
    header = ["Footage", "Size", "ms, with the theory", "Canny, ms", "Times Canny"]
    table(header, (_row(*clip) for clip in _clips()))
