from foveal.engine.shapes.frame cimport FrameView
from foveal.engine.shapes.records cimport Colour, Form, Forms

cdef void tidy(FrameView frame, Forms* forms) noexcept nogil
cdef void _compact(Forms* forms) noexcept nogil
cdef void _pair_up(FrameView frame, Forms* forms, Form* form) noexcept nogil
cdef Colour _colour_within(FrameView frame, Form* form, double depth) noexcept nogil
cdef void _look_within(FrameView frame, Form* form) noexcept nogil
cdef bint _is_plain(FrameView frame, Form* form, double depth, Colour colour) noexcept nogil
cdef void _pair(FrameView frame, Forms* forms, Form* outer, Form* inner) noexcept nogil
cdef bint _is_smear(Form* outer, Form* inner) noexcept nogil
cdef bint _is_hemmed_in(Forms* forms, Form* form) noexcept nogil
cdef bint _is_fringe(Forms* forms, Form* form) noexcept nogil
cdef bint _is_union(Forms* forms, Form* form) noexcept nogil
