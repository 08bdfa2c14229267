from foveal.engine.shapes.frame cimport FrameView
from foveal.engine.shapes.records cimport Seed, Contour, Tracer
from foveal.engine.shapes.lattice cimport Lattice

cdef bint trace(Lattice lattice, Seed* seed, Contour* contour) noexcept nogil
cdef bint _may_enclose(Tracer* ahead, Tracer* back) noexcept nogil
cdef void _lay_points(Contour* contour, int forwards, int backwards) noexcept nogil
cdef void _start(Seed* seed, int hand, Tracer* tracer) noexcept nogil
cdef bint _follow(Lattice lattice, Tracer* tracer, Contour* contour) noexcept nogil
cdef bint _has_passed_home(Tracer* tracer, int steps) noexcept nogil
cdef void _forgive(FrameView frame, Tracer* tracer, Contour* contour) noexcept nogil
cdef bint _is_clean(FrameView frame, Contour* contour, int depth) noexcept nogil
cdef void _follow_cracks(FrameView frame, Tracer* tracer, Contour* contour, int steps) noexcept nogil
cdef bint _note_steps(Lattice lattice, Tracer* tracer, Contour* contour, int steps) noexcept nogil
cdef void _review(Tracer* tracer, int steps, double width) noexcept nogil
