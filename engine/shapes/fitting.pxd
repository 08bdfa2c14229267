from foveal.engine.shapes.frame cimport FrameView
from foveal.engine.shapes.records cimport Form, Forms, Segments, Seam, Contour

cdef int fit_shapes(FrameView frame, Contour* contour, Contour* spare, Forms* forms) noexcept nogil
cdef int _fit_shrunk(FrameView frame, Contour* contour, double height, Contour* spare, Forms* forms) noexcept nogil
cdef int _fit_parts(FrameView frame, Contour* contour, Segments* segments, Contour* spare, Forms* forms) noexcept nogil
cdef bint _fit_halves(FrameView frame, Contour* contour, Seam* seam, Contour* half, Forms* forms) noexcept nogil
cdef bint _is_loop(Contour* contour) noexcept nogil
cdef bint _simplify(Contour* contour, Segments* segments) noexcept nogil
cdef bint _is_promising(Contour* contour, Segments* segments) noexcept nogil
cdef int _fit_one(FrameView frame, Contour* contour, Segments* segments, Forms* forms) noexcept nogil
cdef bint _drop_arc(Segments* segments, Form* ellipse) noexcept nogil
cdef void _best_polygon(FrameView frame, Contour* contour, Segments* segments, Form* form) noexcept nogil
cdef bint _is_better(Form* rough, Form* exact) noexcept nogil
cdef bint _polygon(FrameView frame, Contour* contour, Segments* segments, double slack, Form* form) noexcept nogil
cdef bint _is_plausible(Form* form) noexcept nogil
cdef int _doubtful_corners(Form* form) noexcept nogil
cdef bint _is_crisp(Contour* contour, Form* form) noexcept nogil
cdef int _confirm(FrameView frame, Contour* contour, Form* form, Forms* forms) noexcept nogil
cdef int _settled_sides(FrameView frame, Contour* contour, Form* form) noexcept nogil
cdef bint _touches_frame(FrameView frame, Contour* contour) noexcept nogil
cdef bint _is_surrounded(FrameView frame, Form* form) noexcept nogil
cdef bint _stands_out(Form* form) noexcept nogil
