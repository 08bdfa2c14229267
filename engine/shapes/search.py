# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, no-any-return"
"""The search of one picture: sample a lattice, conjecture edges, extend them, and close them into shapes."""

import cython
from cython.cimports.foveal.engine.shapes.explain import explain
from cython.cimports.foveal.engine.shapes.forms import enlarge
from cython.cimports.foveal.engine.shapes.frame import Frame, expect, read
from cython.cimports.foveal.engine.shapes.gather import tidy
from cython.cimports.foveal.engine.shapes.records import (
    MAX_FORMS,
    Colour,
    Forms,
    Seed,
    Trail,
    apart,
    trail_at,
    whole,
)
from cython.cimports.foveal.engine.shapes.seeds import (
    Survey,
    conjecture,
    differs,
    note_between,
    row_start,
    rows,
    sharpest,
)
from cython.cimports.foveal.engine.shapes.walk import trace
from cython.cimports.libc.stdlib import free, malloc

from ..picture import Picture, Pixels


class Search:
    """One picture, and the forms found in it so far."""

    def __init__(self, picture: Picture, seen: Pixels | None = None) -> None:
        self.frame = Frame(picture, seen)
        self.survey = Survey(self.frame)
        self.trail = cython.cast(cython.pointer[Trail], malloc(2 * cython.sizeof(Trail)))
        self.forms = cython.cast(cython.pointer[Forms], malloc(cython.sizeof(Forms)))
        if not self.trail or not self.forms:
            raise MemoryError
        self.forms.count = 0
        self.limit = 300_000 + self.frame.width * self.frame.height

    def __dealloc__(self) -> None:
        free(self.trail)
        free(self.forms)

    def is_grainy(self) -> bool:
        return self.survey.grain > 22

    def squint(self, scale: int) -> None:
        """Searches a coarse view first, in which noise or fine texture averages out."""
        fine = self.survey
        width, height = self.frame.width, self.frame.height
        self.frame.width, self.frame.height = width // scale, height // scale
        self.frame.scale, self.frame.direct = scale, False
        self.survey = Survey(self.frame)
        with cython.nogil:
            sweep(self)
        for index in range(self.forms.count):
            enlarge(cython.address(self.forms.at[index]), scale)
        self.frame.width, self.frame.height = width, height
        self.frame.scale, self.frame.direct = 1, not self.frame.watched
        self.survey = fine

    def everywhere(self) -> None:
        """Searches the whole picture."""
        if self.is_grainy():
            self.squint(2 if self.survey.grain < 45 else 4)
        with cython.nogil:
            sweep(self)


def sweep(search: Search) -> None:
    for row in range(rows(search.survey)):
        scan(search, row, 0, search.frame.width)
    tidy(search.frame, search.forms)


def scan(search: Search, row: int, left: int, right: int) -> None:
    """Looks for shapes whose outline crosses part of a lattice row."""
    busies = cython.declare(cython.int[64])
    edges = cython.declare(cython.int[64])
    spacing = 1 << search.survey.shift
    start = row_start(search.survey, row)
    x, y = (max(left, 0) & -spacing) + start.x, start.y
    right = min(right, search.frame.width)
    if x >= right or search.cut_short:
        return
    last = read(search.frame, x, y)
    busy = cython.declare(cython.int, 0)
    least = whole(search.survey.least * search.survey.least)
    while x + spacing < right:
        count = 0
        while x + spacing < right and count < 64:
            colour = read(search.frame, x + spacing, y)
            busy += (min(abs(colour.luma - last.luma), 48) * 16 - busy) >> 3
            if apart(last, colour) > least and _is_transition(search.survey, last, colour, busy):
                busies[count] = busy
                edges[count] = sharpest(search.frame, y, x, x + spacing, last, colour)
                expect(search.frame, edges[count], y)
                count += 1
            x, last = x + spacing, colour
        for index in range(count):
            search.survey.busy = busies[index] / 16.0
            _pursue(search, edges[index], y, 0)


def _is_transition(survey: Survey, a: Colour, b: Colour, busy: int) -> bool:
    survey.busy = busy / 16.0
    return differs(survey, a, b, 1)


def _pursue(search: Search, x: int, y: int, way: int) -> None:
    seeds = cython.declare(Seed[2])
    if search.frame.reads > search.limit or search.forms.count == MAX_FORMS:
        search.cut_short = True
        return
    seeds[0].contrast = 0
    sides = conjecture(search.survey, x, y, cython.address(seeds[0]), cython.address(seeds[1]))
    for side in range(2):
        if not sides >> side & 1:
            continue
        if not trace(search.survey, cython.address(seeds[side]), search.trail):
            continue
        if explain(search.frame, search.trail, search.trail + 1, search.forms):
            _mark_explained(search.survey, search.trail)
            break
    if seeds[0].contrast > 110 and -2 < way < 2:
        for side in range(2):
            step = 2 * side - 1
            if seeds[side].narrow and way * step >= 0 and 3 <= seeds[side].x < search.frame.width - 4:
                start = seeds[side].x + 2 * (side - 1)
                edge = sharpest(
                    search.frame,
                    y,
                    start,
                    start + 2,
                    read(search.frame, start, y),
                    read(search.frame, start + 2, y),
                )
                _pursue(search, edge, y, way + step)


def _mark_explained(survey: Survey, trail: Trail) -> None:
    for index in range(trail.count):
        for side in range(2):
            note_between(survey, trail.points[index], trail_at(trail, index + 1), side, 0)
