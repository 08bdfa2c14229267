# The sampler's only contact with pixels. It is here, and not in frame.py, so that every kernel inlines it.

cimport cython

from foveal.engine.shapes.records cimport (
    OUTSIDE, Colour, Plane, Point, apart, colour_of, nearest, require
)

cdef class FrameView:
    cdef object picture  # keeps the planes alive
    cdef Plane planes[3]  # blue, green and red, or Y, U and V
    cdef Py_ssize_t channel  # bytes from blue to green
    cdef object record
    cdef Plane seen
    cdef bint planar, watched
    cdef bint direct  # a read is of one pixel, and is not recorded
    cdef int packed_width  # the width if reads are direct and not planar, else 0: one test serves for all three
    cdef int luma_gain, luma_floor, blue_gain, red_gain
    cdef readonly int width, height
    cdef int scale
    cdef long long reads
    cdef size_t expected  # only written: GCC deletes calls to a function that does nothing but prefetch
    cdef void coarsen(self, int scale) noexcept nogil

cdef extern from *:
    void prefetch "__builtin_prefetch"(const void*) noexcept nogil

cdef Plane _plane(object array)
cdef Colour read_slowly(FrameView frame, int x, int y) noexcept nogil

cdef inline unsigned char* byte_at(Plane* plane, int x, int y) noexcept nogil:
    require(0 <= x < plane.width and 0 <= y < plane.height)
    return plane.origin + y * plane.down + x * plane.across

cdef inline Colour packed_pixel(FrameView frame, int x, int y) noexcept nogil:
    cdef unsigned char* first = byte_at(&frame.planes[0], x, y)
    cdef int blue = first[0], red = first[2 * frame.channel]
    cdef int luma = (blue + 2 * first[frame.channel] + red) >> 2
    frame.reads += 1
    return colour_of(luma, blue - luma, red - luma)

cdef inline Colour planar_pixel(FrameView frame, int x, int y) noexcept nogil:
    frame.reads += 1
    return colour_of(
        (byte_at(&frame.planes[0], x, y)[0] - frame.luma_floor) * frame.luma_gain >> 8,
        (byte_at(&frame.planes[1], x >> 1, y >> 1)[0] - 128) * frame.blue_gain >> 8,
        (byte_at(&frame.planes[2], x >> 1, y >> 1)[0] - 128) * frame.red_gain >> 8,
    )

cdef inline Colour other_pixel(FrameView frame, int x, int y) noexcept nogil:
    return planar_pixel(frame, x, y) if cython.likely(frame.direct) else read_slowly(frame, x, y)

# The colour at a place that the caller knows to be in the frame.
cdef inline Colour read(FrameView frame, int x, int y) noexcept nogil:
    return packed_pixel(frame, x, y) if cython.likely(frame.packed_width) else other_pixel(frame, x, y)

cdef inline bint holds(FrameView frame, int x, int y) noexcept nogil:
    return <unsigned int>x < <unsigned int>frame.width and <unsigned int>y < <unsigned int>frame.height

cdef inline bint holds_packed(FrameView frame, int x, int y) noexcept nogil:
    return <unsigned int>x < <unsigned int>frame.packed_width and <unsigned int>y < <unsigned int>frame.height

# The squared contrast with `tone`. Beyond the frame it is greater than any colour's.
cdef inline int look(FrameView frame, Colour tone, int x, int y) noexcept nogil:
    if cython.likely(holds_packed(frame, x, y)):
        return apart(packed_pixel(frame, x, y), tone)
    return apart(other_pixel(frame, x, y), tone) if holds(frame, x, y) else OUTSIDE

# The colour at any place: outside the frame, that of the nearest pixel.
cdef inline Colour peek(FrameView frame, int x, int y) noexcept nogil:
    if cython.likely(holds_packed(frame, x, y)):
        return packed_pixel(frame, x, y)
    if cython.likely(frame.direct and holds(frame, x, y)):
        return planar_pixel(frame, x, y)
    return read_slowly(frame, x, y)

cdef inline Colour peek_at(FrameView frame, Point place) noexcept nogil:
    return peek(frame, nearest(place.x), nearest(place.y))

# A hint that a pixel will be read soon, so that the waits for memory overlap. It may be outside the frame.
cdef inline void prefetch_pixel(FrameView frame, int x, int y) noexcept nogil:
    frame.expected = <size_t>frame.planes[0].origin + y * frame.planes[0].down + x * frame.planes[0].across
    prefetch(<void*>frame.expected)

# The same for the rows about a pixel.
cdef inline void prefetch_rows(FrameView frame, int x, int y, int reach) noexcept nogil:
    cdef int row
    for row in range(2 * reach + 1):
        prefetch_pixel(frame, x, y - reach + row)

# Goes along a row of the lattice, and gives the last place before `end` or before the squared contrast
# of a step is about `least`. This is most of the work on a plain ground, so it compares bytes as they are.
cdef inline int skip_plain(FrameView frame, int x, int y, int shift, int end, int least) noexcept nogil:
    if frame.scale > 1:
        return x
    cdef int half = frame.planar, weight = 4 if frame.planar else 1, start = x, spacing = 1 << shift, a, b, c
    cdef unsigned char* one = byte_at(&frame.planes[0], x, y)
    cdef unsigned char* two = byte_at(&frame.planes[1], x >> half, y >> half)
    cdef unsigned char* three = byte_at(&frame.planes[2], x >> half, y >> half)
    cdef Py_ssize_t on_one = frame.planes[0].across * spacing
    cdef Py_ssize_t on_two = frame.planes[1].across * (spacing >> half)
    cdef Py_ssize_t on_three = frame.planes[2].across * (spacing >> half)
    cdef Py_ssize_t next_row = frame.planes[0].down * spacing if y + spacing < frame.height else 0
    require(end <= frame.width)
    while x + spacing < end:
        prefetch(one + next_row)
        a, b, c = one[on_one] - one[0], two[on_two] - two[0], three[on_three] - three[0]
        if a * a + weight * (b * b + c * c) > least:
            break
        one, two, three, x = one + on_one, two + on_two, three + on_three, x + spacing
    frame.reads += (x - start >> shift) + (x + spacing < end)
    while frame.watched and start < x:
        start += spacing
        byte_at(&frame.seen, start, y)[0] = 1
    return x
