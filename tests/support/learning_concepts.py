"""Concepts that a user might teach, in scenes that are drawn at random and only then sorted into yes and no.

Nothing makes a negative a near miss, so this is teaching with whatever pictures come to hand.
"""

from dataclasses import replace
from random import Random

import numpy as np

from foveal.engine.logic import Theory, builtin_theory
from foveal.engine.logic.outlines import placed, regular
from foveal.engine.shapes.values import Ellipse, Polygon, Shape, Shapes

from .learning_scenes import HEIGHT, Point, cells, paint, scene

# The learner was developed on a dozen others, so that these say what to expect of a new concept.
CONCEPTS = {
    "a black pentagon": "pentagon(A), colour(A, black)",
    "a small white circle": "circle(A), colour(A, white), size(A, X), X < 45",
    "a green bar": "rectangle(A), colour(A, green), proportion(A, X), X > 2",
    "yellow inside black": "colour(A, black), contains(A, B), colour(B, yellow)",
    "a shape inside its like": "contains(A, B), same_shape(A, B)",
    "a circle on a red shape": "colour(A, red), supports(A, B), circle(B)",
    "a triangle left of a circle": "triangle(A), left_of(A, B), circle(B)",
    "exactly three blue": "aggregate_all(count, colour(_, blue), 3)",
    "two triangles of one colour": "triangle(A), same_colour(A, B), triangle(B)",
    "a green pentagon or hexagon": "colour(A, green), ( pentagon(A) ; hexagon(A) )",
    "a circle and nothing red": "circle(_), \\+ colour(_, red)",
    "a square that is not white": "square(A), \\+ colour(A, white)",
}
FORMS = ("circle", "circle", "bar", 3, 3, 4, 4, 5, 6)


def _form(form: str | int, centre: Point, radius: float, colour: str, degrees: float) -> Shape:
    if form == "circle":
        return Ellipse(centre, (0.85 * radius, 0.85 * radius), 0, colour=colour)
    outline = regular(form) if isinstance(form, int) else regular(4, 3)
    return Polygon(placed(outline, centre, radius, degrees), colour=colour)


def _span(shape: Shape) -> tuple[float, float]:
    """Its top and bottom."""
    if isinstance(shape, Ellipse):
        return shape.centre[1] - shape.axes[0], shape.centre[1] + shape.axes[0]
    return shape.vertices[:, 1].min(), shape.vertices[:, 1].max()


def _shifted(shape: Shape, down: float) -> Shape:
    if isinstance(shape, Ellipse):
        return replace(shape, centre=(shape.centre[0], shape.centre[1] + down))
    return replace(shape, vertices=shape.vertices + np.array([0, down]))


def _group(random: Random, centre: Point) -> list[Shape]:
    """One shape alone, one inside another, or one on another."""
    colour, turn, kind = paint(random), random.uniform(0, 360), random.random()
    first, second, other = random.choice(FORMS), random.choice(FORMS), paint(random, colour)
    if kind < 0.55 or (kind < 0.8 and first == "bar"):
        return [_form(first, centre, random.uniform(28, 90), colour, turn)]
    if kind < 0.8:
        radius = random.uniform(70, 95)
        share = random.uniform(0.3, 0.38) if first == 3 else random.uniform(0.35, 0.5)
        return [
            _form(first, centre, radius, colour, turn),
            _form(second, centre, share * radius, other, turn),
        ]
    base = _form(random.choice((4, 4, 6)), centre, random.uniform(40, 52), colour, 0)
    top = _form(second, centre, random.uniform(35, 48), other, 0)
    return [_shifted(base, centre[1] - _span(base)[0]), _shifted(top, centre[1] - _span(top)[1])]


def random_scene(random: Random) -> Shapes:
    """Two to five groups, which is about five shapes."""
    shapes = [shape for cell in cells(random)[: random.randint(2, 5)] for shape in _group(random, cell)]
    random.shuffle(shapes)
    return scene(shapes)


def busy_scene(random: Random, count: int) -> Shapes:
    """So many random scenes, one below another."""
    parts = [random_scene(random) for _ in range(count)]
    return scene(
        [
            _shifted(shape, n * HEIGHT)
            for n, part in enumerate(parts)
            for shape in (*part.polygons, *part.ellipses)
        ]
    )


def sorted_scenes(goals: str, count: int, random: Random) -> tuple[list[Shapes], list[Shapes]]:
    """So many random scenes in which the goals hold, and so many in which they do not."""
    truth = Theory.parse(f"{builtin_theory().text}truth :- {goals}.")
    yes: list[Shapes] = []
    no: list[Shapes] = []
    while min(len(yes), len(no)) < count:
        shapes = random_scene(random)
        side = yes if "truth" in truth.classify(shapes).concepts else no
        if len(side) < count:
            side.append(shapes)
    return yes, no
