from foveal.engine.shapes.frame cimport Frame
from foveal.engine.shapes.records cimport Forms, Seed, Step, Trail
from foveal.engine.shapes.survey cimport Survey

cdef class Search:
    cdef Frame frame
    cdef Survey survey
    cdef Trail* trail
    cdef Trail* spare  # two: for a part of the trail, and for a shrunken copy
    cdef Forms* forms
    cdef long long limit
    cdef bint cut_short

cdef void sweep(Search search) noexcept nogil
cdef void scan(Search search, int row, int left, int right) noexcept nogil
cdef void _pursue(Search search, Step edge, int y, int way) noexcept nogil
cdef void _cross_band(Search search, Seed* seed, double busy, int way) noexcept nogil
cdef void _mark_explained(Survey survey, Trail* trail, int sides) noexcept nogil
