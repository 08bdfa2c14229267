from foveal.engine.shapes.frame cimport Frame
from foveal.engine.shapes.records cimport Colour, Form, Forms

cdef void tidy(Frame frame, Forms* forms) noexcept nogil
cdef void _compact(Forms* forms) noexcept nogil
cdef void _pair_up(Frame frame, Forms* forms, Form* form) noexcept nogil
cdef Colour _colour_within(Frame frame, Form* form, double depth) noexcept nogil
cdef void _look_within(Frame frame, Form* form) noexcept nogil
cdef bint _is_plain(Frame frame, Form* form, double depth, Colour colour) noexcept nogil
cdef void _pair(Frame frame, Forms* forms, Form* outer, Form* inner) noexcept nogil
cdef bint _is_smear(Form* outer, Form* inner) noexcept nogil
cdef bint _is_hemmed_in(Forms* forms, Form* form) noexcept nogil
cdef bint _is_fringe(Forms* forms, Form* form) noexcept nogil
cdef bint _is_union(Forms* forms, Form* form) noexcept nogil
