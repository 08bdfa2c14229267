from foveal.engine.shapes.records cimport Form, Oval, Segments, Point, Points, Contour

cdef Oval fit_oval(Points points, int count) noexcept nogil
cdef Oval _from_conic(Point origin, double a, double b, double c, Point linear) noexcept nogil
cdef Oval _fit_stretch(Contour* contour, int first, int points) noexcept nogil
cdef bint may_be_round(Segments* segments) noexcept nogil
cdef bint whole_ellipse(Contour* contour, Form* form) noexcept nogil
cdef void find_facets(Contour* contour, Form* form) noexcept nogil
cdef void _finish(Form* form, double error, double support) noexcept nogil
cdef bint partial_ellipse(Contour* contour, Segments* segments, Form* form) noexcept nogil
cdef bint _fit_longest_arc(Contour* contour, Segments* segments, Form* form) noexcept nogil
