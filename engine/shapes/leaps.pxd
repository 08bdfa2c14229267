from foveal.engine.shapes.frame cimport FrameView
from foveal.engine.shapes.records cimport Colour, Crack, Hop, Point, Contour, Tracer
from foveal.engine.shapes.lattice cimport Lattice

cdef void leap(Lattice lattice, Tracer* tracer, Contour* contour) noexcept nogil
cdef Hop _plan(double run, double longest, Point along, double depth) noexcept nogil
cdef void _prefetch_hop(FrameView frame, Point start, Hop* hop, int hand) noexcept nogil
cdef bint _hop(FrameView frame, Tracer* tracer, Hop* hop, double width) noexcept nogil
cdef Crack _land(FrameView frame, Colour tone, double radius, Point place, Point normal) noexcept nogil
