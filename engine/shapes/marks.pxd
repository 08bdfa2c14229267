from foveal.engine.shapes.records cimport Point
from foveal.engine.shapes.survey cimport Survey

cdef int note(Survey survey, int x, int y, int side, double radius) noexcept nogil
cdef int note_between(Survey survey, Point a, Point b, int side, double radius) noexcept nogil
cdef bint is_new(Survey survey, int x, int y, int side, double radius) noexcept nogil
cdef bint is_explained(Survey survey, int left, int right, int y) noexcept nogil
