from foveal.engine.shapes.frame cimport Frame
from foveal.engine.shapes.records cimport Colour, Crack, Point, Seed, Trail, Walker
from foveal.engine.shapes.seeds cimport Survey

cdef bint trace(Survey survey, Seed* seed, Trail* trail) noexcept nogil
cdef void _reverse(Trail* trail) noexcept nogil
cdef void _start(Frame frame, Seed* seed, int hand, Walker* walker) noexcept nogil
cdef bint _follow(Survey survey, Walker* walker, Trail* trail) noexcept nogil
cdef bint _may_go_on(Walker* walker) noexcept nogil
cdef bint _creep(Survey survey, Walker* walker, Trail* trail, int steps) noexcept nogil
cdef Point _border(Crack at, double radius) noexcept nogil
cdef bint _review(Walker* walker, Trail* trail, int steps) noexcept nogil
cdef void _earn(Walker* walker, int units) noexcept nogil
cdef void _leap(Survey survey, Walker* walker, Trail* trail, Point anchor) noexcept nogil
cdef bint _hop(
    Frame frame, Walker* walker, Trail* trail, Point along, double hop, double spacing
) noexcept nogil
cdef Crack _land(Frame frame, Colour tone, double radius, Point place, Point normal) noexcept nogil
