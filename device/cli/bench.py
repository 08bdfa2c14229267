"""Times Foveal beside the usual OpenCV scripts on this board, using the generated scene."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import cv2

from ...engine.faces import FrontEnd, Recogniser
from ...engine.faces.alignment import align
from ...engine.logic import builtin_theory
from ...engine.picture import Pixels, size_of
from ...engine.settings import Areas, ShapeSettings
from ...engine.shapes import ShapeTracker, find_shapes
from ..ids import new_id
from ..sources.demo import Scene

FPS = 15
Work = Callable[[Pixels, float], object]


def canny_polygons(frame: Pixels) -> list[Any]:
    """The usual script for shapes."""
    grey = cv2.GaussianBlur(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), (5, 5), 0)
    contours, _ = cv2.findContours(cv2.Canny(grey, 30, 90), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return [
        cv2.approxPolyDP(c, 0.02 * cv2.arcLength(c, True), True)
        for c in contours
        if cv2.contourArea(c) >= 100
    ]


def _milliseconds(work: Work, scene: Scene, seconds: float, step: int = 1) -> float:
    """CPU a frame over that many seconds of the scene, drawing apart."""
    moments = [number / FPS for number in range(0, max(1, round(seconds * FPS)), step)]
    spent = 0.0
    for moment in moments:
        frame = scene.draw(moment)
        start = time.process_time()
        work(frame, moment)
        spent += time.process_time() - start
    return 1000 * spent / len(moments)


def measure(size: tuple[int, int], seconds: float, front_end: FrontEnd | None) -> Iterator[dict[str, Any]]:
    """A row for each job. The usual scripts keep nothing between frames, so they are timed on a sample."""
    scene, theory = Scene(size=size), builtin_theory()
    tracker = ShapeTracker(ShapeSettings(), Areas(), new_id)

    def row(job: str, ours: Work, peer: str, theirs: Work, step: int) -> dict[str, Any]:
        own, usual = _milliseconds(ours, scene, seconds), _milliseconds(theirs, scene, seconds, step)
        return {
            "job": job,
            "ms": round(own, 3),
            "peer": peer,
            "peer_ms": round(usual, 3),
            "ratio": round(usual / own, 1),
        }

    def canny(frame: Pixels, _moment: float) -> object:
        return canny_polygons(frame)

    yield row("shapes in a still", lambda frame, _: find_shapes(frame), "Canny", canny, 2)
    yield row(
        "shapes on video, named",
        lambda frame, at: theory.classify(tracker.update(frame, at)),
        "Canny",
        canny,
        2,
    )
    if front_end:
        front_end.prepare()
        recogniser = Recogniser(front_end)

        def every_frame(frame: Pixels, _moment: float) -> object:
            faces = front_end.detect(frame, (front_end.smallest, min(size_of(frame))))
            return [front_end.embed(align(frame, face)) for face in faces]

        yield row(f"faces on video, {front_end.name}", recogniser.watch, "every frame", every_frame, 8)
