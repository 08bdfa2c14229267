from foveal.engine.shapes.frame cimport FrameView
from foveal.engine.shapes.records cimport Colour, Colours, Form, Point
from foveal.engine.shapes.lattice cimport Lattice

cdef Colour witness(FrameView frame, Form* form, int number) noexcept nogil
cdef bint is_unmoved(FrameView frame, Form* form, Colours witnesses) noexcept nogil
cdef double relocate(FrameView frame, Form* form, Point travel, Form* refitted) noexcept nogil
cdef void mark_form(Lattice lattice, Form* form) noexcept nogil
cdef double match_cost(Form* form, Point travel, Form* found) noexcept nogil
