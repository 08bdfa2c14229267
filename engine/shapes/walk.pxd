from foveal.engine.shapes.frame cimport Frame
from foveal.engine.shapes.records cimport Point, Seed, Trail, Walker
from foveal.engine.shapes.seeds cimport Survey

cdef bint trace(Survey survey, Seed* seed, Trail* trail) noexcept nogil
cdef void _reverse(Trail* trail) noexcept nogil
cdef void _start(Frame frame, Seed* seed, int hand, Walker* walker) noexcept nogil
cdef int _look(Frame frame, Walker* walker, int x, int y) noexcept nogil
cdef bint _follow(Survey survey, Walker* walker, Trail* trail) noexcept nogil
cdef void _drop_before(Trail* trail, int first) noexcept nogil
cdef void _step(Frame frame, Walker* walker) noexcept nogil
cdef Point _border(Walker* walker) noexcept nogil
cdef bint _review(Walker* walker, Trail* trail, int steps) noexcept nogil
cdef void _adapt(Frame frame, Walker* walker, Point place, double width) noexcept nogil
