from foveal.engine.shapes.frame cimport Frame
from foveal.engine.shapes.records cimport Colour, Crack, Point, Trail, Walker
from foveal.engine.shapes.survey cimport Survey

cdef void leap(Survey survey, Walker* walker, Trail* trail) noexcept nogil
cdef bint _hop(
    Frame frame, Walker* walker, Point along, double hop, double spacing, double width
) noexcept nogil
cdef Crack _land(Frame frame, Colour tone, double radius, Point place, Point normal) noexcept nogil
