# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return"
"""On video, searches only where the lattice has changed, and only part of the lattice in each frame."""

import cython
from cython.cimports.foveal.engine.shapes.frame import prefetch_pixel, read
from cython.cimports.foveal.engine.shapes.lattice import row_start, rows
from cython.cimports.foveal.engine.shapes.records import Colour, Form, apart, require, whole
from cython.cimports.foveal.engine.shapes.search import Search, scan
from cython.cimports.libc.stdlib import calloc, free

REFRESH = cython.declare(cython.int, 96)  # frames in which every row is searched once, changed or not


class Changes:
    """The colour that each point of the lattice had when it was last searched."""

    @cython.locals(search=Search)
    def __init__(self, search: Search) -> None:
        self.width, self.height = search.frame.width, search.frame.height
        self.columns = (self.width >> search.lattice.shift) + 1
        count = (rows(search.lattice) + 1) * self.columns
        self.colours = cython.cast(cython.pointer[Colour], calloc(count, cython.sizeof(Colour)))
        if not self.colours:
            raise MemoryError
        for row in range(rows(search.lattice)):
            _compare(self, search, row, False)

    def __dealloc__(self) -> None:
        free(self.colours)


def search_changes(changes: Changes, search: Search) -> None:
    """Compares every other row, and then the rows beside one that changed."""
    changes.frames = (changes.frames + 1) % REFRESH
    count, done = rows(search.lattice), -1
    for row in range(count):
        if row * 37 % REFRESH == changes.frames:
            scan(search, row, 0, changes.width)
        if (row + changes.frames) % 2 == 0 and _compare(changes, search, row, True):
            if row - 1 > done:
                _compare(changes, search, row - 1, True)
            if row + 1 < count:
                _compare(changes, search, row + 1, True)
            done = row + 1


def _compare(changes: Changes, search: Search, row: int, pursue: bool) -> bool:
    """Remembers the points of a row that changed, and searches about them if `pursue`. True if any did."""
    shift = search.lattice.shift
    start = row_start(search.lattice, row)
    least = whole(1.5 * search.lattice.least * search.lattice.least)
    remembered = changes.colours + row * changes.columns
    first = last = -9
    for column in range(changes.width - start.x + (1 << shift) - 1 >> shift):
        x = start.x + (column << shift)
        prefetch_pixel(search.frame, x, start.y + (2 << shift))
        colour = read(search.frame, x, start.y)
        require(column < changes.columns)
        if apart(colour, remembered[column]) < least and pursue:
            continue
        remembered[column] = colour
        if column > last + 2:
            if pursue and last >= 0:
                scan(search, row, first - 1 << shift, last + 2 << shift)
            first = column
        last = column
    if pursue and last >= 0:
        scan(search, row, first - 1 << shift, last + 2 << shift)
    return last >= 0


def search_about(search: Search, form: Form, margin: float) -> None:
    """Searches the rows that cross a form's surroundings."""
    shift = search.lattice.shift
    top, bottom = max(whole(form.low.y - margin), 0) >> shift, (whole(form.high.y + margin) >> shift) + 1
    for row in range(top, min(bottom, rows(search.lattice))):
        scan(search, row, whole(form.low.x - margin) - 8, whole(form.high.x + margin) + 8)
