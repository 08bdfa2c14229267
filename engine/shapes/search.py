# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, no-any-return"
"""The search of one picture: sample a lattice, conjecture edges, extend them, and close them into shapes."""

import cython
import numpy as np
from cython.cimports.foveal.engine.shapes.explain import explain
from cython.cimports.foveal.engine.shapes.frame import Frame, read
from cython.cimports.foveal.engine.shapes.records import MAX_FORMS, Form, Forms, Point, Seed, Trail, nearest
from cython.cimports.foveal.engine.shapes.seeds import (
    Survey,
    conjecture,
    differs,
    is_lattice_row,
    note,
    sharpest,
)
from cython.cimports.foveal.engine.shapes.walk import trace
from cython.cimports.libc.math import M_PI, atan2, sqrt
from cython.cimports.libc.stdlib import free, malloc

from ..areas import is_masked, zones_at
from ..picture import Picture, Pixels
from ..settings import Areas, ShapeSettings
from .colours import colour_name
from .values import Ellipse, Polygon, Shape, Shapes


class Search:
    def __init__(self, picture: Picture, seen: Pixels | None = None) -> None:
        self.frame = Frame(picture, seen)
        self.survey = Survey(self.frame)
        self.trail = cython.cast(cython.pointer[Trail], malloc(cython.sizeof(Trail)))
        self.forms = cython.cast(cython.pointer[Forms], malloc(cython.sizeof(Forms)))
        if not self.trail or not self.forms:
            raise MemoryError
        self.forms.count = 0
        self.limit = 300_000 + self.frame.width * self.frame.height

    def __dealloc__(self) -> None:
        free(self.trail)
        free(self.forms)

    def run(self, settings: ShapeSettings, areas: Areas) -> Shapes:
        with cython.nogil:
            for row in range((self.frame.height + (1 << self.survey.shift) // 2 - 1) >> self.survey.shift):
                scan(self, row, 0, self.frame.width)
        shapes = Shapes([], [], self.frame.reads, self.cut_short)
        for index in range(self.forms.count):
            form = cython.address(self.forms.at[index])
            if sqrt(form.area) < settings.min_size or (
                areas.masks and is_masked(areas, form.centre.x, form.centre.y)
            ):
                continue
            shape = _shape(form)
            if areas.zones:
                shape.zones = zones_at(areas, form.centre.x, form.centre.y)
            shape.id = str(index + 1)
            (shapes.polygons if self.forms.at[index].count else shapes.ellipses).append(shape)
        return shapes


def scan(search: Search, row: int, left: int, right: int) -> None:
    """Looks for shapes whose outline crosses part of a lattice row."""

    spacing = 1 << search.survey.shift
    y = row * spacing + spacing // 2
    x = left + (3 * row & spacing - 1)  # rows are staggered, so that a thin upright line cannot hide
    if x >= right or search.cut_short:
        return
    last = read(search.frame, x, y)
    while x + spacing < right:
        colour = read(search.frame, x + spacing, y)
        if differs(search.survey, last, colour):
            _pursue(search, sharpest(search.frame, y, x, x + spacing, last, colour), y)
        x, last = x + spacing, colour


def _pursue(search: Search, x: int, y: int) -> None:
    seeds = cython.declare(Seed[2])
    if search.frame.reads > search.limit or search.forms.count == MAX_FORMS:
        search.cut_short = True
        return
    sides = conjecture(search.survey, x, y, cython.address(seeds[0]), cython.address(seeds[1]))
    for side in range(2):
        if not sides >> side & 1:
            continue
        if not trace(search.survey, cython.address(seeds[side]), search.trail):
            continue
        if explain(search.frame, search.trail, search.forms):
            _mark_explained(search.survey, search.trail)
            break


def _mark_explained(survey: Survey, trail: Trail) -> None:
    for index in range(trail.count):
        place = trail.points[index]
        y = nearest(place.y)
        if place.y == y and is_lattice_row(survey, y):
            for side in range(2):
                note(survey, nearest(place.x - 0.5), y, side, 0)


def _shape(form: Form) -> Shape:
    shape: Shape
    if form.count:
        packed = cython.cast(cython.p_char, form.corners)[: form.count * cython.sizeof(Point)]
        vertices = np.ndarray((form.count, 2), np.float64, bytearray(packed))
        shape = Polygon(vertices, _bits(form.inferred_corners), _bits(form.inferred_sides))
    else:
        oval = form.oval
        angle = (atan2(oval.along.y, oval.along.x) * 180 / M_PI + 180) % 180
        shape = Ellipse((oval.centre.x, oval.centre.y), (oval.major, oval.minor), angle)
    shape.colour = colour_name(form.colour.luma, form.colour.blue, form.colour.red)
    shape.support, shape.cut, shape.stroke = form.support, form.cut, form.stroke
    return shape


def _bits(mask: int) -> tuple[int, ...]:
    return tuple([index for index in range(32) if mask >> index & 1]) if mask else ()
