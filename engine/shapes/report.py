# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return"
"""Turns forms into the values that users get."""

from typing import Any

import cython
import numpy as np
from cython.cimports.cpython.bytearray import PyByteArray_FromStringAndSize
from cython.cimports.foveal.engine.shapes.colours import colour_name
from cython.cimports.foveal.engine.shapes.forms import diameter
from cython.cimports.foveal.engine.shapes.records import MAX_SIDES, Form, Point
from cython.cimports.foveal.engine.shapes.search import Search
from cython.cimports.libc.math import M_PI, atan2

from ..areas import is_masked, zones_at
from ..settings import Areas, ShapeSettings
from .values import Ellipse, Polygon, Shape, Shapes

COORDINATE = np.dtype(np.float64)


def report(search: Search, settings: ShapeSettings, areas: Areas) -> Shapes:
    """The forms of a finished search that the user wants, numbered from 1."""
    polygons: list[Any] = []
    ellipses: list[Any] = []
    min_size = settings.min_size
    for index in range(search.forms.count):
        form = cython.address(search.forms.at[index])
        shape = shape_of(form, min_size, areas)
        if shape is not None:
            (polygons if form.count else ellipses).append(shape)
            shape.id = f"{len(polygons) + len(ellipses)}"
    return Shapes(polygons, ellipses, search.frame.reads, search.cut_short)


def shape_of(form: Form, min_size: float, areas: Areas) -> Shape | None:
    """None if the form is too small or is masked. The caller sets the id.

    Every field is set here, since a dataclass's own `__init__` would take longer than all the rest.
    """
    shape: Shape
    if diameter(form) < min_size or (areas.masks and is_masked(areas, form.centre.x, form.centre.y)):
        return None
    if form.count:
        corners = PyByteArray_FromStringAndSize(
            cython.cast(cython.p_char, form.corners), form.count * cython.sizeof(Point)
        )
        shape = object.__new__(Polygon)
        shape.vertices = np.ndarray((form.count, 2), COORDINATE, corners)
        shape.inferred_corners = _indices(form.inferred_corners)
        shape.inferred_sides = _indices(form.inferred_sides)
    else:
        oval = form.oval
        shape = object.__new__(Ellipse)
        shape.centre, shape.axes = (oval.centre.x, oval.centre.y), (oval.major, oval.minor)
        shape.angle = (atan2(oval.along.y, oval.along.x) * 180 / M_PI + 180) % 180
    shape.colour, shape.support = colour_name(form.colour), form.support
    shape.cut, shape.stroke = form.cut, form.stroke
    shape.zones = zones_at(areas, form.centre.x, form.centre.y) if areas.zones else ()
    return shape


def _indices(bits: int) -> tuple[int, ...]:
    return tuple([index for index in range(MAX_SIDES) if bits >> index & 1]) if bits else ()
