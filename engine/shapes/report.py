# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return"
"""Turns forms into the values that users get."""

import cython
import numpy as np
from cython.cimports.foveal.engine.shapes.forms import breadth
from cython.cimports.foveal.engine.shapes.records import MAX_SIDES, Form, Point
from cython.cimports.foveal.engine.shapes.search import Search
from cython.cimports.libc.math import M_PI, atan2

from ..areas import is_masked, zones_at
from ..settings import Areas, ShapeSettings
from .colours import colour_name
from .values import Ellipse, Polygon, Shape, Shapes


def report(search: Search, settings: ShapeSettings, areas: Areas) -> Shapes:
    """The forms of a finished search that the user wants, numbered from 1."""
    shapes = Shapes([], [], search.frame.reads, search.cut_short)
    count = 0
    for index in range(search.forms.count):
        form = cython.address(search.forms.at[index])
        shape = shape_of(form, settings.min_size, areas)
        if shape is not None:
            count += 1
            shape.id = str(count)
            shapes.add(shape)
    return shapes


def shape_of(form: Form, min_size: float, areas: Areas) -> Shape | None:
    """None if the form is too small or is masked."""
    shape: Shape
    if breadth(form) < min_size or (areas.masks and is_masked(areas, form.centre.x, form.centre.y)):
        return None
    if form.count:
        packed = cython.cast(cython.p_char, form.corners)[: form.count * cython.sizeof(Point)]
        vertices = np.ndarray((form.count, 2), np.float64, bytearray(packed))
        shape = Polygon(vertices, _indices(form.inferred_corners), _indices(form.inferred_sides))
    else:
        oval = form.oval
        angle = (atan2(oval.along.y, oval.along.x) * 180 / M_PI + 180) % 180
        shape = Ellipse((oval.centre.x, oval.centre.y), (oval.major, oval.minor), angle)
    shape.colour = colour_name(form.colour.luma, form.colour.blue, form.colour.red)
    shape.support, shape.cut, shape.stroke = form.support, form.cut, form.stroke
    if areas.zones:
        shape.zones = zones_at(areas, form.centre.x, form.centre.y)
    return shape


def _indices(bits: int) -> tuple[int, ...]:
    return tuple([index for index in range(MAX_SIDES) if bits >> index & 1]) if bits else ()
