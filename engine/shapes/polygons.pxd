from foveal.engine.shapes.frame cimport FrameView
from foveal.engine.shapes.records cimport Colour, Form, Line, Segment, Segments, Point, Contour

cdef Point intersection(Line a, Line b) noexcept nogil
cdef void mark_frame(FrameView frame, Contour* contour, Segments* segments) noexcept nogil
cdef bint is_on_frame(FrameView frame, Point place) noexcept nogil
cdef void drop_weak(Contour* contour, Segments* segments, double shortest) noexcept nogil
cdef bint _is_weak(Contour* contour, Segments* segments, int index, double shortest) noexcept nogil
cdef void drop_occluding(FrameView frame, Contour* contour, Segments* segments) noexcept nogil
cdef bint _alike(Colour ground, Colour colour, Colour tone) noexcept nogil
cdef bint _is_lost_tip(Segments* segments, int first, int run) noexcept nogil
cdef bint _is_dented(Segments* segments, int first, int corners) noexcept nogil
cdef bint _in_line(Segment* a, Segment* b) noexcept nogil
cdef Point _onto(Line line, Point place) noexcept nogil
cdef void _bridge(Contour* contour, Segments* segments) noexcept nogil
cdef void _add(Form* form, Point place, bint inferred) noexcept nogil
cdef bint _add_corners(Contour* contour, Segment* a, Segment* b, Form* form) noexcept nogil
cdef double _leapt(Contour* contour, int index) noexcept nogil
cdef bint _is_rounded(Contour* contour, Segment* a, Segment* b, Point place) noexcept nogil
cdef double _kink(Segment* a, Segment* b) noexcept nogil
cdef bint close_polygon(Contour* contour, Segments* segments, Form* form) noexcept nogil
