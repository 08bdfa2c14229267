cimport cython

cdef double LIMIT, SMALLEST

cdef struct Half:
    int node, next, previous  # the halves of one node form a list
    int part  # the first of the uneven factors whose first blob is this node, or -1
    # The even factors, as odds against the two ends being different known people.
    double same, from_unknown, to_unknown, both_unknown

cdef struct Part:
    int factor, next
    double strength

cpdef grown(view, needed)

@cython.final
cdef class Edges:
    cdef int states, edge_count, part_count, factor_count, cross_count
    cdef Half[::1] halves
    cdef Part[::1] parts
    cdef float[:, ::1] messages
    cdef float[:, :, ::1] crosses
    cdef double[:, :, ::1] scores
    cdef double[:, ::1] sums
    cdef double[::1] cavity, message
    cdef int[:, ::1] forms
    cdef list free_edges, free_parts

    cdef int count(self)
    @cython.locals(edge=int, half=int)
    cdef int add(self) except -1
    cdef remove(self, int edge)
    @cython.locals(factor=int, strength=double, end=int)
    cdef weigh(self, int edge, list parts)
    cdef double send(self, int half, const double *belief, bint replying, double damping) noexcept nogil
    cdef double pull(self, int half) noexcept nogil
    @cython.locals(state=int)
    cdef void _compose(self, int half) noexcept nogil
    cdef void _compose_unevenly(self, int half) noexcept nogil
    @cython.locals(crossed=bint, end=int)
    cdef bint _sum_parts(self, int half) noexcept nogil
    @cython.locals(end=int, value=double)
    cdef double _across(self, int half, int theirs) noexcept nogil
    @cython.locals(part=int)
    cdef _add_part(self, int half, int factor, double strength)
    cdef _free_parts(self, int half)

cdef double _odds(double score) noexcept nogil
cdef void normalise(double *values, int count) noexcept nogil
@cython.locals(index=int)
cdef double _total(const double *values, int count) noexcept nogil
@cython.locals(index=int)
cdef double _largest(const double *values, int count) noexcept nogil
