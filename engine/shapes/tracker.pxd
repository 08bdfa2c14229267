cimport cython

from foveal.engine.shapes.changes cimport Changes
from foveal.engine.shapes.records cimport Colour, Form, Point
from foveal.engine.shapes.search cimport Search

cdef class ShapeTrack:
    cdef Form form  # as last seen
    cdef Form guess  # where the probes put it in this frame
    cdef double kept  # the share of its support that the guess has
    cdef Point velocity  # pixels a second
    cdef Colour witnesses[12]
    cdef Colour named
    cdef bint in_view, unmoved, doubted
    cdef long long sightings, absences
    cdef double seen, shown
    cdef str key
    cdef object shape
    cdef Point travel(self, double time) noexcept
    cdef void move(self, Search search, Form* form, double time)

cdef class ShapeTracker:
    cdef object _settings, _areas, _new_id
    cdef list _tracks
    cdef double _noise
    cdef long long _frames
    cdef Changes _changes
    cdef readonly frozenset present
    cdef void _follow(self, Search search, double time)
    @cython.locals(track=ShapeTrack)
    cdef void _match(self, Search search, double time)
    @cython.locals(track=ShapeTrack)
    cdef object _report(self, Search search, double time)
    cdef void _show(self, ShapeTrack track, double time)
    cdef void _miss(self, ShapeTrack track, double time)

cdef void _verify(ShapeTrack track, int number, Search search, double time)
cdef void _keep(Form* form, int number, Search search)
cdef void _seek(ShapeTrack track, Search search, double time)
cdef void _fall_back(ShapeTrack track, int number, Search search)
@cython.locals(track=ShapeTrack)
cdef list _pairings(list tracks, Search search, double time)
