# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, no-any-return"
"""Conjecture and validate: from two lattice points that differ to a short straight edge between them."""

import cython
import numpy as np
from cython.cimports.foveal.engine.shapes.frame import Frame, holds, peek, peek_at, read
from cython.cimports.foveal.engine.shapes.records import (
    Colour,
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

LEAST_CONTRAST = cython.declare(cython.int, 12)  # of an edge, in grey levels


class Survey:
    """The lattice over one frame, and what has been tried on its rows.

    `tried[row, x // 2, side]` is 256 less the smallest radius with which a walk has passed there.
    """

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.shift = 2 if frame.width * frame.height <= 320 * 320 else 3  # the spacing is 4 or 8 pixels
        self.least = LEAST_CONTRAST
        self.tried = np.zeros(((frame.height >> self.shift) + 1, frame.width // 2 + 2, 2), np.uint8)


def note(survey: Survey, x: int, y: int, side: int, radius: float) -> None:
    """Records that a walk crossed a lattice row between x and x + 1, with its region on one side."""
    if x >= 0:
        mark = 256 - min(max(whole(radius), 1), 255)
        row = y >> survey.shift
        survey.tried[row, x >> 1, side] = max(survey.tried[row, x >> 1, side], mark)


def is_lattice_row(survey: Survey, y: int) -> bool:
    spacing = 1 << survey.shift
    return y & (spacing - 1) == spacing >> 1


def is_new(survey: Survey, x: int, y: int, side: int, radius: float) -> bool:
    """A border is worth walking again only with a much stricter idea of the region's colour."""
    row = y >> survey.shift
    mark = max(survey.tried[row, max(x - 1, 0) >> 1, side], survey.tried[row, (x + 1) >> 1, side])
    return mark == 0 or radius < 0.7 * (256 - mark)


def differs(survey: Survey, a: Colour, b: Colour) -> bool:
    """Whether two colours are far enough apart for an edge. Bright parts of a picture vary more."""
    least = survey.least + (min(a.luma, b.luma) >> 3)
    return apart(a, b) > least * least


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
    for count in range(6):
        colour = peek(frame, seed.x + step * stride, seed.y)
        rise = change(other, seed.tone)
        if agreement(change(seed.tone, colour), rise) < 0.12 * agreement(rise, rise):
            return
        seed.x += step * stride
        seed.tone = colour
        stride *= 2 if count else 1


def conjecture(survey: Survey, x: int, y: int, left: Seed, right: Seed) -> int:
    """Seeds for each side of the edge after pixel x. Sets bit 0 if `left` holds, and bit 1 if `right`."""
    if not (is_new(survey, x, y, 0, 4) or is_new(survey, x, y, 1, 4)):
        return 0
    a, b = read(survey.frame, x, y), read(survey.frame, x + 1, y)
    if apart(a, b) * 9 < survey.least * survey.least:
        return 0
    left.x, left.y, left.tone, left.outward = x, y, a, 1
    right.x, right.y, right.tone, right.outward = x + 1, y, b, -1
    plateau(survey.frame, left, -1, b)
    plateau(survey.frame, right, 1, left.tone)
    if not differs(survey, left.tone, right.tone):
        return 0
    step = contrast(left.tone, right.tone)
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
    sides &= _validate(survey.frame, middle, normal, left, right)
    if sides & 1 and not _find_border(survey.frame, left):
        sides -= 1
    if sides & 2 and not _find_border(survey.frame, right):
        sides -= 2
    return sides


def _normal(frame: Frame, x: int, y: int, step: Colour, rise: Colour, reach: int) -> Point:
    """The direction in which the colour changes by `rise`."""
    falling = change(peek(frame, x + 1 - reach, y - reach), peek(frame, x + reach, y + reach))
    rising = change(peek(frame, x + 1 - reach, y + reach), peek(frame, x + reach, y - reach))
    down, up = agreement(falling, rise), agreement(rising, rise)
    across = 0.5 * (down + up) / (2 * reach - 1) + agreement(step, rise)
    return heading(point(0, 0), point(across, (down - up) / (2.0 * reach)))


def _validate(frame: Frame, middle: Point, normal: Point, left: Seed, right: Seed) -> int:
    """Which sides keep their colour, and stay unlike the other, a little way along the edge."""
    sides = 3
    depth = 0.7 + 0.5 * left.width
    same = left.radius * left.radius * 0.7
    other = left.radius * left.radius * 1.5
    for way in range(-1, 2, 2):
        place = moved(middle, outward(normal), way * (2.5 + 0.5 * left.width))
        a, b = peek_at(frame, moved(place, normal, -depth)), peek_at(frame, moved(place, normal, depth))
        if apart(a, left.tone) > same or apart(b, left.tone) < other:
            sides &= 2
        if apart(b, right.tone) > same or apart(a, right.tone) < other:
            sides &= 1
        if not sides:
            break
    return sides


def _find_border(frame: Frame, seed: Seed) -> bool:
    """Moves a seed from its plateau to the last pixel of its region."""
    seed.x = min(max(seed.x, 0), frame.width - 1)
    for _ in range(64):
        if not holds(frame, seed.x + seed.outward, seed.y):
            break
        if apart(read(frame, seed.x + seed.outward, seed.y), seed.tone) >= seed.radius * seed.radius:
            return True
        seed.x += seed.outward
    return False
