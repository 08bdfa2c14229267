from foveal.engine.shapes.frame cimport Frame
from foveal.engine.shapes.records cimport Form, Line

cdef bint find_rim(Frame frame, Form* inner, Form* rim) noexcept nogil
cdef double _band_width(Frame frame, Form* inner, double limit) noexcept nogil
cdef double _ray(Frame frame, Form* inner, Line start, double farthest, double limit) noexcept nogil
cdef bint _ends_at_corners(Frame frame, Form* inner, double width, double limit) noexcept nogil
