from foveal.engine.shapes.records cimport Form, Forms, Point

cdef void restore_corners(Forms* forms, Form* form) noexcept nogil
cdef bint _is_occluded(Forms* forms, Form* form, Point start, Point end, Point tip) noexcept nogil
cdef void _restore(Form* form, int side, Point tip) noexcept nogil
cdef int _without(int bits, int index) noexcept nogil
