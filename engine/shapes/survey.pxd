from foveal.engine.shapes.frame cimport Frame
from foveal.engine.shapes.records cimport Colour, Pixel, change, require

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

# Whether two colours are far enough apart for an edge.
# Shade and texture change the luma more than the hue, and most where the picture is bright or busy.
cdef inline bint differs(Survey survey, Colour a, Colour b, double busy) noexcept nogil:
    cdef Colour step = change(a, b)
    cdef double luma = survey.least + 3.1 + 0.05 * min(a.luma, b.luma) + 2.4 * busy
    cdef double hue = survey.least + 0.039 * min(a.luma, b.luma) + 0.6 * busy
    cdef int hues = step.blue * step.blue + step.red * step.red
    return step.luma * step.luma * hue * hue + hues * luma * luma > luma * luma * hue * hue

cdef int rows(Survey survey) noexcept nogil
cdef Pixel row_start(Survey survey, int row) noexcept nogil
cdef double grain(Frame frame) noexcept nogil
