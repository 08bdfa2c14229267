"""Small scenes for the tests of theories."""

import numpy as np

from foveal.engine.logic import Example, Theory, builtin_theory
from foveal.engine.shapes.values import Ellipse, Polygon
from tests.support.learning_scenes import scene


def polygon(*points, **details):
    return Polygon(np.array(points, float), **details)


def box(x, y, width, height, **details):
    return polygon((x, y), (x + width, y), (x + width, y + height), (x, y + height), **details)


def roof(x, y, width, height, **details):
    return polygon((x + width / 2, y), (x + width, y + height), (x, y + height), **details)


def disc(x, y, radius, **details):
    return Ellipse((x, y), (radius, radius), 0, **details)


def extended(text):
    return Theory.parse(builtin_theory().text + text)


def holds(body, *shapes):
    """Whether some goals hold of a scene."""
    return "test" in extended(f"test :- {body}.").classify(scene(list(shapes))).concepts


def examples(scenes, prefix="picture"):
    return [Example(f"{prefix}{index}", shapes) for index, shapes in enumerate(scenes)]
