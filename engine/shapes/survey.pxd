from foveal.engine.shapes.frame cimport Frame
from foveal.engine.shapes.records cimport Colour, Pixel, require

cdef class Survey:
    cdef Frame frame
    cdef int shift
    cdef double grain, least
    cdef int columns
    cdef unsigned char* tried

cdef inline unsigned char* mark_at(Survey survey, int x, int y, int side) noexcept nogil:
    require(0 <= x <= survey.frame.width and 0 <= y < survey.frame.height)
    return survey.tried + (y >> survey.shift) * survey.columns + (x & -2) + side

cdef inline bint is_lattice_row(Survey survey, int y) noexcept nogil:
    return (y & (1 << survey.shift) - 1) * 2 == 1 << survey.shift

cdef int rows(Survey survey) noexcept nogil
cdef Pixel row_start(Survey survey, int row) noexcept nogil
cdef bint differs(Survey survey, Colour a, Colour b, double busy) noexcept nogil
cdef double grain(Frame frame) noexcept nogil
