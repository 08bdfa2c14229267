from foveal.engine.shapes.frame cimport FrameView
from foveal.engine.shapes.records cimport Colour, Colours, Crossing, Form, Line, Numbers, Point, Tally

cdef Crossing probe(FrameView frame, Form* form, Point place, Point normal, int reach) noexcept nogil
cdef Crossing _locate(Colours colours, int count, int peak) noexcept nogil
cdef bint _is_edge(Form* form, Crossing crossing) noexcept nogil
cdef double _share_near(Colours colours, int count, Colour colour, double limit) noexcept nogil
cdef void _count(Tally* tally, Crossing crossing) noexcept nogil
cdef Colour typical(Colours colours, int count) noexcept nogil
cdef Line _refit_side(FrameView frame, Form* form, int index, double search, Tally* tally) noexcept nogil
cdef int reach_of(Form* form, double search) noexcept nogil
cdef int _consensus(Numbers places, Numbers offsets, int count, double allowed, bint anywhere) noexcept nogil
cdef void _refit_polygon(FrameView frame, Form* form, double search, Tally* tally) noexcept nogil
cdef void _refit_ellipse(FrameView frame, Form* form, double search, Tally* tally) noexcept nogil
cdef bint refit(FrameView frame, Form* form, double search) noexcept nogil
