from foveal.engine.shapes.frame cimport FrameView
from foveal.engine.shapes.records cimport Colour, Pixel, change, require

cdef class Lattice:
    cdef FrameView frame
    cdef int shift
    cdef double noise, least
    cdef int columns
    cdef unsigned char* tried

cdef inline unsigned char* mark_at(Lattice lattice, int x, int y, int side) noexcept nogil:
    require(0 <= x <= lattice.frame.width and 0 <= y < lattice.frame.height)
    return lattice.tried + (y >> lattice.shift) * lattice.columns + (x & -2) + side

cdef inline bint is_lattice_row(Lattice lattice, int y) noexcept nogil:
    return (y & (1 << lattice.shift) - 1) * 2 == 1 << lattice.shift

# Whether two colours are far enough apart for an edge.
# Shade and texture change the luma more than the hue, and most where the picture is bright or busy.
cdef inline bint differs(Lattice lattice, Colour a, Colour b, double busy) noexcept nogil:
    cdef Colour step = change(a, b)
    cdef double luma = lattice.least + 3.1 + 0.05 * min(a.luma, b.luma) + 2.4 * busy
    cdef double hue = lattice.least + 0.039 * min(a.luma, b.luma) + 0.6 * busy
    cdef int hues = step.blue * step.blue + step.red * step.red
    return step.luma * step.luma * hue * hue + hues * luma * luma > luma * luma * hue * hue

cdef int rows(Lattice lattice) noexcept nogil
cdef Pixel row_start(Lattice lattice, int row) noexcept nogil
cdef double estimate_noise(FrameView frame) noexcept nogil
