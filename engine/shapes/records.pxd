# The records that the sampler's kernels pass to each other, and the arithmetic of points and colours.
#
# Each kernel is a Python file, and the header of the same name gives its functions their C types.
# Outlines run clockwise on the screen, so a side with direction (x, y) has the outward normal (y, -x).

from libc.math cimport copysign, sqrt, sqrtf

# Stops the program if a condition fails, but only in the bounds-checked build.
cdef extern from "assert.h":
    void require "assert"(bint) noexcept nogil

cdef enum:
    MAX_POINTS = 32768  # of one outline
    MAX_SEGMENTS = 96  # straight segments of one outline
    MAX_SIDES = 30
    MAX_FORMS = 2048  # shapes in one picture
    GROUP = 16  # forms found one after another, which lie close together
    MAX_GROUPS = 128
    OUTSIDE = 1 << 24  # the squared contrast of anything beyond the frame
    BOTH_SIDES = 2  # of an edge, whose left is 0 and whose right is 1
    SAMPLES = 16  # of the colour within an outline
    MAX_REACH = 24  # of a probe, in pixels each way

ctypedef struct Point:
    double x
    double y

ctypedef struct Pixel:
    int x
    int y

# A two-dimensional array of bytes, with any strides.
ctypedef struct Plane:
    unsigned char* origin
    Py_ssize_t across
    Py_ssize_t down
    int width
    int height

# Luma, and blue and red less luma: what BGR and YUV both give in a few additions.
ctypedef struct Colour:
    int luma
    int blue
    int red

# A straight line fitted to points, with their root-mean-square distance from it.
ctypedef struct Line:
    Point centre
    Point along
    double error

ctypedef struct Oval:
    Point centre
    Point along  # the longer axis
    double major  # 0 if there is no such ellipse
    double minor

# Where a trace starts: a pixel of a region whose neighbour in the row lies outside it.
ctypedef struct Seed:
    int x
    int y
    int outward  # -1 or 1
    bint narrow  # the colour turns back within a few pixels
    Colour tone  # the region is the pixels within `radius` of this colour
    double radius
    Colour other  # across the edge
    bint alone  # a clear edge, on a row that is plain up to here
    double contrast
    int within  # as in a Crack
    int beyond
    double width  # of the edge's blur, in pixels

# The side shared by a pixel of a region and one outside it.
ctypedef struct Crack:
    int x  # the pixel of the region
    int y
    int out_x  # from there to the other
    int out_y
    int within  # the two pixels' squared contrasts with the region's colour
    int beyond
    double radius  # the contrast at which the region ends

# An edge element: pixel x and the next in its row differ.
ctypedef struct Edgel:
    int x
    Colour left
    Colour right
    double busy  # how much the luma has varied along the row lately

# A run of points along a region's border.
ctypedef struct Contour:
    int count
    bint closed
    double width
    double contrast
    Colour tone
    Colour other  # across the edge, at the seed
    bint alone  # as its seed is
    bint jagged  # drawn without anti-aliasing, so that its sides are staircases
    int shrunk  # how many times smaller it has been made than it was traced
    int facing  # 1 if `tone` lies inside, -1 if the contour goes round a hole in it
    Crack cracks[MAX_POINTS]  # as traced: most traces come to nothing, and never need points
    Point points[2 * MAX_POINTS]  # twice over once it is split, so that a stretch may pass the end

ctypedef struct Tracer:
    Crack at
    Crack home
    int hand  # 1 with the region on the right, -1 on the left
    Colour tone
    double least_radius
    int slope  # of the squared contrast across the edge, summed since the last review
    int length  # steps in all
    int on_frame  # steps along the edge of the frame
    Point here  # at the last review
    Point anchor  # where the trace last turned
    Point course  # at the last review
    double bend
    double turned  # radians in all
    double least_turned
    double most_turned
    int straight  # reviews in a row without a turn
    int earned  # straight reviews in all
    int pardons  # earned on clean stretches, and spent on others
    double credit  # the trace is given up when this runs out

# A stretch along which an edge is supposed to go on.
ctypedef struct Hop:
    Point along
    double length
    int checks
    double depth  # of the checks, on each side of the edge

# A stretch of a contour. `last` may pass the end of a closed one.
ctypedef struct Segment:
    int first
    int last
    Line line
    Point start
    Point end
    double length
    double seen  # the part of `length` that the contour follows
    bint on_frame

ctypedef struct Segments:
    int count
    Segment at[MAX_SEGMENTS]

# The steps that an outline has if it was drawn without anti-aliasing and then enlarged.
ctypedef struct Staircase:
    double height  # the usual one, in pixels; 0 if there are none
    bint certain  # they are too many and too short to be sides

# A place on each side of an outline, and the colour at the inner one.
ctypedef struct Sample:
    Point inside
    Point outside
    Colour colour

# A straight edge across an outline, between two shapes.
ctypedef struct Seam:
    Line line
    Colour tones[2]  # on the line's outward side, and on the other
    double perimeter  # of the outline
    int colours  # how many follow each other round the outline

# What a probe met on its way across an edge.
ctypedef struct Crossing:
    bint found
    double offset  # outwards from where the edge was expected
    double contrast
    double width
    Colour inside
    Colour outside

# What the probes of one shape add up to.
ctypedef struct Tally:
    int hits
    int lost  # sides that were not found
    int doubted  # a bit for each side that was found only in part
    double length
    double confirmed
    double contrast
    double width
    Colour inside[64]
    Colour outside[64]

# A conjectured shape: a polygon, or an ellipse if it has no corners.
ctypedef struct Form:
    int count
    Point corners[MAX_SIDES]
    Oval oval
    int inferred_corners  # a bit for each
    int inferred_sides
    int frame_sides
    bint cut
    bint stroke
    bint fresh  # not yet related to the other forms
    Colour tone
    int facing
    Colour inside  # just within the outline
    Colour outside
    Colour colour
    double plain_in  # the share of the outline with that colour just within
    double plain_out  # and with that colour outside
    double contrast
    double width
    double error  # of the fit, in pixels
    double kink  # how far the weakest corner is from being a curve
    double support
    double area
    double perimeter
    Point centre
    Point low  # corners of the bounding box
    Point high
    int track  # the number of the track that it continues, or -1

ctypedef struct Forms:
    int count
    Form at[MAX_FORMS]
    Point lows[MAX_GROUPS]  # the box about each group, so that most need no look for neighbours
    Point highs[MAX_GROUPS]

ctypedef Point* Points
ctypedef Colour* Colours
ctypedef double* Numbers


cdef inline Point point(double x, double y) noexcept nogil:
    cdef Point made
    made.x = x
    made.y = y
    return made

cdef inline Point minus(Point a, Point b) noexcept nogil:
    return point(a.x - b.x, a.y - b.y)

cdef inline Point moved(Point a, Point direction, double by) noexcept nogil:
    return point(a.x + direction.x * by, a.y + direction.y * by)

cdef inline Point between(Point a, Point b, double share) noexcept nogil:
    return moved(a, minus(b, a), share)

cdef inline Point outward(Point along) noexcept nogil:
    return point(along.y, -along.x)

cdef inline double dot(Point a, Point b) noexcept nogil:
    return a.x * b.x + a.y * b.y

cdef inline double cross(Point a, Point b) noexcept nogil:
    return a.x * b.y - a.y * b.x

cdef inline double distance(Point a, Point b) noexcept nogil:
    return sqrt(dot(minus(a, b), minus(a, b)))

cdef inline Point heading(Point a, Point b) noexcept nogil:
    cdef double scale = 1 / (distance(a, b) + 1e-12)
    return point((b.x - a.x) * scale, (b.y - a.y) * scale)

# Radians from one direction to the next, positive at a convex corner. Good to 0.004, and quicker than atan2.
cdef inline double turn(Point a, Point b) noexcept nogil:
    cdef double x = dot(a, b), y = cross(a, b)
    cdef double ratio = (abs(y) - abs(x)) / (abs(y) + abs(x) + 1e-12)
    cdef double angle = 0.785398 + ratio * (1.058398 - 0.273 * abs(ratio))
    return copysign(angle if x >= 0 else 3.141593 - angle, y + 0.0)

cdef inline int one_if(bint holds) noexcept nogil:
    return holds != 0

cdef inline int whole(double value) noexcept nogil:
    return <int>value

cdef inline int nearest(double value) noexcept nogil:
    return <int>(value + 65536.5) - 65536

# The error of a fit to a contour, from its mean square, less what aliasing accounts for.
cdef inline double rms_error(Contour* contour, double square) noexcept nogil:
    return sqrt(max(square - 0.05 * contour.jagged, min(square, 0.01), 0.0))

# Copies a contour's colour, blur and scale to one made from it.
cdef inline void copy_traits(Contour* made, Contour* contour) noexcept nogil:
    made.width, made.contrast, made.tone = contour.width, contour.contrast, contour.tone
    made.facing, made.jagged, made.shrunk = contour.facing, contour.jagged, contour.shrunk

# The place between a crack's two pixels where the contrast reaches its radius.
cdef inline Point border(Crack at) noexcept nogil:
    cdef float within = sqrtf(at.within), rise = sqrtf(at.beyond) - within + <float>1e-6
    cdef double share = 0.5 if at.beyond == OUTSIDE else (<float>at.radius - within) / rise
    return point(at.x + share * at.out_x, at.y + share * at.out_y)

cdef inline void earn(Tracer* tracer, int units) noexcept nogil:
    tracer.earned += units
    tracer.credit = min(tracer.credit + 0.3 * units, 5.0)

# Only a region that has already turned a corner can be a shape that the frame cuts.
cdef inline bint may_go_on(Tracer* tracer) noexcept nogil:
    if tracer.on_frame and (tracer.turned < 2.2 or tracer.on_frame > 0.4 * tracer.length):
        return False
    return tracer.credit > 0 and abs(tracer.turned) < 10

cdef inline Colour colour_of(int luma, int blue, int red) noexcept nogil:
    cdef Colour made
    made.luma = luma
    made.blue = blue
    made.red = red
    return made

cdef inline Colour change(Colour a, Colour b) noexcept nogil:
    return colour_of(b.luma - a.luma, b.blue - a.blue, b.red - a.red)

cdef inline Colour mixed(Colour a, Colour b) noexcept nogil:
    return colour_of((a.luma + b.luma) >> 1, (a.blue + b.blue) >> 1, (a.red + b.red) >> 1)

cdef inline int agreement(Colour a, Colour b) noexcept nogil:
    return a.luma * b.luma + a.blue * b.blue + a.red * b.red

# The square of the contrast between two colours.
cdef inline int apart(Colour a, Colour b) noexcept nogil:
    return agreement(change(a, b), change(a, b))

cdef inline double contrast(Colour a, Colour b) noexcept nogil:
    return sqrt(apart(a, b))
