# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, no-any-return"
"""Conjecture and validate: from two lattice points that differ to a short straight edge between them."""

import cython
import numpy as np
from cython.cimports.foveal.engine.shapes.frame import Frame, holds, peek, peek_at, read
from cython.cimports.foveal.engine.shapes.records import (
    Colour,
    Pixel,
    Point,
    Seed,
    agreement,
    apart,
    change,
    contrast,
    heading,
    moved,
    one_if,
    outward,
    point,
    whole,
)


class Survey:
    """The lattice over one frame, and what has been tried on its rows.

    `tried[row, x // 2, side]` is 256 less the smallest radius with which a walk has passed there.
    """

    @cython.locals(frame=Frame)
    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.shift = 2 if frame.width * frame.height <= 320 * 320 else 3  # the spacing is 4 or 8 pixels
        self.grain = grain(frame) if frame.width and frame.height else 0
        self.least = max(14, 1.6 * self.grain)
        self.tried = np.zeros(((frame.height >> self.shift) + 1, frame.width // 2 + 2, 2), np.uint8)


def rows(survey: Survey) -> int:
    return (survey.frame.height + (1 << survey.shift) // 2 - 1) >> survey.shift


def row_start(survey: Survey, row: int) -> Pixel:
    """The first point of a lattice row. Rows are staggered, so that a thin upright line cannot hide."""
    spacing = 1 << survey.shift
    return Pixel(3 * row & spacing - 1, row * spacing + spacing // 2)


def note(survey: Survey, x: int, y: int, side: int, radius: float) -> int:
    """Records that a walk crossed a lattice row after pixel x. Gives 1 if a walk as strict had done so."""
    if not 0 <= x < survey.frame.width:
        return 0
    row, mark = y >> survey.shift, 256 - min(max(whole(radius), 1), 255)
    before = one_if(survey.tried[row, x >> 1, side] > 0) * (256 - survey.tried[row, x >> 1, side])
    survey.tried[row, x >> 1, side] = max(survey.tried[row, x >> 1, side], mark)
    return one_if(0 < 0.7 * before <= radius)


def note_between(survey: Survey, a: Point, b: Point, side: int, radius: float) -> int:
    """Notes every lattice row that a straight stretch crosses, and counts those crossed before."""
    repeats = 0
    spacing = 1 << survey.shift
    y = (whole(min(a.y, b.y) + 0.99) + spacing // 2 - 1 & -spacing) + spacing // 2
    while y <= max(a.y, b.y) and y < survey.frame.height and a.y != b.y:
        repeats += note(survey, whole(a.x + (b.x - a.x) * (y - a.y) / (b.y - a.y)), y, side, radius)
        y += spacing
    return repeats


def is_new(survey: Survey, x: int, y: int, side: int, radius: float) -> bool:
    """A border is worth walking again only with a much stricter idea of the region's colour."""
    row = y >> survey.shift
    mark = max(survey.tried[row, max(x - 1, 0) >> 1, side], survey.tried[row, (x + 1) >> 1, side])
    return mark == 0 or radius < 0.54 * (256 - mark)


def differs(survey: Survey, a: Colour, b: Colour, strictness: float) -> bool:
    """Whether two colours are far enough apart for an edge.

    Shade and texture change the luma more than the hue, and most where the picture is bright or busy.
    """
    step = change(a, b)
    luma = survey.least + 4 + 0.1 * min(a.luma, b.luma) + 0.9 * survey.busy
    hue = survey.least + 0.03 * min(a.luma, b.luma) + 0.3 * survey.busy
    hues = step.blue * step.blue + step.red * step.red
    return step.luma * step.luma * hue * hue + hues * luma * luma > strictness * luma * luma * hue * hue


def grain(frame: Frame) -> float:
    """The contrast that is usual between neighbouring pixels all over the picture."""
    counts = cython.declare(cython.int[64])
    for level in range(64):
        counts[level] = 0
    for index in range(64):
        x, y = (index * 27 % 64 * 2 + 1) * frame.width // 128, (index * 2 + 1) * frame.height // 128
        counts[min(whole(contrast(peek(frame, x, y), peek(frame, x + 2, y)) / 2), 63)] += 1
    below = 0
    for level in range(64):
        below += counts[level]
        if below >= 24:
            break
    return 2.0 * level


def sharpest(frame: Frame, y: int, left: int, right: int, a: Colour, b: Colour) -> int:
    """Bisects towards the greater change. The edge lies between the result and the next pixel."""
    while right - left > 1:
        middle = (left + right) >> 1
        colour = read(frame, middle, y)
        if apart(a, colour) > apart(colour, b):
            right, b = middle, colour
        else:
            left, a = middle, colour
    return left


def plateau(frame: Frame, seed: Seed, step: int, other: Colour) -> None:
    """Moves a seed along its row for as long as its colour still departs from `other`."""
    stride = 1
    seed.narrow = False
    for count in range(6):
        colour = peek(frame, seed.x + step * stride, seed.y)
        rise = change(other, seed.tone)
        gain = agreement(change(seed.tone, colour), rise)
        if gain < 0.12 * agreement(rise, rise):
            seed.narrow = gain < -0.25 * agreement(rise, rise)
            return
        seed.x += step * stride
        seed.tone = colour
        stride *= 2 if count else 1


def conjecture(survey: Survey, x: int, y: int, left: Seed, right: Seed) -> int:
    """Seeds for each side of the edge after pixel x. Sets bit 0 if `left` holds, and bit 1 if `right`."""
    if not (is_new(survey, x, y, 0, 4) or is_new(survey, x, y, 1, 4)):
        return 0
    a, b = read(survey.frame, x, y), read(survey.frame, x + 1, y)
    if apart(a, b) * 12 < survey.least * survey.least:
        return 0
    left.x, left.y, left.tone, left.outward = x, y, a, 1
    right.x, right.y, right.tone, right.outward = x + 1, y, b, -1
    plateau(survey.frame, left, -1, b)
    plateau(survey.frame, right, 1, left.tone)
    if not differs(survey, left.tone, right.tone, 0.91):
        return 0
    step = contrast(left.tone, right.tone)
    left.contrast = right.contrast = step
    left.radius = right.radius = 0.42 * step
    sides = one_if(is_new(survey, x, y, 0, left.radius)) + 2 * one_if(is_new(survey, x, y, 1, left.radius))
    if not sides:
        return 0
    normal = _normal(
        survey.frame, x, y, change(a, b), change(left.tone, right.tone), 1 + (right.x - left.x) // 8
    )
    if normal.x < 0.35:
        return 0  # nearly level: the shape has steeper sides to be found by
    left.width = right.width = max(1.0, step / contrast(a, b) * normal.x)
    middle = point(0.5 * (left.x + right.x) if right.x - left.x > 6 else x + 0.5, y)
    sides &= _validate(survey.frame, middle, normal, left, right, step > 77 + 3 * survey.busy)
    if sides & 1 and not _find_border(survey, left):
        sides -= 1
    if sides & 2 and not _find_border(survey, right):
        sides -= 2
    return sides


def _normal(frame: Frame, x: int, y: int, step: Colour, rise: Colour, reach: int) -> Point:
    """The direction in which the colour changes by `rise`."""
    falling = change(peek(frame, x + 1 - reach, y - reach), peek(frame, x + reach, y + reach))
    rising = change(peek(frame, x + 1 - reach, y + reach), peek(frame, x + reach, y - reach))
    down, up = agreement(falling, rise), agreement(rising, rise)
    across = 0.5 * (down + up) / (2 * reach - 1) + agreement(step, rise)
    return heading(point(0, 0), point(across, (down - up) / (2.0 * reach)))


def _validate(frame: Frame, middle: Point, normal: Point, left: Seed, right: Seed, lenient: bool) -> int:
    """Which sides keep their colour, and stay unlike the other, a little way along the edge."""
    sides = 3
    depth = 0.7 + 0.5 * left.width
    same = left.radius * left.radius * 0.35
    other = left.radius * left.radius * 1.0
    for way in range(-1, 2, 2):
        place = moved(middle, outward(normal), way * (1.9 + 0.5 * left.width))
        a, b = _sample(frame, left, place, normal, -depth), _sample(frame, right, place, normal, depth)
        holding = one_if(apart(a, left.tone) <= same and apart(b, left.tone) >= other)
        holding += 2 * one_if(apart(b, right.tone) <= same and apart(a, right.tone) >= other)
        if holding and lenient:
            return holding
        sides &= holding
        if not sides and not lenient:
            break
    return sides


def _sample(frame: Frame, seed: Seed, place: Point, normal: Point, depth: float) -> Colour:
    """The colour at some depth from the edge. A narrow band is easy to overshoot, so it gets a second try."""
    colour = peek_at(frame, moved(place, normal, depth))
    if seed.narrow and seed.contrast > 130:
        nearer = peek_at(frame, moved(place, normal, depth + seed.outward))
        if apart(nearer, seed.tone) < apart(colour, seed.tone):
            return nearer
    return colour


def _find_border(survey: Survey, seed: Seed) -> bool:
    """Moves a seed from its plateau to the last pixel of its region."""
    seed.x, seed.within = min(max(seed.x, 0), survey.frame.width - 1), 0
    for _ in range(64):
        if not holds(survey.frame, seed.x + seed.outward, seed.y):
            break
        seed.beyond = apart(read(survey.frame, seed.x + seed.outward, seed.y), seed.tone)
        if seed.beyond > seed.radius * seed.radius:
            side = one_if(seed.outward < 0)
            return is_new(survey, seed.x - side, seed.y, side, seed.radius)
        seed.x, seed.within = seed.x + seed.outward, seed.beyond
    return False
