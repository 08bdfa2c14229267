"""Scrambled copies of the positive pictures, which show the learner what would be a coincidence.

A handful of busy pictures is told apart by many short rules, most of them accidents. The right rule also
explains what the positives have in common, and so it holds for few of their scrambled copies.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from random import Random

from ..shapes.values import Polygon, Shape, Shapes
from .geometry import Figure

COPIES = 60  # of each kind
MAX_SHAPES = 1000  # in all the copies of one kind


def _fitted(form: Figure, original: Figure, centre: tuple[float, float], zoom: float = 1) -> Shape:
    """One shape's form at some place, with the id, colour and size of the shape that it stands for."""
    shape: Shape = replace(form.shape, id=original.shape.id, colour=original.colour)
    scale = zoom * original.size / max(form.size, 1)
    if isinstance(shape, Polygon):
        return replace(shape, vertices=(shape.vertices - (form.x, form.y)) * scale + centre)
    return replace(shape, centre=centre, axes=(shape.axes[0] * scale, shape.axes[1] * scale))


class _Scrambler:
    """Changes one aspect of a picture's shapes to that of others from the examples."""

    def __init__(self, pictures: Sequence[list[Figure]]) -> None:
        self.pictures, self.random = [figures for figures in pictures if figures], Random(0)
        self.pick = self.random.choice
        self.by_sides: dict[object, list[Figure]] = {}
        for figure in chain(*pictures):
            self.by_sides.setdefault(figure.sides, []).append(figure)

    def colours(self, figures: list[Figure]) -> list[Shape]:
        return [replace(f.shape, colour=self.pick(self.by_sides[f.sides]).colour) for f in figures]

    def forms(self, figures: list[Figure]) -> list[Shape]:
        kinds = list(self.by_sides.values())
        return [_fitted(self.pick(self.pick(kinds)), f, (f.x, f.y)) for f in figures]

    def places(self, figures: list[Figure]) -> list[Shape]:
        """Another picture's layout, since shapes scattered one by one collide more than real ones do."""
        places: list[Figure] = []
        while len(places) < len(figures):
            layout = self.pick(self.pictures)
            places += self.random.sample(layout, len(layout))
        return [_fitted(f, f, (place.x, place.y)) for f, place in zip(figures, places, strict=False)]

    def sizes(self, figures: list[Figure]) -> list[Shape]:
        """The whole picture is zoomed, so that its shapes stand to each other as they did."""
        zoom = self.pick(self.pick(self.pictures)).size / max(self.pick(figures).size, 1)
        return [_fitted(f, f, (zoom * f.x, zoom * f.y), zoom) for f in figures]


def scrambled(
    positives: Sequence[list[Figure]], pictures: Sequence[list[Figure]]
) -> list[list[tuple[int, Shapes]]]:
    """Copies with other colours, forms, places and sizes, each with its original's index."""
    copies = min(COPIES, MAX_SHAPES * len(positives) // sum(map(len, positives)))
    originals, scrambler = [copy % len(positives) for copy in range(copies)], _Scrambler(pictures)
    kinds = [(change, originals) for change in (scrambler.colours, scrambler.forms, scrambler.places)]
    kinds.append((scrambler.sizes, originals[: copies // 3]))  # one number tells less, so fewer will do
    return [[(index, _gathered(change(positives[index]))) for index in chosen] for change, chosen in kinds]


def _gathered(shapes: list[Shape]) -> Shapes:
    gathered = Shapes()
    for shape in shapes:
        gathered.add(shape)
    return gathered
