from foveal.engine.shapes.frame cimport Frame
from foveal.engine.shapes.records cimport Form, Forms, Pieces, Seam, Trail

cdef int explain(Frame frame, Trail* trail, Trail* spare, Forms* forms) noexcept nogil
cdef int _explain_shrunk(Frame frame, Trail* trail, double height, Trail* spare, Forms* forms) noexcept nogil
cdef int _explain_parts(Frame frame, Trail* trail, Pieces* pieces, Trail* spare, Forms* forms) noexcept nogil
cdef bint _explain_halves(Frame frame, Trail* trail, Seam* seam, Trail* half, Forms* forms) noexcept nogil
cdef bint _is_loop(Trail* trail) noexcept nogil
cdef bint _cut_up(Trail* trail, Pieces* pieces) noexcept nogil
cdef bint _is_promising(Trail* trail, Pieces* pieces) noexcept nogil
cdef int _explain_one(Frame frame, Trail* trail, Pieces* pieces, Forms* forms) noexcept nogil
cdef bint _drop_arc(Pieces* pieces, Form* ellipse) noexcept nogil
cdef void _best_polygon(Frame frame, Trail* trail, Pieces* pieces, Form* form) noexcept nogil
cdef bint _is_better(Form* rough, Form* exact) noexcept nogil
cdef bint _polygon(Frame frame, Trail* trail, Pieces* pieces, double slack, Form* form) noexcept nogil
cdef bint _is_plausible(Form* form) noexcept nogil
cdef int _doubtful_corners(Form* form) noexcept nogil
cdef bint _is_crisp(Trail* trail, Form* form) noexcept nogil
cdef int _confirm(Frame frame, Trail* trail, Form* form, Forms* forms) noexcept nogil
cdef int _settled_sides(Frame frame, Trail* trail, Form* form) noexcept nogil
cdef bint _touches_frame(Frame frame, Trail* trail) noexcept nogil
cdef bint _is_surrounded(Frame frame, Form* form) noexcept nogil
cdef bint _stands_out(Form* form) noexcept nogil
