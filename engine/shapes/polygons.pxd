from foveal.engine.shapes.frame cimport Frame
from foveal.engine.shapes.records cimport Colour, Form, Line, Piece, Pieces, Point, Trail

cdef Point meeting(Line a, Line b) noexcept nogil
cdef void mark_frame(Frame frame, Trail* trail, Pieces* pieces) noexcept nogil
cdef bint is_on_frame(Frame frame, Point place) noexcept nogil
cdef void drop_weak(Trail* trail, Pieces* pieces, double shortest) noexcept nogil
cdef bint _is_weak(Trail* trail, Pieces* pieces, int index, double shortest) noexcept nogil
cdef void drop_hidden(Frame frame, Trail* trail, Pieces* pieces) noexcept nogil
cdef bint _alike(Colour ground, Colour colour, Colour tone) noexcept nogil
cdef bint _is_lost_tip(Pieces* pieces, int first, int run) noexcept nogil
cdef bint _is_dented(Pieces* pieces, int first, int corners) noexcept nogil
cdef bint _in_line(Piece* a, Piece* b) noexcept nogil
cdef Point _onto(Line line, Point place) noexcept nogil
cdef void _bridge(Trail* trail, Pieces* pieces) noexcept nogil
cdef void _add(Form* form, Point place, bint inferred) noexcept nogil
cdef bint _add_corners(Trail* trail, Piece* a, Piece* b, Form* form) noexcept nogil
cdef double _leapt(Trail* trail, int index) noexcept nogil
cdef bint _is_rounded(Trail* trail, Piece* a, Piece* b, Point place) noexcept nogil
cdef double _kink(Piece* a, Piece* b) noexcept nogil
cdef bint close_polygon(Trail* trail, Pieces* pieces, Form* form) noexcept nogil
