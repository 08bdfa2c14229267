# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return, name-defined"
# ruff: noqa: F821  # visited.pxd defines the functions that are called most
"""Where traces have crossed the lattice, so that no border is traced again needlessly."""

from cython.cimports.foveal.engine.shapes.lattice import Lattice, mark_at
from cython.cimports.foveal.engine.shapes.records import BOTH_SIDES, Point, one_if, whole


def note_between(lattice: Lattice, a: Point, b: Point, side: int, radius: float) -> int:
    """Notes every lattice row that a straight stretch crosses, and counts those crossed before."""
    repeats = 0
    spacing = 1 << lattice.shift
    y = (whole(max(min(a.y, b.y), 0.0) + 0.99) + spacing // 2 - 1 & -spacing) + spacing // 2
    last = min(whole(max(a.y, b.y)), lattice.frame.height - 1)
    slope = (b.x - a.x) / (b.y - a.y) if y <= last and a.y != b.y else 0.0
    while y <= last:
        x = whole(a.x + slope * (y - a.y))
        repeats += note(lattice, x, y, side & 1, radius)
        if side == BOTH_SIDES:
            note(lattice, x, y, 1, radius)
        y += spacing
    return repeats


def is_fitted(lattice: Lattice, left: int, right: int, y: int) -> bool:
    """Whether a shape's outline crosses this part of a lattice row, with nothing to find on either side."""
    found, x = 0, left + 1 & -2  # only marks that are wholly within it: the next shape may start just beyond
    while x + 1 < right:
        found |= one_if(mark_at(lattice, x, y, 0)[0] & mark_at(lattice, x, y, 1)[0] == 255)
        x += 2
    return found > 0
