"""Scrambled copies of the positive pictures, which show the learner what would be a coincidence.

A handful of busy pictures is told apart by many short rules, most of them accidents. The right rule also
explains what the positives have in common, and so it holds for few of their scrambled copies.
"""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from ..shapes.values import Polygon, Shape, Shapes
from .geometry import Figure

COPIES = 60  # of each kind
MAX_SHAPES = 1000  # in all the copies of one kind


def _fitted(form: Figure, place: Figure, original: Figure) -> Shape:
    """One shape's form at another's place, with the id, colour and size of the shape that it stands for."""
    shape = replace(form.shape, id=original.shape.id, colour=original.colour)
    scale = original.size / max(form.size, 1)
    if isinstance(shape, Polygon):
        return replace(shape, vertices=(shape.vertices - (form.x, form.y)) * scale + (place.x, place.y))
    scaled: Shape = replace(
        shape, centre=(place.x, place.y), axes=(shape.axes[0] * scale, shape.axes[1] * scale)
    )
    return scaled


class _Scrambler:
    """Changes one aspect of a shape to that of another from the examples."""

    def __init__(self, pool: Sequence[Figure]) -> None:
        self.pool, self.pick = pool, Random(0).choice
        self.by_sides: dict[object, list[Figure]] = {}
        for figure in pool:
            self.by_sides.setdefault(figure.sides, []).append(figure)

    def colour(self, figure: Figure) -> Shape:
        shape: Shape = replace(figure.shape, colour=self.pick(self.by_sides[figure.sides]).colour)
        return shape

    def form(self, figure: Figure) -> Shape:
        return _fitted(self.pick(self.pick(list(self.by_sides.values()))), figure, figure)

    def place(self, figure: Figure) -> Shape:
        return _fitted(figure, self.pick(self.pool), figure)


def scrambled(positives: Sequence[list[Figure]], pool: Sequence[Figure]) -> list[list[tuple[int, Shapes]]]:
    """Copies with other colours, with other forms and in other places, each with its original's index."""
    copies = min(COPIES, MAX_SHAPES * len(positives) // sum(map(len, positives)))
    originals, scrambler = [copy % len(positives) for copy in range(copies)], _Scrambler(pool)
    return [
        [(index, _gathered([change(figure) for figure in positives[index]])) for index in originals]
        for change in (scrambler.colour, scrambler.form, scrambler.place)
    ]


def _gathered(shapes: list[Shape]) -> Shapes:
    polygons = [shape for shape in shapes if isinstance(shape, Polygon)]
    return Shapes(polygons, [shape for shape in shapes if not isinstance(shape, Polygon)])
