from foveal.engine.shapes.records cimport Line, Segment, Segments, Point, Contour

cdef Line fit_line(Contour* contour, int first, int last, int samples) noexcept nogil
cdef int margin(Contour* contour, Segment* segment) noexcept nogil
cdef void fit(Contour* contour, Segment* segment, int samples) noexcept nogil
cdef bint split(Contour* contour, double tolerance, Segments* segments) noexcept nogil
cdef int _farthest_from(Contour* contour, Point place) noexcept nogil
cdef bint _split_between(Contour* contour, int first, int last, double tolerance, Segments* segments) noexcept nogil
cdef void remove(Segments* segments, int index) noexcept nogil
cdef void span(Contour* contour, Segment* a, Segment* b, Segment* joined) noexcept nogil
cdef bint _is_bowed(Contour* contour, Segment* a, Segment* b, double angle) noexcept nogil
cdef double _strain(Contour* contour, Segment* a, Segment* b, double slack) noexcept nogil
cdef void join(Contour* contour, Segments* segments, double slack) noexcept nogil
cdef double _strain_after(Contour* contour, Segments* segments, int index, double slack) noexcept nogil
cdef bint settle(Contour* contour, Segments* segments) noexcept nogil
cdef bint _nearer(Point place, Segment* a, Segment* b) noexcept nogil
cdef double bend(Contour* contour, Segment* segment) noexcept nogil
