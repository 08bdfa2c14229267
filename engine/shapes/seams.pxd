from foveal.engine.shapes.frame cimport Frame
from foveal.engine.shapes.records cimport Colour, Line, Pieces, Point, Sample, Seam, Trail

cdef bint find_seam(Frame frame, Trail* trail, Pieces* pieces, Seam* seam) noexcept nogil
cdef Colour _ground(Frame frame, Sample* samples, int count, Colour tone) noexcept nogil
cdef double _place(Trail* trail, Pieces* pieces, Sample* samples) noexcept nogil
cdef bint _is_plain(Frame frame, Sample* samples) noexcept nogil
cdef int _read(Frame frame, Sample* samples) noexcept nogil
cdef bint _alike(Colour a, Colour b) noexcept nogil
cdef bint _is_seam(Frame frame, Sample* ends, double depth, Seam* seam) noexcept nogil
cdef Point _crossing(Frame frame, Seam* seam, Point start, Point end) noexcept nogil
cdef bint cut_along(Trail* trail, Seam* seam, int side, Trail* part) noexcept nogil
cdef double _height(Line line, Point place) noexcept nogil
cdef Point _at_height(Line line, Point above, Point below, double height) noexcept nogil
