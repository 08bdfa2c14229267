from foveal.engine.shapes.records cimport Line, Piece, Pieces, Point, Trail

cdef Line fit_line(Trail* trail, int first, int last, int samples) noexcept nogil
cdef int margin(Trail* trail, Piece* piece) noexcept nogil
cdef void fit(Trail* trail, Piece* piece, int samples) noexcept nogil
cdef bint split(Trail* trail, double tolerance, Pieces* pieces) noexcept nogil
cdef int _farthest_from(Trail* trail, Point place) noexcept nogil
cdef bint _split_between(Trail* trail, int first, int last, double tolerance, Pieces* pieces) noexcept nogil
cdef void remove(Pieces* pieces, int index) noexcept nogil
cdef void span(Trail* trail, Piece* a, Piece* b, Piece* joined) noexcept nogil
cdef bint _is_bowed(Trail* trail, Piece* a, Piece* b, double angle) noexcept nogil
cdef double _strain(Trail* trail, Piece* a, Piece* b, double slack) noexcept nogil
cdef void join(Trail* trail, Pieces* pieces, double slack) noexcept nogil
cdef double _strain_after(Trail* trail, Pieces* pieces, int index, double slack) noexcept nogil
cdef bint settle(Trail* trail, Pieces* pieces) noexcept nogil
cdef bint _nearer(Point place, Piece* a, Piece* b) noexcept nogil
cdef double bend(Trail* trail, Piece* piece) noexcept nogil
