from foveal.engine.shapes.records cimport Form, Forms

cdef double overlap(Form* a, Form* b) noexcept nogil
cdef double _merit(Form* form) noexcept nogil
cdef void add(Forms* forms, Form* form) noexcept nogil
