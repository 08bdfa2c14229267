# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return, misc, valid-type"
"""The search of one picture: sample a lattice, conjecture edges, extend them, and close them into shapes."""

import cython
from cython.cimports.foveal.engine.shapes.deduplicate import put
from cython.cimports.foveal.engine.shapes.fitting import fit_shapes
from cython.cimports.foveal.engine.shapes.forms import enlarge
from cython.cimports.foveal.engine.shapes.frame import (
    FrameView,
    prefetch_pixel,
    prefetch_rows,
    read,
    skip_plain,
)
from cython.cimports.foveal.engine.shapes.lattice import Lattice, differs, is_lattice_row, row_start, rows
from cython.cimports.foveal.engine.shapes.nesting import tidy
from cython.cimports.foveal.engine.shapes.records import (
    BOTH_SIDES,
    MAX_FORMS,
    Contour,
    Edgel,
    Forms,
    Seed,
    apart,
    nearest,
    one_if,
    whole,
)
from cython.cimports.foveal.engine.shapes.seeds import conjecture, is_open, sharpest
from cython.cimports.foveal.engine.shapes.tracing import trace
from cython.cimports.foveal.engine.shapes.visited import is_fitted, note_between
from cython.cimports.libc.stdlib import free, malloc

from ..picture import Picture, Pixels

# The work limit, in reads: about what Canny's time would buy, and twice what a busy street takes.
WORK = 120_000
WORK_A_PIXEL = 0.35
WORK_A_CONTOUR = cython.declare(cython.int, 150)  # the cost of fitting one, plus a read for each point


class Search:
    """One picture, and the forms found in it so far."""

    def __init__(self, picture: Picture, seen: Pixels | None = None, noise: float | None = None) -> None:
        self.frame = FrameView(picture, seen)
        self.lattice = Lattice(self.frame, noise)
        # The allocator keeps one block for the next search, but would give three back to the system.
        room = malloc(3 * cython.sizeof(Contour) + cython.sizeof(Forms))
        if not room:
            raise MemoryError
        self.contour = cython.cast(cython.pointer[Contour], room)
        self.spare = cython.address(self.contour[1])
        self.forms = cython.cast(cython.pointer[Forms], cython.address(self.contour[3]))
        self.forms.count = 0
        self.limit = int(WORK + WORK_A_PIXEL * self.frame.width * self.frame.height)

    def __dealloc__(self) -> None:
        free(self.contour)

    def is_noisy(self) -> bool:
        return self.lattice.noise > 22

    def coarsely(self, scale: int) -> None:
        """Searches a coarse view first, in which noise or fine texture averages out."""
        fine, limit = self.lattice, self.limit
        self.limit *= scale  # reads in blocks are cheap
        self.frame.coarsen(scale)
        self.lattice = Lattice(self.frame)
        with cython.nogil:
            sweep(self)
        for index in range(self.forms.count):
            enlarge(cython.address(self.forms.at[index]), scale)
            put(self.forms, index, cython.address(self.forms.at[index]))
        self.frame.coarsen(1)
        self.lattice, self.limit = fine, self.frame.reads + limit

    def everywhere(self) -> None:
        """Searches the whole picture."""
        if self.is_noisy():
            self.coarsely(2 if self.lattice.noise < 45 else 4)
        with cython.nogil:
            sweep(self)


def sweep(search: Search) -> None:
    for row in range(rows(search.lattice)):
        scan(search, row, 0, search.frame.width)
    tidy(search.frame, search.forms)


def scan(search: Search, row: int, left: int, right: int) -> None:
    """Looks for shapes whose outline crosses part of a lattice row.

    Edges are gathered before they are pursued, so that the pixels about them can be fetched meanwhile.
    """
    edges = cython.declare(Edgel[64])
    spacing = 1 << search.lattice.shift
    start = row_start(search.lattice, row)
    x, y = (max(left, 0) & -spacing) + start.x, start.y
    right = min(right, search.frame.width)
    least = whole(search.lattice.least * search.lattice.least)
    rates = cython.declare(cython.double[2], [0.65, 0.125])  # `busy` falls quickly, and rises slowly
    busy = 0.0
    while x + spacing < right and not search.cut_short:
        count, last = 0, read(search.frame, x, y)
        while x + spacing < right and count < 64:
            colour = read(search.frame, x + spacing, y)
            prefetch_pixel(search.frame, x, y + spacing)
            x += spacing
            step = min(max(colour.luma - last.luma, last.luma - colour.luma), 48)
            before = busy
            busy += rates[one_if(step > 2)] * (step - busy)
            if apart(last, colour) <= least:
                plain = skip_plain(search.frame, x, y, search.lattice.shift, right, least) if busy < 6 else x
                if plain > x:
                    x, colour, busy = plain, read(search.frame, plain, y), 0.5 * busy
            elif differs(search.lattice, last, colour, before) and not is_fitted(
                search.lattice, x - spacing, x, y
            ):
                edges[count] = sharpest(search.frame, y, x - spacing, x, last, colour)
                edges[count].busy = before
                if is_open(search.lattice, edges[count], y):
                    prefetch_rows(search.frame, edges[count].x, y, 3)
                    count += 1
            last = colour
        for index in range(count):
            _pursue(search, edges[index], y, 0)


def _pursue(search: Search, edge: Edgel, y: int, way: int) -> None:
    """Traces each promising side of an edge. `way` counts the bands crossed to reach it, rightwards."""
    seeds = cython.declare(Seed[2])
    if search.frame.reads > search.limit or search.forms.count == MAX_FORMS:
        search.cut_short = True
        return
    sides = conjecture(search.lattice, edge, y, cython.address(seeds[0]), cython.address(seeds[1]))
    for side in range(1, -1, -1):
        if not (sides >> side & 1 and trace(search.lattice, cython.address(seeds[side]), search.contour)):
            continue
        search.limit -= WORK_A_CONTOUR + search.contour.count
        settled = fit_shapes(search.frame, search.contour, search.spare, search.forms)
        if settled:
            _mark_fitted(search.lattice, search.contour, settled)
        if settled == 2:
            break
    for side in range(2 if seeds[0].contrast > 85 and -3 < way < 3 else 0):
        if seeds[side].narrow and way * (2 * side - 1) >= 0:
            _cross_band(search, cython.address(seeds[side]), edge.busy, way)


def _cross_band(search: Search, seed: Seed, busy: float, way: int) -> None:
    """Pursues the far edge of a band so narrow that the lattice may have stepped over it."""
    if not 3 <= seed.x < search.frame.width - 4:
        return
    x, y = seed.x - 1 - seed.outward, seed.y
    edge = sharpest(search.frame, y, x, x + 2, read(search.frame, x, y), read(search.frame, x + 2, y))
    edge.busy = busy
    _pursue(search, edge, y, way - seed.outward)


def _mark_fitted(lattice: Lattice, contour: Contour, sides: int) -> None:
    """Keeps the search off the inner side of a contour, or off both."""
    for index in range(contour.count):
        a, b = contour.points[index], contour.points[index + 1]
        if one_if(a.y != b.y) & (one_if(abs(a.y - b.y) > 1) | is_lattice_row(lattice, nearest(a.y))):
            note_between(lattice, a, b, BOTH_SIDES if sides == 2 else one_if(b.y < a.y), 0)
