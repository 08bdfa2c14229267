cimport cython
from foveal.engine.markov.messages cimport Edges

cdef double TOLERANCE, EXACT, CHANGED, NOTICEABLE, FLOOR, CONTESTED
cdef int PATIENCE, MAX_SENDS, LOOP

cdef struct Node:
    int half  # the first of its halves, or -1
    int clamp
    int place  # in the heap, or -1
    int sends  # during this solve
    int best, told_best
    int listed, fresh  # whether it is in the region, and whether it is to start afresh
    double residual, confidence, unknown, told_confidence

@cython.final
cdef class Solver:
    cdef int states, node_count, queued, visits, listed
    cdef double tolerance
    cdef Edges edges
    cdef Node[::1] nodes
    cdef float[:, ::1] potentials
    cdef double[::1] belief
    cdef int[::1] heap, visited, region

    cpdef inherit(self, Solver old)
    cpdef set_node(self, int node, const double[::1] scores)
    cpdef clamp_node(self, int node, int known)
    @cython.locals(half=int)
    cpdef int add_edge(self, int first, int second)
    @cython.locals(half=int)
    cpdef set_edge(self, int edge, list parts)
    @cython.locals(half=int)
    cpdef remove_edge(self, int edge)

    @cython.locals(node=int)
    cpdef list solve(self, list corrected)
    cdef _choose_tolerance(self)
    cdef void _propagate(self) noexcept nogil
    cdef void _visit(self, int node) noexcept nogil
    @cython.locals(best=int, state=int)
    cdef int _likeliest(self, int first) noexcept nogil
    @cython.locals(count=int, half=int)
    cdef void _believe(self, int node) noexcept nogil
    cdef double _send(self, int half, bint replying, double damping) noexcept nogil

    cdef void _list(self, int node) noexcept nogil
    @cython.locals(index=int)
    cdef void _list_all_joined(self) noexcept nogil
    @cython.locals(contested=int, rival=int)
    cdef void _list_if_contested(self, int seed) noexcept nogil
    @cython.locals(drawn=bint)
    cdef void _list_neighbours(self, int node, double least_pull) noexcept nogil
    cdef double _sum_support(self, int node) noexcept nogil
    cdef int _held(self, int node) noexcept nogil
    cdef void _restart(self) noexcept nogil
    cdef void _speak_alone(self, int node) noexcept nogil
    cdef void _requeue(self, int node) noexcept nogil

    @cython.locals(place=int)
    cdef void _raise(self, int node, double residual) noexcept nogil
    @cython.locals(place=int, child=int)
    cdef int _pop(self) noexcept nogil
    cdef void _seat(self, int node, int place) noexcept nogil

    cpdef tuple answer(self, int node)
