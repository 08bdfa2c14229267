from foveal.engine.shapes.records cimport Point, one_if, whole
from foveal.engine.shapes.lattice cimport Lattice, mark_at

cdef int note_between(Lattice lattice, Point a, Point b, int side, double radius) noexcept nogil
cdef bint is_fitted(Lattice lattice, int left, int right, int y) noexcept nogil

# Records that a trace crossed a lattice row after pixel x. Gives 1 if a trace as strict had done so.
cdef inline int note(Lattice lattice, int x, int y, int side, double radius) noexcept nogil:
    if not 0 <= x < lattice.frame.width:
        return 0
    cdef unsigned char* mark = mark_at(lattice, x, y, side)
    cdef int before = mark[0]
    mark[0] = max(before, 256 - min(max(whole(radius), 1), 255))
    return one_if(before > 0) & one_if(0.7 * (256 - before) <= radius)

# A border is worth tracing again only with a much smaller colour radius.
cdef inline bint is_new(Lattice lattice, int x, int y, int side, double radius) noexcept nogil:
    cdef int mark = max(mark_at(lattice, max(x - 1, 0), y, side)[0], mark_at(lattice, x + 1, y, side)[0])
    return one_if(mark == 0) | one_if(radius < 0.54 * (256 - mark))
