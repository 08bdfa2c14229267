from foveal.engine.shapes.records cimport Form, Line, Oval, Point

cdef void measure(Form* form) noexcept nogil
cdef double shortest_side(Form* form) noexcept nogil
cdef void shift(Form* form, Point by) noexcept nogil
cdef double oval_distance(Oval oval, Point place) noexcept nogil
cdef double signed_distance(Form* form, Point place) noexcept nogil
cdef Point on_oval(Oval oval, Point phase) noexcept nogil
cdef Point oval_normal(Oval oval, Point phase) noexcept nogil
cdef bint is_simple(Form* form) noexcept nogil
cdef bint _straddles(Point a, Point b, Point c, Point d) noexcept nogil
cdef Line station(Form* form, int number, int stations) noexcept nogil
cdef int stations_of(Form* form) noexcept nogil
cdef void grow(Form* form, double by) noexcept nogil
cdef bint is_convex(Form* form) noexcept nogil
cdef void enlarge(Form* form, int scale) noexcept nogil
cdef double diameter(Form* form) noexcept nogil

# Counts on past the last corner to the first.
cdef inline Point corner(Form* form, int index) noexcept nogil:
    return form.corners[index if index < form.count else index - form.count]

# The diameter of a circle or the side of a square; twice the width of a long bar.
cdef inline double thickness(Form* form) noexcept nogil:
    return 4 * form.area / (form.perimeter + 1e-9)
