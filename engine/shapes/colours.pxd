from foveal.engine.shapes.records cimport Colour

cdef str colour_name(Colour colour)
