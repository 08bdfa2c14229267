from foveal.engine.shapes.frame cimport FrameView
from foveal.engine.shapes.records cimport Colour, Line, Segments, Point, Sample, Seam, Contour

cdef bint find_seam(FrameView frame, Contour* contour, Segments* segments, Seam* seam) noexcept nogil
cdef Colour _ground(FrameView frame, Sample* samples, int count, Colour tone) noexcept nogil
cdef double _place(Contour* contour, Segments* segments, Sample* samples) noexcept nogil
cdef bint _is_plain(FrameView frame, Sample* samples) noexcept nogil
cdef int _read(FrameView frame, Sample* samples) noexcept nogil
cdef bint _alike(Colour a, Colour b) noexcept nogil
cdef bint _is_seam(FrameView frame, Sample* ends, double depth, Seam* seam) noexcept nogil
cdef Point _crossing(FrameView frame, Seam* seam, Point start, Point end) noexcept nogil
cdef bint cut_along(Contour* contour, Seam* seam, int side, Contour* part) noexcept nogil
cdef double _height(Line line, Point place) noexcept nogil
cdef Point _at_height(Line line, Point above, Point below, double height) noexcept nogil
