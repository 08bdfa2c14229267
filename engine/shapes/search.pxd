from foveal.engine.shapes.frame cimport Frame
from foveal.engine.shapes.records cimport Colour, Forms, Trail
from foveal.engine.shapes.seeds cimport Survey

cdef class Search:
    cdef Frame frame
    cdef Survey survey
    cdef Trail* trail
    cdef Forms* forms
    cdef long long limit
    cdef bint cut_short

cdef void sweep(Search search) noexcept nogil
cdef void scan(Search search, int row, int left, int right) noexcept nogil
cdef bint _is_transition(Survey survey, Colour a, Colour b, int busy) noexcept nogil
cdef void _pursue(Search search, int x, int y, int way) noexcept nogil
cdef void _mark_explained(Survey survey, Trail* trail) noexcept nogil
