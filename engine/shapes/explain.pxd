from foveal.engine.shapes.frame cimport Frame
from foveal.engine.shapes.records cimport Form, Forms, Pieces, Trail

cdef bint explain(Frame frame, Trail* trail, Forms* forms) noexcept nogil
cdef bint _choose(Frame frame, Trail* trail, Pieces* pieces, Form* form) noexcept nogil
cdef void _copy(Pieces* pieces, Pieces* copy) noexcept nogil
cdef bint _polygon(Trail* trail, Pieces* pieces, double slack, Form* form) noexcept nogil
cdef bint _is_plausible(Form* form) noexcept nogil
cdef bint _confirm(Frame frame, Trail* trail, Form* form) noexcept nogil
