from foveal.engine.shapes.records cimport Segments, Staircase, Contour

cdef Staircase find_staircase(Segments* segments) noexcept nogil
cdef void shrink(Contour* contour, int times, Contour* small) noexcept nogil
