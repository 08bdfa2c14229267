cpdef bint same(object a, object b)
cdef object typed(object value)
cpdef object number(object value)

cdef class Value:
    cdef object constant
    cdef object get(self, list frame)
    cdef bint match(self, object value, list frame)

cdef tuple get_all(list[Value] parts, list frame)
cdef bint match_all(list[Value] parts, tuple values, list frame)
