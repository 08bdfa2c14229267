# The sampler's only contact with pixels. It is here, and not in frame.py, so that every kernel inlines it.

from foveal.engine.shapes.records cimport OUTSIDE, Colour, Point, apart, colour_of, nearest

cdef class Frame:
    cdef const unsigned char[:, :, :] bgr
    cdef const unsigned char[:, :] y, u, v
    cdef unsigned char[:, ::1] seen
    cdef bint planar, watched, direct
    cdef int luma_gain, luma_floor, blue_gain, red_gain
    cdef readonly int width, height
    cdef int scale
    cdef readonly long long reads

cdef extern from *:
    void __builtin_prefetch(const void*) noexcept nogil

cdef Colour read_slowly(Frame frame, int x, int y) noexcept nogil

cdef inline Colour pixel(Frame frame, int x, int y) noexcept nogil:
    cdef int blue, red, luma
    frame.reads += 1
    if frame.planar:
        return colour_of(
            (frame.y[y, x] - frame.luma_floor) * frame.luma_gain >> 8,
            (frame.u[y >> 1, x >> 1] - 128) * frame.blue_gain >> 8,
            (frame.v[y >> 1, x >> 1] - 128) * frame.red_gain >> 8,
        )
    blue = frame.bgr[y, x, 0]
    red = frame.bgr[y, x, 2]
    luma = (blue + 2 * frame.bgr[y, x, 1] + red) >> 2
    return colour_of(luma, blue - luma, red - luma)

# The colour at a place that the caller knows to be in the frame.
cdef inline Colour read(Frame frame, int x, int y) noexcept nogil:
    return pixel(frame, x, y) if frame.direct else read_slowly(frame, x, y)

cdef inline bint holds(Frame frame, int x, int y) noexcept nogil:
    return <unsigned int>x < <unsigned int>frame.width and <unsigned int>y < <unsigned int>frame.height

# The squared contrast with `tone`. Beyond the frame it is greater than any colour's.
cdef inline int look(Frame frame, Colour tone, int x, int y) noexcept nogil:
    return apart(read(frame, x, y), tone) if holds(frame, x, y) else OUTSIDE

# The colour at any place: outside the frame, that of the nearest pixel.
cdef inline Colour peek(Frame frame, int x, int y) noexcept nogil:
    return read(frame, min(max(x, 0), frame.width - 1), min(max(y, 0), frame.height - 1))

cdef inline Colour peek_at(Frame frame, Point place) noexcept nogil:
    return peek(frame, nearest(place.x), nearest(place.y))


# A hint that the rows about a place will be read soon. Most of a sparse read's time is the wait for memory.
cdef inline void expect(Frame frame, int x, int y) noexcept nogil:
    cdef int row
    if frame.direct and <unsigned int>x < <unsigned int>frame.width:
        for row in range(max(y - 3, 0), min(y + 4, frame.height)):
            if frame.planar:
                __builtin_prefetch(&frame.y[row, x])
            else:
                __builtin_prefetch(&frame.bgr[row, x, 0])
