# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return, misc, valid-type"
"""Parts shapes of two colours that share a side, by cutting their common outline along it.

A trace round either one is easily lost: the colours may be nearer to each other than to the ground, JPEG
smears them together, and the blurred edge of one may pass through the colour of the other.
"""

import cython
from cython.cimports.foveal.engine.shapes.frame import FrameView, peek_at, prefetch_pixel
from cython.cimports.foveal.engine.shapes.probes import typical
from cython.cimports.foveal.engine.shapes.records import (
    MAX_POINTS,
    SAMPLES,
    Colour,
    Contour,
    Line,
    Point,
    Sample,
    Seam,
    Segments,
    apart,
    between,
    contrast,
    copy_traits,
    cross,
    distance,
    dot,
    heading,
    minus,
    moved,
    nearest,
    one_if,
    outward,
    point,
    whole,
)

ALIKE = cython.declare(cython.int, 22)  # the contrast within one flat colour
UNLIKE = cython.declare(cython.int, 40)  # and between two


def find_seam(frame: FrameView, contour: Contour, segments: Segments, seam: Seam) -> bool:
    """Looks for a straight edge between two flat colours, right across a closed contour."""
    samples = cython.declare(Sample[16])
    ends = cython.declare(Sample[4])
    changes = cython.declare(cython.int[16])
    seam.perimeter = _place(contour, segments, samples)
    if not seam.perimeter or _is_plain(frame, samples):
        return False
    count, runs = _read(frame, samples), 0
    for index in range(count):
        if apart(samples[index].colour, samples[(index + 1) % count].colour) > UNLIKE * UNLIKE:
            changes[runs] = index
            runs += 1
    seam.colours = runs
    for run in range(runs if 2 <= runs <= 4 and 4 * count >= 3 * SAMPLES else 0):
        before, last = changes[run], changes[(run + 1) % runs]
        ends[0], ends[1] = samples[(before + 1) % count], samples[last]
        ends[2], ends[3] = samples[before], samples[(last + 1) % count]
        if _is_seam(frame, ends, 2.5 + contour.width, seam):
            one, other = (
                _ground(frame, samples, count, seam.tones[0]),
                _ground(frame, samples, count, seam.tones[1]),
            )
            return contrast(one, other) < 5 + 0.12 * max(one.luma, other.luma)  # a shadow darkens the ground
    return False


def _ground(frame: FrameView, samples: Sample, count: int, tone: Colour) -> Colour:
    """The usual colour outside the samples of one tone, of which there is at least one."""
    colours = cython.declare(Colour[16])
    kept = 0
    for index in range(count):
        if _alike(samples[index].colour, tone):
            colours[kept] = peek_at(frame, samples[index].outside)
            kept += 1
    return typical(colours, kept)


def _place(contour: Contour, segments: Segments, samples: Sample) -> float:
    """Spreads the samples evenly round the outline. Gives its length, or 0 if it is too short for them."""
    length, depth, count = 0.0, 2.5 + contour.width, 0
    for index in range(segments.count):
        length += segments.at[index].length
    spacing = length / SAMPLES
    ahead = 0.5 * spacing
    for index in range(segments.count if spacing > 2 * depth else 0):
        segment = cython.address(segments.at[index])
        while ahead < segment.length and count < SAMPLES:
            place, normal = moved(segment.start, segment.line.along, ahead), outward(segment.line.along)
            samples[count].inside = moved(place, normal, -depth)
            samples[count].outside = moved(place, normal, depth)
            count, ahead = count + 1, ahead + spacing
        ahead -= segment.length
    return length * one_if(count == SAMPLES)


def _is_plain(frame: FrameView, samples: Sample) -> bool:
    """Most outlines hold one colour, and every third sample is enough to show it."""
    for index in range(SAMPLES // 3 + 1):
        prefetch_pixel(frame, nearest(samples[3 * index].inside.x), nearest(samples[3 * index].inside.y))
    first = peek_at(frame, samples[0].inside)
    for index in range(1, SAMPLES // 3 + 1):
        if apart(peek_at(frame, samples[3 * index].inside), first) > UNLIKE * UNLIKE:
            return False
    return True


def _read(frame: FrameView, samples: Sample) -> int:
    """Keeps and counts the samples that are like a neighbour. The others fell on an edge, or beyond a tip."""
    pairs = kept = 0
    for index in range(SAMPLES):
        samples[index].colour = peek_at(frame, samples[index].inside)
    for index in range(SAMPLES):
        pairs |= one_if(_alike(samples[index].colour, samples[(index + 1) % SAMPLES].colour)) << index
    for index in range(SAMPLES):
        if (pairs >> index | pairs >> (index + SAMPLES - 1) % SAMPLES) & 1:
            samples[kept] = samples[index]
            kept += 1
    return kept


def _alike(a: Colour, b: Colour) -> bool:
    return apart(a, b) < ALIKE * ALIKE


def _is_seam(frame: FrameView, ends: Sample, depth: float, seam: Seam) -> bool:
    """`ends` are the first and last samples of one colour, and then the sample beyond each."""
    places = cython.declare(Point[3])
    seam.tones[0], seam.tones[1] = ends[0].colour, ends[2].colour
    step = contrast(seam.tones[0], seam.tones[1])
    for number in range(3):
        share = 0.2 + 0.3 * number
        near, far = (
            between(ends[0].inside, ends[1].inside, share),
            between(ends[2].inside, ends[3].inside, share),
        )
        places[number] = _crossing(frame, seam, near, far)
    along = heading(places[0], places[2])
    seam.line = Line(between(between(places[0], places[2], 0.5), places[1], 1 / 3.0), along, 0)
    shortest = max(2 * depth, 0.05 * seam.perimeter)  # a fingertip's edge is shorter
    if distance(places[0], places[2]) < shortest or abs(cross(along, minus(places[1], places[0]))) > 1.5:
        return False
    for number in range(6):
        side = number & 1
        colour = peek_at(frame, moved(places[number >> 1], outward(along), depth * (1 - 2 * side)))
        if contrast(colour, seam.tones[side]) > 0.3 * step:
            return False
    return True


def _crossing(frame: FrameView, seam: Seam, start: Point, end: Point) -> Point:
    """Bisects to where the first colour gives way to the second."""
    while distance(start, end) > 0.3:
        middle = between(start, end, 0.5)
        colour = peek_at(frame, middle)
        if apart(colour, seam.tones[0]) < apart(colour, seam.tones[1]):
            start = middle
        else:
            end = middle
    return between(start, end, 0.5)


def cut_along(contour: Contour, seam: Seam, side: int, part: Contour) -> bool:
    """Makes `part` the longest stretch of the contour on one side of the seam, closed along the seam."""
    line = Line(seam.line.centre, moved(point(0, 0), seam.line.along, 2 * side - 1), 0)
    clear = 1.5 + 0.5 * contour.width  # nearer points may be on the other shape's side, where it overhangs
    first = count = run = 0
    for index in range(1, 2 * contour.count - 1):
        run = (run + 1) * one_if(_height(line, contour.points[index]) > clear)
        if run > count:
            first, count = index + 1 - run, run
    if not 8 <= count < contour.count:
        return False
    start = _at_height(line, contour.points[first], contour.points[first - 1], clear)
    end = _at_height(line, contour.points[first + count - 1], contour.points[first + count], clear)
    length = whole(dot(minus(start, end), line.along))
    if length < 8 or count + length + 3 > MAX_POINTS:
        return False
    copy_traits(part, contour)
    part.count, part.closed, part.facing, part.tone = count + length + 3, True, 1, seam.tones[side]
    part.contrast = min(contour.contrast, contrast(seam.tones[0], seam.tones[1]))
    part.points[0], part.points[count + 1] = start, end
    for index in range(count):
        part.points[1 + index] = contour.points[first + index]
    for index in range(length + 1):
        part.points[count + 2 + index] = moved(moved(end, outward(line.along), clear), line.along, index)
    return True


def _height(line: Line, place: Point) -> float:
    return cross(line.along, minus(place, line.centre))


def _at_height(line: Line, above: Point, below: Point, height: float) -> Point:
    """A hop may have passed the seam, so the place is seldom a point of the contour."""
    drop = _height(line, above) - _height(line, below)
    return between(above, below, (_height(line, above) - height) / drop if drop > 0 else 0.0)
