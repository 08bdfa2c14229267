from foveal.engine.shapes.records cimport Pieces, Stairs, Trail

cdef Stairs find_stairs(Pieces* pieces) noexcept nogil
cdef void shrink(Trail* trail, int times, Trail* small) noexcept nogil
