from foveal.engine.shapes.records cimport Form
from foveal.engine.shapes.search cimport Search

cdef object shape_of(Form* form, double min_size, object areas)
cpdef object report(Search search, object settings, object areas)
cdef tuple _indices(int bits)
