from foveal.engine.shapes.records cimport Point, one_if, whole
from foveal.engine.shapes.survey cimport Survey, mark_at

cdef int note_between(Survey survey, Point a, Point b, int side, double radius) noexcept nogil
cdef bint is_explained(Survey survey, int left, int right, int y) noexcept nogil

# Records that a walk crossed a lattice row after pixel x. Gives 1 if a walk as strict had done so.
cdef inline int note(Survey survey, int x, int y, int side, double radius) noexcept nogil:
    if not 0 <= x < survey.frame.width:
        return 0
    cdef unsigned char* mark = mark_at(survey, x, y, side)
    cdef int before = mark[0]
    mark[0] = max(before, 256 - min(max(whole(radius), 1), 255))
    return one_if(before > 0) & one_if(0.7 * (256 - before) <= radius)

# A border is worth walking again only with a much stricter idea of the region's colour.
cdef inline bint is_new(Survey survey, int x, int y, int side, double radius) noexcept nogil:
    cdef int mark = max(mark_at(survey, max(x - 1, 0), y, side)[0], mark_at(survey, x + 1, y, side)[0])
    return one_if(mark == 0) | one_if(radius < 0.54 * (256 - mark))
