from foveal.engine.shapes.frame cimport Frame
from foveal.engine.shapes.records cimport Form, Forms, Segments, Seam, Contour

cdef int fit_shapes(Frame frame, Contour* contour, Contour* spare, Forms* forms) noexcept nogil
cdef int _fit_shrunk(Frame frame, Contour* contour, double height, Contour* spare, Forms* forms) noexcept nogil
cdef int _fit_parts(Frame frame, Contour* contour, Segments* segments, Contour* spare, Forms* forms) noexcept nogil
cdef bint _fit_halves(Frame frame, Contour* contour, Seam* seam, Contour* half, Forms* forms) noexcept nogil
cdef bint _is_loop(Contour* contour) noexcept nogil
cdef bint _simplify(Contour* contour, Segments* segments) noexcept nogil
cdef bint _is_promising(Contour* contour, Segments* segments) noexcept nogil
cdef int _fit_one(Frame frame, Contour* contour, Segments* segments, Forms* forms) noexcept nogil
cdef bint _drop_arc(Segments* segments, Form* ellipse) noexcept nogil
cdef void _best_polygon(Frame frame, Contour* contour, Segments* segments, Form* form) noexcept nogil
cdef bint _is_better(Form* rough, Form* exact) noexcept nogil
cdef bint _polygon(Frame frame, Contour* contour, Segments* segments, double slack, Form* form) noexcept nogil
cdef bint _is_plausible(Form* form) noexcept nogil
cdef int _doubtful_corners(Form* form) noexcept nogil
cdef bint _is_crisp(Contour* contour, Form* form) noexcept nogil
cdef int _confirm(Frame frame, Contour* contour, Form* form, Forms* forms) noexcept nogil
cdef int _settled_sides(Frame frame, Contour* contour, Form* form) noexcept nogil
cdef bint _touches_frame(Frame frame, Contour* contour) noexcept nogil
cdef bint _is_surrounded(Frame frame, Form* form) noexcept nogil
cdef bint _stands_out(Form* form) noexcept nogil
