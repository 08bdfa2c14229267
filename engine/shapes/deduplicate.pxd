from foveal.engine.shapes.records cimport Form, Forms, Point

cdef double iou(Form* a, Form* b) noexcept nogil
cdef double _box_area(Form* form) noexcept nogil
cdef double merit(Form* form) noexcept nogil
cdef double inset_of(Form* outer, Form* inner) noexcept nogil
cdef void add(Forms* forms, Form* form) noexcept nogil
cdef bint _is_same(Form* a, Form* b) noexcept nogil
cdef void put(Forms* forms, int index, Form* form) noexcept nogil
cdef int next_near(Forms* forms, Form* form, int index) noexcept nogil
cdef bint _meets(Form* form, Point low, Point high) noexcept nogil
