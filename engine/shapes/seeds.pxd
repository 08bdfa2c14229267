from foveal.engine.shapes.frame cimport Frame
from foveal.engine.shapes.records cimport Colour, Point, Seed

cdef class Survey:
    cdef Frame frame
    cdef int shift
    cdef int least
    cdef unsigned char[:, :, ::1] tried

cdef void note(Survey survey, int x, int y, int side, double radius) noexcept nogil
cdef bint is_lattice_row(Survey survey, int y) noexcept nogil
cdef bint is_new(Survey survey, int x, int y, int side, double radius) noexcept nogil
cdef bint differs(Survey survey, Colour a, Colour b) noexcept nogil
cdef int sharpest(Frame frame, int y, int left, int right, Colour a, Colour b) noexcept nogil
cdef void plateau(Frame frame, Seed* seed, int step, Colour other) noexcept nogil
cdef int conjecture(Survey survey, int x, int y, Seed* left, Seed* right) noexcept nogil
cdef Point _normal(Frame frame, int x, int y, Colour step, Colour rise, int reach) noexcept nogil
cdef int _validate(Frame frame, Point middle, Point normal, Seed* left, Seed* right) noexcept nogil
cdef bint _find_border(Frame frame, Seed* seed) noexcept nogil
