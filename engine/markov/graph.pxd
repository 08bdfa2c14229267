cimport cython

cdef class Node:
    cdef public str blob
    cdef public int index
    cdef public double time
    cdef public bint clamped
    cdef public list terms
    cdef public dict links

    @cython.locals(own="const double[::1]", strength=double, state=Py_ssize_t)
    cpdef add_scores(self, double[::1] scores)

@cython.no_gc
cdef class Pull:
    cdef object rule
    cdef int ends
    cdef double size, first_share, second_share

cdef class Link:
    cdef readonly Node first, second
    cdef readonly int edge
    cdef list parts, pulls

    @cython.locals(pull=Pull, parts=list, strength=double)
    cpdef list weighed(self, double lifetime)
    cdef double presence(self, double lifetime)
    @cython.locals(pull=Pull)
    cdef Pull pull_of(self, rule)
    @cython.locals(sizes=dict)
    cdef measure(self)

cdef class Graph:
    cdef readonly dict nodes
    cdef readonly double lifetime
    cdef dict _crowded, _changed

    @cython.locals(link=Link, other=Node, stated=dict)
    cpdef link(self, Node node, list groundings)
    cdef _touch(self, Link link)
    @cython.locals(link=Link)
    cpdef set_time(self, Node node, double time)
    cpdef set_clamped(self, Node node, bint clamped)
    @cython.locals(link=Link, node=Node)
    cpdef update(self, solver)
    @cython.locals(link=Link, node=Node)
    cpdef detach(self)
    cdef _crowd(self, Node node)
    cdef _cut(self, Link link, solver)
    @cython.locals(link=Link, other=Node, pull=Pull, rivals=dict, entries=list, strongest=double, total=double)
    cdef _ration(self, Node node)
    @cython.locals(link=Link, pull=Pull, before=double)
    cdef _allow(self, Node node, list entries, double share)
