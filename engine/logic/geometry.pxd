cimport cython

ctypedef const double[:, :] Points
ctypedef double[:, :] Matrix

cdef double TINY

@cython.final
cdef class Figure:
    cdef readonly object shape, colour, sides, dents, angles, angle_deviation, side_deviation, irregularity
    cdef readonly int number
    cdef readonly bint is_polygon
    cdef readonly double size, x, y
    cdef double left, right, top, bottom
    cdef Py_ssize_t count
    cdef Points points
    cdef (double, double) at(self, Py_ssize_t index) noexcept
    cdef (double, double, double) side(self, Py_ssize_t index) noexcept
    cdef double _locate(self) noexcept
    cdef _measure_corners(self, double turning)
