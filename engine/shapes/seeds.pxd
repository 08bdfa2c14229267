from foveal.engine.shapes.frame cimport Frame
from foveal.engine.shapes.records cimport Colour, Pixel, Point, Seed

cdef class Survey:
    cdef Frame frame
    cdef int shift
    cdef double grain, least, busy
    cdef unsigned char[:, :, ::1] tried

cdef int rows(Survey survey) noexcept nogil
cdef Pixel row_start(Survey survey, int row) noexcept nogil
cdef int note(Survey survey, int x, int y, int side, double radius) noexcept nogil
cdef int note_between(Survey survey, Point a, Point b, int side, double radius) noexcept nogil
cdef bint is_new(Survey survey, int x, int y, int side, double radius) noexcept nogil
cdef bint differs(Survey survey, Colour a, Colour b, double strictness) noexcept nogil
cdef double grain(Frame frame) noexcept nogil
cdef int sharpest(Frame frame, int y, int left, int right, Colour a, Colour b) noexcept nogil
cdef void plateau(Frame frame, Seed* seed, int step, Colour other) noexcept nogil
cdef int conjecture(Survey survey, int x, int y, Seed* left, Seed* right) noexcept nogil
cdef Point _normal(Frame frame, int x, int y, Colour step, Colour rise, int reach) noexcept nogil
cdef int _validate(
    Frame frame, Point middle, Point normal, Seed* left, Seed* right, bint lenient
) noexcept nogil
cdef Colour _sample(Frame frame, Seed* seed, Point place, Point normal, double depth) noexcept nogil
cdef bint _find_border(Survey survey, Seed* seed) noexcept nogil
