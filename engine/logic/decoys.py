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
MAX_SHAPES = 400  # in all the copies of one kind


def _fitted(form: Figure, size: float, place: Figure, original: Shape) -> Shape:
    """One shape's form at another's place, with the id and colour of the shape that it stands for."""
    shape, scale = replace(form.shape, id=original.id, colour=original.colour), size / max(form.size, 1)
    if isinstance(shape, Polygon):
        return replace(shape, vertices=(shape.vertices - (form.x, form.y)) * scale + (place.x, place.y))
    scaled: Shape = replace(
        shape, centre=(place.x, place.y), axes=(shape.axes[0] * scale, shape.axes[1] * scale)
    )
    return scaled


def _recoloured(figure: Figure, pool: Sequence[Figure], random: Random) -> Shape:
    alike = [other for other in pool if other.sides == figure.sides]
    shape: Shape = replace(figure.shape, colour=random.choice(alike).shape.colour)
    return shape


def _reformed(figure: Figure, pool: Sequence[Figure], random: Random) -> Shape:
    sides = random.choice(list(dict.fromkeys(other.sides for other in pool)))
    form = random.choice([other for other in pool if other.sides == sides])
    return _fitted(form, figure.size, figure, figure.shape)


def _moved(figure: Figure, pool: Sequence[Figure], random: Random) -> Shape:
    return _fitted(figure, figure.size, random.choice(pool), figure.shape)


def scrambled(positives: Sequence[list[Figure]], pool: Sequence[Figure]) -> list[list[tuple[int, Shapes]]]:
    """Copies with other colours, with other forms and in other places, each with its original's index."""
    random = Random(0)
    copies = min(COPIES, MAX_SHAPES * len(positives) // sum(map(len, positives)))
    kinds = []
    for change in (_recoloured, _reformed, _moved):
        kind = []
        for index in (copy % len(positives) for copy in range(copies)):
            shapes = [change(figure, pool, random) for figure in positives[index]]
            polygons = [shape for shape in shapes if isinstance(shape, Polygon)]
            kind.append(
                (index, Shapes(polygons, [shape for shape in shapes if not isinstance(shape, Polygon)]))
            )
        kinds.append(kind)
    return kinds
