"""A bundle's self-tests: the hub records its theory's answers, and a camera must give the same."""

from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from ...engine.errors import FovealError
from ...engine.logic import Theory
from ..observation import engine_shapes
from ..protocol.records import ShapeRecord, is_polygon
from .bundle import EllipseSample, PolygonSample, SelfTest


def self_test_of(shapes: Iterable[ShapeRecord], theory: Theory) -> SelfTest:
    """The shapes' geometry alone, with what the theory makes of it."""
    return _answered(SelfTest(tuple(map(_sample, shapes))), theory)


def run_self_tests(tests: Iterable[SelfTest], theory: Theory) -> None:
    """Raises at the first for which the theory gives another answer."""
    for number, test in enumerate(tests, 1):
        ours = _answered(test, theory)
        differing = set(test.concepts) ^ set(ours.concepts)
        for wanted, got in zip(test.shapes, ours.shapes, strict=True):
            differing |= set(wanted.concepts) ^ set(got.concepts)
        if differing:
            raise FovealError(f"The bundle's example {number} fails here, on {', '.join(sorted(differing))}.")


def _sample(shape: ShapeRecord) -> PolygonSample | EllipseSample:
    kind: type[PolygonSample | EllipseSample] = PolygonSample if is_polygon(shape) else EllipseSample
    return msgspec.convert({key: shape.get(key) for key in kind.__struct_fields__}, kind)


def _answered(test: SelfTest, theory: Theory) -> SelfTest:
    records: list[Any] = [asdict(s) | {"id": str(n), "support": 1.0} for n, s in enumerate(test.shapes)]
    verdict = theory.classify(engine_shapes(records))
    shapes = (replace(s, concepts=tuple(verdict.by_shape[str(n)])) for n, s in enumerate(test.shapes))
    return SelfTest(tuple(shapes), tuple(verdict.concepts))
