from foveal.engine.shapes.frame cimport FrameView
from foveal.engine.shapes.records cimport Form, Line

cdef bint find_rim(FrameView frame, Form* inner, Form* rim) noexcept nogil
cdef double _band_width(FrameView frame, Form* inner, double limit) noexcept nogil
cdef double _ray(FrameView frame, Form* inner, Line start, double farthest, double limit) noexcept nogil
cdef bint _ends_at_corners(FrameView frame, Form* inner, double width, double limit) noexcept nogil
