cimport cython

cdef double CHANGED, NOTICEABLE, LIMIT, FLOOR, SMALLEST
cdef int PATIENCE, MAX_SENDS

cdef struct Node:
    int half  # the first of its halves, or -1
    int clamp
    int place  # in the heap, or -1
    int sends  # during this solve
    int best, told_best
    double residual, confidence, unknown, told_confidence

cdef struct Half:
    int node, next, previous
    int part  # the first of the uneven factors whose first blob is this node, or -1
    # The even factors, as odds against the two ends being different known people.
    double same, from_unknown, to_unknown, both_unknown

cdef struct Part:
    int factor, next
    double strength

@cython.final
cdef class Solver:
    cdef int states, queued, visits, edge_count, part_count, factor_count, cross_count
    cdef double tolerance
    cdef Node[::1] nodes
    cdef Half[::1] halves
    cdef Part[::1] parts
    cdef float[:, ::1] potentials, messages
    cdef float[:, :, ::1] crosses
    cdef double[:, :, ::1] scores
    cdef double[:, ::1] sums
    cdef double[::1] belief, cavity, message
    cdef int[:, ::1] forms
    cdef int[::1] heap, visited
    cdef list free_edges, free_parts

    cpdef inherit(self, Solver old)
    cpdef add_node(self, int node)
    cpdef set_node(self, int node, const double[::1] scores, int clamp)
    @cython.locals(edge=int)
    cpdef int add_edge(self, int first, int second)
    @cython.locals(factor=int, strength=double, end=int, half=int)
    cpdef set_edge(self, int edge, list parts)
    @cython.locals(half=int)
    cpdef remove_edge(self, int edge)
    cdef void _attach(self, int half, int node) noexcept
    @cython.locals(part=int)
    cdef _add_part(self, int half, int factor, double strength)
    cdef _free_parts(self, int half)

    @cython.locals(node=int)
    cpdef restart(self, list seeds)
    @cython.locals(best=int, state=int)
    cdef void _visit(self, int node) noexcept nogil
    @cython.locals(count=int)
    cdef void _believe(self, int node) noexcept nogil
    cdef double _send(self, int half, double damping) noexcept nogil
    @cython.locals(state=int)
    cdef void _compose(self, int half) noexcept nogil
    cdef void _compose_unevenly(self, int half) noexcept nogil
    @cython.locals(crossed=bint, end=int)
    cdef bint _sum_parts(self, int half) noexcept nogil
    @cython.locals(end=int, value=double)
    cdef double _across(self, int half, int theirs) noexcept nogil

    @cython.locals(place=int)
    cdef void _raise(self, int node, double residual) noexcept nogil
    @cython.locals(place=int, child=int)
    cdef int _pop(self) noexcept nogil
    cdef void _seat(self, int node, int place) noexcept nogil

    cpdef tuple answer(self, int node)

cdef double _odds(double score) noexcept nogil
cdef void _normalise(double *values, int count) noexcept nogil
@cython.locals(index=int)
cdef double _total(const double *values, int count) noexcept nogil
@cython.locals(index=int)
cdef double _largest(const double *values, int count) noexcept nogil
