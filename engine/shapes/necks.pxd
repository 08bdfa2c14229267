from foveal.engine.shapes.records cimport Segments, Contour

cdef bint pinch_off(Contour* contour, Segments* segments, Contour* loop) noexcept nogil
cdef void _move_out(Contour* contour, int first, int steps, Contour* loop) noexcept nogil
