from foveal.engine.shapes.frame cimport FrameView
from foveal.engine.shapes.records cimport Forms, Seed, Edgel, Contour
from foveal.engine.shapes.lattice cimport Lattice

cdef class Search:
    cdef FrameView frame
    cdef Lattice lattice
    cdef Contour* contour
    cdef Contour* spare  # two: for a part of the contour, and for a shrunken copy
    cdef Forms* forms
    cdef long long limit
    cdef bint cut_short

cdef void sweep(Search search) noexcept nogil
cdef void scan(Search search, int row, int left, int right) noexcept nogil
cdef void _pursue(Search search, Edgel edge, int y, int way) noexcept nogil
cdef void _cross_band(Search search, Seed* seed, double busy, int way) noexcept nogil
cdef void _mark_fitted(Lattice lattice, Contour* contour, int sides) noexcept nogil
