# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return"
"""Edge detection: finds a short straight edge between two lattice points, to seed a trace."""

import cython
from cython.cimports.foveal.engine.shapes.frame import FrameView, holds, peek, peek_at, read
from cython.cimports.foveal.engine.shapes.lattice import Lattice, differs
from cython.cimports.foveal.engine.shapes.records import (
    Colour,
    Edgel,
    Line,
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
)
from cython.cimports.foveal.engine.shapes.visited import is_new

WIDEST_BLOCK = cython.declare(cython.int, 8)  # pixels


def sharpest(frame: FrameView, y: int, left: int, right: int, a: Colour, b: Colour) -> Edgel:
    """Bisects towards the greater change."""
    while right - left > 1:
        middle = (left + right) >> 1
        colour = read(frame, middle, y)
        if apart(a, colour) > apart(colour, b):
            right, b = middle, colour
        else:
            left, a = middle, colour
    return Edgel(left, a, b, 0)


def is_open(lattice: Lattice, edge: Edgel, y: int) -> bool:
    """Whether an edge is sharp enough to seed a trace, and not yet fitted on both sides."""
    if apart(edge.left, edge.right) * 12 < lattice.least * lattice.least:
        return False
    return is_new(lattice, edge.x, y, 0, 4) or is_new(lattice, edge.x, y, 1, 4)


def conjecture(lattice: Lattice, edge: Edgel, y: int, left: Seed, right: Seed) -> int:
    """Seeds for each side of an edge. Sets bit 0 if `left` is worth a trace, and bit 1 if `right` is."""
    left.contrast = left.width = 0
    if not is_open(lattice, edge, y):
        return 0
    left.x, left.y, left.tone, left.outward = edge.x, y, edge.left, 1
    right.x, right.y, right.tone, right.outward = edge.x + 1, y, edge.right, -1
    _climb(lattice.frame, left, edge.right)
    _climb(lattice.frame, right, left.tone)
    block = 0
    if right.x == left.x + 1 and edge.busy < 4:
        block = max(
            _pass_blocks(lattice.frame, left, edge.right), _pass_blocks(lattice.frame, right, edge.left)
        )
    if not differs(lattice, left.tone, right.tone, edge.busy):
        return 0
    left.contrast = right.contrast = contrast(left.tone, right.tone)
    left.other, right.other = right.tone, left.tone
    left.alone = right.alone = edge.busy < 4 and left.contrast > 60
    left.radius = right.radius = 0.42 * left.contrast
    # Right sides alone meet every shape twice, from within and from without. Only a strong edge gets both.
    is_strong = one_if(left.contrast > 200 + 2.6 * edge.busy or _is_fine(left, right))
    sides = one_if(is_strong and is_new(lattice, edge.x, y, 0, left.radius))
    sides += 2 * one_if(is_new(lattice, edge.x, y, 1, right.radius))
    if block:
        left.width = right.width = 1.0 + 1.5 * block
    elif sides:
        sides &= _validate(lattice.frame, edge, left, right)
    return one_if(sides & 1 and _find_border(lattice, left)) + 2 * one_if(
        sides & 2 and _find_border(lattice, right)
    )


def _climb(frame: FrameView, seed: Seed, other: Colour) -> None:
    """Moves a seed along its row for as long as its colour still departs from `other`."""
    stride = 1
    seed.narrow = False
    for count in range(6):
        colour = peek(frame, seed.x - seed.outward * stride, seed.y)
        rise = change(other, seed.tone)
        gain = agreement(change(seed.tone, colour), rise)
        if gain < 0.12 * agreement(rise, rise):
            seed.narrow = gain < -0.25 * agreement(rise, rise)
            return
        seed.x -= seed.outward * stride
        seed.tone = colour
        stride *= 2 if count else 1


def _pass_blocks(frame: FrameView, seed: Seed, other: Colour) -> int:
    """Moves a seed past the flat blocks of an edge whose pixels were enlarged. Gives their width, or 0."""
    if apart(peek(frame, seed.x - seed.outward, seed.y), seed.tone):
        return 0
    far = seed.x - seed.outward * 2 * WIDEST_BLOCK
    beyond = peek(frame, far, seed.y)
    gain = agreement(change(seed.tone, beyond), change(other, seed.tone))
    if gain <= 0 or gain < 0.9 * contrast(seed.tone, beyond) * contrast(other, seed.tone):
        return 0
    width = 2
    while width <= WIDEST_BLOCK and not apart(peek(frame, seed.x - seed.outward * width, seed.y), seed.tone):
        width += 1
    for blocks in range(-3, 4 if width <= WIDEST_BLOCK else -3):
        colour = peek(frame, seed.x, seed.y + blocks * width)
        if min(apart(colour, other), apart(colour, seed.tone), apart(colour, beyond)):
            seed.x, seed.tone = far, beyond  # a border or a gap would have kept its one colour
            return width
    return 0


def _is_fine(left: Seed, right: Seed) -> bool:
    """Whether the edge is part of a bold pattern of narrow bands, such as print."""
    return (left.narrow or right.narrow) and left.contrast > 110


def _validate(frame: FrameView, edge: Edgel, left: Seed, right: Seed) -> int:
    """The sides on which nearby pixels confirm the edge. A stronger edge needs fewer checks."""
    normal = _normal(frame, edge, left, right)
    if normal.x < (0.1 if left.alone else 0.4):
        return 0  # nearly level: most shapes have steeper sides to be found by
    spread = left.contrast / contrast(edge.left, edge.right)
    left.width = right.width = max(1.0, spread * normal.x)
    if left.contrast < 10 * left.width and left.contrast < 60:
        return 0  # faint and soft, as shadows are
    middle = point(0.5 * (left.x + right.x) if right.x - left.x > 6 else edge.x + 0.5, left.y)
    line = Line(middle, point(-normal.y, normal.x), 0)
    if normal.x < 0.4 and not (_is_plateau(frame, line, left) and _is_plateau(frame, line, right)):
        return 0
    if left.contrast > 100 + 6.5 * edge.busy or (left.alone and spread < 1.02):  # strong, or aliased
        return _roomy_sides(frame, line, left, right)
    sides = _holding(frame, line, -1, left, right)
    if left.contrast > 50 + 3.9 * edge.busy:
        sides = sides or _holding(frame, line, 1, left, right)
    elif sides:
        sides &= _holding(frame, line, 1, left, right)
    if not sides or (left.narrow and right.narrow and left.contrast > 160):
        return sides
    if not _goes_on(frame, line, left, right):
        return 0
    return sides & _roomy_sides(frame, line, left, right)


def _normal(frame: FrameView, edge: Edgel, left: Seed, right: Seed) -> Point:
    """The direction in which the colour changes from the left seed's to the right one's."""
    x, y, reach, rise = edge.x, left.y, 1 + (right.x - left.x) // 8, change(left.tone, right.tone)
    falling = change(peek(frame, x + 1 - reach, y - reach), peek(frame, x + reach, y + reach))
    rising = change(peek(frame, x + 1 - reach, y + reach), peek(frame, x + reach, y - reach))
    down, up = agreement(falling, rise), agreement(rising, rise)
    across = 0.5 * (down + up) / (2 * reach - 1) + agreement(change(edge.left, edge.right), rise)
    return heading(point(0, 0), point(across, (down - up) / (2.0 * reach)))


def _holding(frame: FrameView, line: Line, way: int, left: Seed, right: Seed) -> int:
    """The sides that keep their colour, and stay unlike the other, a little way along the edge."""
    line.centre = moved(line.centre, line.along, way * (1.9 + 0.5 * left.width))
    a, b = _beside(frame, line, left), _beside(frame, line, right)
    limit = left.radius * left.radius
    same = limit * (0.78 if _is_fine(left, right) else 0.35)
    return one_if(apart(a, left.tone) <= same and apart(b, left.tone) >= limit) + 2 * one_if(
        apart(b, right.tone) <= same and apart(a, right.tone) >= limit
    )


def _beside(frame: FrameView, line: Line, seed: Seed) -> Colour:
    """The colour on a seed's side of a line. A narrow band is easy to overshoot, so it gets a second try."""
    depth = 0.7 + 0.5 * seed.width
    colour = _within(frame, line, seed, depth)
    if seed.narrow and seed.contrast > 110:
        nearer = _within(frame, line, seed, depth - 1)
        if apart(nearer, seed.tone) < apart(colour, seed.tone):
            return nearer
    return colour


def _within(frame: FrameView, line: Line, seed: Seed, depth: float) -> Colour:
    return peek_at(frame, moved(line.centre, outward(line.along), -seed.outward * depth))


def _goes_on(frame: FrameView, line: Line, left: Seed, right: Seed) -> bool:
    """Whether the edge is still there half a short side away, in either direction."""
    middle, depth, limit = line.centre, 0.95 + 0.5 * left.width, 0.8 * left.radius * left.radius
    for way in range(-1, 2, 2):
        line.centre = moved(middle, line.along, way * (5.5 + 0.5 * left.width))
        if (
            apart(_within(frame, line, left, depth), left.tone) < limit
            and apart(_within(frame, line, right, depth), right.tone) < limit
        ):
            return True
    return False


def _roomy_sides(frame: FrameView, line: Line, left: Seed, right: Seed) -> int:
    return one_if(_is_roomy(frame, line, left)) + 2 * one_if(_is_roomy(frame, line, right))


def _is_roomy(frame: FrameView, line: Line, seed: Seed) -> bool:
    """Whether a region is deeper than a twig or a crack."""
    colour = _within(frame, line, seed, 2.3 + 0.5 * seed.width)
    return apart(colour, seed.tone) < 3.5 * seed.radius * seed.radius


def _is_plateau(frame: FrameView, line: Line, seed: Seed) -> bool:
    """Whether a seed has its region's colour. Along a level edge, the climb may stop half way."""
    return (
        apart(_within(frame, line, seed, 2.3 + 0.5 * seed.width), seed.tone) < 0.3 * seed.radius * seed.radius
    )


def _is_tinged(frame: FrameView, seed: Seed) -> bool:
    """Whether a seed's row lies in the smear of a level edge. A later one will have a truer colour."""
    below = peek(frame, seed.x - 2 * seed.outward, seed.y + 3)
    return (
        not seed.narrow
        and apart(below, seed.tone) > 0.36 * seed.radius * seed.radius
        and apart(below, seed.other) > seed.contrast * seed.contrast
    )


def _find_border(lattice: Lattice, seed: Seed) -> bool:
    """Moves a seed from its plateau to the last pixel of its region."""
    if seed.alone and _is_tinged(lattice.frame, seed):
        return False
    seed.x, seed.within = min(max(seed.x, 0), lattice.frame.width - 1), 0
    for _ in range(64):
        if not holds(lattice.frame, seed.x + seed.outward, seed.y):
            break
        seed.beyond = apart(read(lattice.frame, seed.x + seed.outward, seed.y), seed.tone)
        if seed.beyond > seed.radius * seed.radius:
            side = one_if(seed.outward < 0)
            return is_new(lattice, seed.x - side, seed.y, side, seed.radius)
        seed.x, seed.within = seed.x + seed.outward, seed.beyond
    return False
