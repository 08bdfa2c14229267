from foveal.engine.shapes.frame cimport Frame
from foveal.engine.shapes.records cimport Colour, Crack, Hop, Point, Trail, Walker
from foveal.engine.shapes.survey cimport Survey

cdef void leap(Survey survey, Walker* walker, Trail* trail) noexcept nogil
cdef Hop _plan(double run, double longest, Point along, double depth) noexcept nogil
cdef void _foresee(Frame frame, Point start, Hop* hop, int hand) noexcept nogil
cdef bint _hop(Frame frame, Walker* walker, Hop* hop, double width) noexcept nogil
cdef Crack _land(Frame frame, Colour tone, double radius, Point place, Point normal) noexcept nogil
