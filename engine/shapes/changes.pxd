from foveal.engine.shapes.records cimport Colour, Form
from foveal.engine.shapes.search cimport Search

cdef class Changes:
    cdef Colour* colours
    cdef int width, height, columns, frames

cdef void search_changes(Changes changes, Search search) noexcept nogil
cdef bint _compare(Changes changes, Search search, int row, bint pursue) noexcept nogil
cdef void search_about(Search search, Form* form, double margin) noexcept nogil
