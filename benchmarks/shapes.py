"""Shapes: accuracy, CPU time and pixel reads, beside whole-frame OpenCV."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import cv2
import numpy as np

from foveal.engine.logic import builtin_theory
from foveal.engine.picture import Pixels
from foveal.engine.settings import Areas, ShapeSettings
from foveal.engine.shapes import Shapes, ShapeTracker, find_polygons, find_shapes
from tests.support.goals import at_least, at_most
from tests.support.shapes_drawings import ENLARGEMENTS, Drawing, as_jpeg, enlarged, house
from tests.support.shapes_poses import STYLES, pose
from tests.support.shapes_scenes import KINDS, Points, corner_error, moving_shapes, plain_ground, scenes
from tests.support.shapes_sets import RECALL_GOALS, TIMED_SETS, load, scored
from tests.support.shared import data_set, score

from .harness import cpu_seconds, table

Finder = Callable[[Pixels], Sequence[Points]]


def _contours(mask: Callable[[Any], Any], image: Pixels) -> list[Any]:
    """The usual script: grey, a mask, its contours, and those simplified."""
    found, _ = cv2.findContours(
        mask(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
    )
    large = (contour for contour in found if cv2.contourArea(contour) >= 100)
    outlines = (cv2.approxPolyDP(contour, 0.02 * cv2.arcLength(contour, True), True) for contour in large)
    return [outline[:, 0] for outline in outlines if len(outline) >= 3]


canny = partial(_contours, lambda grey: cv2.Canny(cv2.GaussianBlur(grey, (5, 5), 0), 30, 90))
otsu = partial(
    _contours, lambda grey: cv2.threshold(grey, 0, 255, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
)
adaptive = partial(
    _contours,
    lambda grey: cv2.adaptiveThreshold(grey, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 51, 7),
)
BASELINES: tuple[Finder, ...] = (canny, otsu, adaptive)


def _on_altered(image: Pixels) -> Shapes:
    """The shapes of an upturned, enlarged, darkened and recompressed copy, in the original's coordinates."""
    scale, bottom = 1.2, image.shape[0] - 1
    larger = cv2.resize(image[::-1], None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    shapes = find_shapes(as_jpeg(np.asarray(cv2.convertScaleAbs(larger, alpha=0.9), np.uint8), 85))

    def back(points: Points) -> Points:
        return ((points + 0.5) / scale - 0.5) * (1, -1) + (0, bottom)

    for polygon in shapes.polygons:
        polygon.vertices = back(polygon.vertices)
    for ellipse in shapes.ellipses:
        x, y = back(np.array(ellipse.centre))
        ellipse.centre, ellipse.angle = (x, y), -ellipse.angle
        ellipse.axes = ellipse.axes[0] / scale, ellipse.axes[1] / scale
    return shapes


def _altered(name: str, images: dict[str, Pixels]) -> list[object]:
    figures = scored(name, {file: _on_altered(image) for file, image in images.items()})
    return [name, figures["recall"], figures["false_per_image"], figures["ellipse_recall"]]


def _accuracy(name: str, images: dict[str, Pixels]) -> list[object]:
    ours = scored(name, {file: find_shapes(image) for file, image in images.items()})
    theirs = [
        score(
            data_set(f"shapes/{name}"),
            [
                {"file": file, "polygons": [{"vertices": v} for v in find(image)]}
                for file, image in images.items()
            ],
        )
        for find in BASELINES
    ]
    goal = RECALL_GOALS[name]
    return [
        name,
        goal and at_least(ours["recall"], goal),
        goal and " / ".join(f"{baseline['recall']:.2f}" for baseline in theirs),
        at_most(ours["false_per_image"], 0.2),
        " / ".join(f"{baseline['false_per_image']:.1f}" for baseline in theirs),
        ours["unmatched_per_image"],
        ours["corner_px"],
        at_least(ours["ellipse_recall"], 0.97)
        if name in ("circles", "kandinsky")
        else ours["ellipse_recall"],
    ]


def _each(job: Callable[[Pixels], object], images: Sequence[Pixels]) -> None:
    for image in images:
        job(image)


def _speed(
    name: str, images: Sequence[Pixels], goals: tuple[float, float | None, float | None]
) -> list[object]:
    """`goals` are times Canny, times Otsu, and the percentage of pixels read."""
    jobs = (partial(_each, find, images) for find in (find_polygons, *BASELINES))
    ours, *theirs = (1000 * seconds / len(images) for seconds in cpu_seconds(*jobs, rounds=3))
    reads = 100 * sum(find_shapes(image).reads for image in images) / sum(image.size / 3 for image in images)
    return [
        name,
        ours,
        " / ".join(f"{ms:.2f}" for ms in theirs),
        at_least(theirs[0] / ours, goals[0]),
        at_least(theirs[1] / ours, goals[1]) if goals[1] else theirs[1] / ours,
        at_most(reads, goals[2]) if goals[2] else reads,
    ]


def _speeds(sets: dict[str, dict[str, Pixels]]) -> Iterator[list[object]]:
    for name in TIMED_SETS:
        yield _speed(name, list(sets[name].values()), (5, 2, 15))
    yield _speed(
        "1080p, three shapes on a plain ground", [plain_ground(seed) for seed in range(8)], (25, None, 2)
    )
    random = np.random.default_rng(0)
    yield _speed("720p, pure noise", [random.integers(0, 256, (720, 1280, 3), np.uint8)], (1, None, None))
    for side in (2, 4, 8, 16, 32):
        board = (np.indices((720, 1280, 3))[:2] // side).sum(0) % 2 * 255
        yield _speed(f"720p, checkerboard of {side} px", [board.astype(np.uint8)], (1, None, None))


def _drawn(name: str) -> list[object]:
    pictures = list(scenes(KINDS[name], 10))
    row: list[object] = [name]
    finders: tuple[Finder, ...] = (
        lambda image: [polygon.vertices for polygon in find_polygons(image)],
        canny,
    )
    for find in finders:
        results = [(find(image), truths) for image, truths in pictures]
        errors = np.array([corner_error(truth, found) for found, truths in results for truth in truths])
        hits = errors[np.isfinite(errors)]
        error = round(float(hits.mean()), 2) if len(hits) else None
        judged = name == "blur and noise" and find is not canny
        extra = (sum(len(found) for found, _ in results) - len(hits)) / len(pictures)
        row += [round(len(hits) / len(errors), 2), at_most(error or np.inf, 0.2) if judged else error, extra]
    return row


def _poses(style: str) -> list[object]:
    """Seeds from 100,000 on, which the tests do not use."""
    outcomes = []
    for seed in range(100_000 + STYLES.index(style), 104_000, len(STYLES)):
        one = pose(seed)
        shapes = find_shapes(one.image)
        outcomes.append(
            (one.shortest_side >= 20, one.is_read(shapes), bool(shapes.polygons or shapes.ellipses))
        )
    roomy, right, found = np.array(outcomes).T
    row: list[object] = [style]
    for chosen in (roomy, ~roomy):
        row += [chosen.sum(), (chosen & ~found).sum(), (chosen & found & ~right).sum()]
    return row


def _drawings() -> Iterator[list[object]]:
    """Seeds from 100,000 on, which the tests do not use."""
    kinds: dict[str, Callable[[int], Drawing]] = {
        **{f"enlarged, {how}": partial(enlarged, how=how) for how in ENLARGEMENTS},
        "house, uncompressed": partial(house, quality=None),
        **{f"house, JPEG of quality {quality}": partial(house, quality=quality) for quality in (90, 75, 50)},
    }
    seeds = range(100_000, 100_200)
    for name, draw in kinds.items():
        yield [name, len(seeds), sum(not one.is_read(find_shapes(one.image)) for one in map(draw, seeds))]


def _video(width: int, height: int) -> list[object]:
    """The whole clip is timed, its first frame's full search included."""
    clip = list(moving_shapes(width, height, 90))
    frames = [frame for frame, _ in clip]
    theory = builtin_theory()
    results: list[Shapes] = []

    def watch() -> None:
        results.clear()
        tracker = ShapeTracker(ShapeSettings(), Areas(), map(str, itertools.count()).__next__)
        for index, frame in enumerate(frames):
            results.append(tracker.update(frame, index / 30))
            theory.classify(results[-1])

    ours, theirs = cpu_seconds(watch, partial(_each, canny, frames), rounds=3)
    ids = [
        (number, polygon.id)
        for shapes, (_, truths) in zip(results, clip, strict=True)
        for (number, truth), polygon in itertools.product(enumerate(truths), shapes.polygons)
        if np.isfinite(corner_error(truth, [polygon.vertices]))
    ]
    return [
        f"{width}×{height}",
        1000 * ours / len(frames),
        1000 * theirs / len(frames),
        at_least(theirs / ours, 15),
        len(ids) / sum(len(truths) for _, truths in clip),
        len(set(ids)) - len(dict(ids)),
        100 * sum(shapes.reads for shapes in results) / (len(frames) * width * height),
    ]


def run() -> None:
    cv2.setNumThreads(1)
    sets = {name: load(name) for name in RECALL_GOALS}
    three = "Canny / Otsu / adaptive"
    table(
        [
            "Set",
            "Recall",
            three,
            "False an image",
            three,
            "Unmatched an image",
            "Corner px",
            "Ellipse recall",
        ],
        (_accuracy(name, images) for name, images in sets.items()),
    )
    table(
        ["Altered copies", "Recall", "False an image", "Ellipse recall"],
        itertools.starmap(_altered, sets.items()),
    )
    table(["Pictures", "ms", f"{three}, ms", "Times Canny", "Times Otsu", "Reads, %"], _speeds(sets))
    table(
        [
            "Drawn scenes",
            "Recall",
            "Corner px",
            "Extra an image",
            "Canny's recall",
            "Corner px",
            "Extra an image",
        ],
        map(_drawn, KINDS),
    )
    table(
        [
            "Poses",
            "Sides of 20 px or more",
            "Missed",
            "Misread",
            "A side of 10 to 20 px",
            "Missed",
            "Misread",
        ],
        map(_poses, STYLES),
    )
    table(["Drawings", "Pictures", "Missed or misread"], _drawings())
    table(
        ["Video", "ms, with the theory", "Canny, ms", "Times Canny", "Recall", "Changes of id", "Reads, %"],
        (_video(*size) for size in ((640, 480), (1280, 720))),
    )
