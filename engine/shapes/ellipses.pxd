from foveal.engine.shapes.records cimport Form, Oval, Pieces, Point, Points, Trail

cdef Oval fit_oval(Points points, int count) noexcept nogil
cdef Oval _from_conic(Point origin, double a, double b, double c, Point linear) noexcept nogil
cdef Oval _fit_stretch(Trail* trail, int first, int points) noexcept nogil
cdef bint may_be_round(Pieces* pieces) noexcept nogil
cdef bint whole_ellipse(Trail* trail, Form* form) noexcept nogil
cdef void find_facets(Trail* trail, Form* form) noexcept nogil
cdef void _finish(Form* form, double error, double support) noexcept nogil
cdef bint partial_ellipse(Trail* trail, Pieces* pieces, Form* form) noexcept nogil
cdef bint _fit_longest_arc(Trail* trail, Pieces* pieces, Form* form) noexcept nogil
