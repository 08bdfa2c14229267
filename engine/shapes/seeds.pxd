from foveal.engine.shapes.frame cimport FrameView
from foveal.engine.shapes.records cimport Colour, Line, Point, Seed, Edgel
from foveal.engine.shapes.lattice cimport Lattice

cdef Edgel sharpest(FrameView frame, int y, int left, int right, Colour a, Colour b) noexcept nogil
cdef bint is_open(Lattice lattice, Edgel edge, int y) noexcept nogil
cdef int conjecture(Lattice lattice, Edgel edge, int y, Seed* left, Seed* right) noexcept nogil
cdef void _climb(FrameView frame, Seed* seed, Colour other) noexcept nogil
cdef int _pass_blocks(FrameView frame, Seed* seed, Colour other) noexcept nogil
cdef bint _is_fine(Seed* left, Seed* right) noexcept nogil
cdef int _validate(FrameView frame, Edgel edge, Seed* left, Seed* right) noexcept nogil
cdef Point _normal(FrameView frame, Edgel edge, Seed* left, Seed* right) noexcept nogil
cdef int _holding(FrameView frame, Line line, int way, Seed* left, Seed* right) noexcept nogil
cdef Colour _beside(FrameView frame, Line line, Seed* seed) noexcept nogil
cdef Colour _within(FrameView frame, Line line, Seed* seed, double depth) noexcept nogil
cdef bint _goes_on(FrameView frame, Line line, Seed* left, Seed* right) noexcept nogil
cdef int _roomy_sides(FrameView frame, Line line, Seed* left, Seed* right) noexcept nogil
cdef bint _is_roomy(FrameView frame, Line line, Seed* seed) noexcept nogil
cdef bint _is_plateau(FrameView frame, Line line, Seed* seed) noexcept nogil
cdef bint _is_tinged(FrameView frame, Seed* seed) noexcept nogil
cdef bint _find_border(Lattice lattice, Seed* seed) noexcept nogil
