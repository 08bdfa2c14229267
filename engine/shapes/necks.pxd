from foveal.engine.shapes.records cimport Pieces, Trail

cdef bint pinch_off(Trail* trail, Pieces* pieces, Trail* loop) noexcept nogil
cdef void _move_out(Trail* trail, int first, int steps, Trail* loop) noexcept nogil
