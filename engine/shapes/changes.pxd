from foveal.engine.shapes.records cimport Form
from foveal.engine.shapes.search cimport Search

cdef class Changes:
    cdef short[:, :, ::1] colours
    cdef int width, height, frames

cdef void search_changes(Changes changes, Search search) noexcept nogil
cdef bint _compare(Changes changes, Search search, int row, bint pursue) noexcept nogil
cdef void search_about(Search search, Form* form, double margin) noexcept nogil
