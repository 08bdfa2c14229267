from foveal.engine.shapes.frame cimport Frame
from foveal.engine.shapes.records cimport Colour, Form, Forms, Point

cdef double overlap(Form* a, Form* b) noexcept nogil
cdef double _box_area(Form* form) noexcept nogil
cdef double _merit(Form* form) noexcept nogil
cdef double _inset(Form* outer, Form* inner) noexcept nogil
cdef void add(Forms* forms, Form* form) noexcept nogil
cdef bint _is_same(Form* a, Form* b) noexcept nogil
cdef void tidy(Frame frame, Forms* forms) noexcept nogil
cdef Colour _colour_within(Frame frame, Form* form, double depth) noexcept nogil
cdef void _look_within(Frame frame, Form* form) noexcept nogil
cdef bint _is_plain(Frame frame, Form* form, double depth, Colour colour) noexcept nogil
cdef void _pair(Frame frame, Forms* forms, Form* outer, Form* inner) noexcept nogil
cdef bint _is_hemmed_in(Forms* forms, Form* form) noexcept nogil
cdef bint _is_union(Forms* forms, Form* form) noexcept nogil
cdef void uncover(Forms* forms, Form* form) noexcept nogil
cdef bint _is_covered(Forms* forms, Form* form, Point start, Point end, Point tip) noexcept nogil
cdef void _restore(Form* form, int side, Point tip) noexcept nogil
cdef int _without(int bits, int index) noexcept nogil
