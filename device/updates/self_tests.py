"""The examples in a bundle: the hub records its theory's answers, and a camera must give the same."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ...engine.errors import FovealError
from ...engine.logic import Theory
from ...engine.shapes.values import Ellipse, Polygon, Shape, Shapes
from .bundle import EllipseSample, PolygonSample, Sample, SelfTest


def self_test_of(shapes: Shapes, theory: Theory) -> SelfTest:
    """The shapes' geometry alone, with what the theory makes of it."""
    given: list[Shape] = [*shapes.polygons, *shapes.ellipses]
    figures = _figures(
        SelfTest(tuple(_sample(shape, ()) for shape in given))
    )  # rounded, as a camera gets them
    verdict = theory.classify(_scene(figures))
    samples = tuple(_sample(shape, verdict.by_shape[shape.id]) for shape in figures)
    return SelfTest(samples, tuple(verdict.concepts))


def shapes_of(example: SelfTest) -> Shapes:
    return _scene(_figures(example))


def run_self_tests(examples: Iterable[SelfTest], theory: Theory) -> None:
    """Raises at the first example for which the theory gives another answer."""
    for number, example in enumerate(examples, 1):
        verdict = theory.classify(shapes_of(example))
        differing = set(example.concepts) ^ set(verdict.concepts)
        for index, sample in enumerate(example.shapes):
            differing |= set(sample.concepts) ^ set(verdict.by_shape[str(index)])
        if differing:
            raise FovealError(f"The bundle's example {number} fails here, on {', '.join(sorted(differing))}.")


def _looks(shape: Shape | Sample) -> dict[str, Any]:
    return {
        "colour": shape.colour,
        "cut": bool(shape.cut),
        "stroke": bool(shape.stroke),
        "zones": shape.zones,
    }


def _sample(shape: Shape, concepts: Iterable[str]) -> PolygonSample | EllipseSample:
    shared = {**_looks(shape), "concepts": tuple(concepts)}
    if isinstance(shape, Polygon):
        return PolygonSample(tuple(map(tuple, shape.vertices.round(2).tolist())), **shared)
    x, y, longer, shorter, angle = (round(float(v), 2) for v in (*shape.centre, *shape.axes, shape.angle))
    return EllipseSample((x, y), (longer, shorter), angle, **shared)


def _figures(example: SelfTest) -> list[Shape]:
    return [
        Polygon(np.array(sample.vertices, float), id=str(index), **_looks(sample))
        if isinstance(sample, PolygonSample)
        else Ellipse(sample.centre, sample.axes, sample.angle, id=str(index), **_looks(sample))
        for index, sample in enumerate(example.shapes)
    ]


def _scene(figures: list[Shape]) -> Shapes:
    return Shapes(
        [shape for shape in figures if isinstance(shape, Polygon)],
        [shape for shape in figures if isinstance(shape, Ellipse)],
    )
