from foveal.engine.shapes.frame cimport Frame
from foveal.engine.shapes.records cimport Colour, Colours, Form, Point
from foveal.engine.shapes.survey cimport Survey

cdef Colour witness(Frame frame, Form* form, int number) noexcept nogil
cdef bint is_unmoved(Frame frame, Form* form, Colours witnesses) noexcept nogil
cdef double relocate(Frame frame, Form* form, Point travel, Form* moved_form) noexcept nogil
cdef void mark_form(Survey survey, Form* form) noexcept nogil
cdef double unlikeness(Form* form, Point travel, Form* found) noexcept nogil
