from foveal.engine.shapes.frame cimport Frame
from foveal.engine.shapes.records cimport Seed, Trail, Walker
from foveal.engine.shapes.survey cimport Survey

cdef bint trace(Survey survey, Seed* seed, Trail* trail) noexcept nogil
cdef bint _may_enclose(Walker* ahead, Walker* back) noexcept nogil
cdef void _lay_points(Trail* trail, int forwards, int backwards) noexcept nogil
cdef void _start(Seed* seed, int hand, Walker* walker) noexcept nogil
cdef bint _follow(Survey survey, Walker* walker, Trail* trail) noexcept nogil
cdef bint _has_passed_home(Walker* walker, int steps) noexcept nogil
cdef void _forgive(Frame frame, Walker* walker, Trail* trail) noexcept nogil
cdef bint _is_clean(Frame frame, Trail* trail, int depth) noexcept nogil
cdef void _creep(Frame frame, Walker* walker, Trail* trail, int steps) noexcept nogil
cdef bint _take_stock(Survey survey, Walker* walker, Trail* trail, int steps) noexcept nogil
cdef void _review(Walker* walker, int steps, double width) noexcept nogil
