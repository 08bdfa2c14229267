# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return"
"""Occlusion: restores a polygon's corners behind another shape."""

import cython
from cython.cimports.foveal.engine.shapes.deduplicate import next_near
from cython.cimports.foveal.engine.shapes.forms import corner, measure, signed_distance
from cython.cimports.foveal.engine.shapes.polygons import intersection
from cython.cimports.foveal.engine.shapes.records import (
    Form,
    Forms,
    Line,
    Point,
    between,
    distance,
    dot,
    heading,
    minus,
    moved,
)


def restore_corners(forms: Forms, form: Form) -> None:
    """Replaces each side that is an occluder's edge by a corner."""
    index = 0
    while index < form.count and form.count > 3:
        a, b = corner(form, index + form.count - 1), form.corners[index]
        c, d = corner(form, index + 1), corner(form, index + 2)
        tip = intersection(Line(a, heading(a, b), 0), Line(d, heading(c, d), 0))
        on, back = dot(minus(tip, b), heading(a, b)), dot(minus(c, tip), heading(c, d))
        if (
            0 < on < 0.8 * distance(a, b)
            and 0 < back < 0.8 * distance(c, d)
            and _is_occluded(forms, form, b, c, tip)
        ):
            _restore(form, index, tip)
        index += 1


def _is_occluded(forms: Forms, form: Form, start: Point, end: Point, tip: Point) -> bool:
    """Whether a shape holds `tip`, and its outline runs along a side and on past an end."""
    along, allowed = heading(start, end), 1.5 + form.width
    index = next_near(forms, form, 0)
    while index < forms.count:
        occluder = cython.address(forms.at[index])
        index = next_near(forms, form, index + 1)
        if signed_distance(occluder, tip) > -1.5 or signed_distance(occluder, form.centre) < 0:
            continue
        near, far = between(start, end, 0.2), between(start, end, 0.8)
        side = max(abs(signed_distance(occluder, near)), abs(signed_distance(occluder, far)))
        past = min(
            abs(signed_distance(occluder, moved(start, along, -2 * allowed))),
            abs(signed_distance(occluder, moved(end, along, 2 * allowed))),
        )
        if max(side, past) < allowed:
            return True
    return False


def _restore(form: Form, side: int, tip: Point) -> None:
    """Replaces a side by the corner that it cut off."""
    seen = form.support * form.perimeter - distance(form.corners[side], corner(form, side + 1))
    gone = (side + 1) % form.count
    form.corners[side] = tip
    form.inferred_corners |= 1 << side
    for index in range(gone, form.count - 1):
        form.corners[index] = form.corners[index + 1]
    form.count -= 1
    form.inferred_corners = _without(form.inferred_corners, gone)
    form.inferred_sides = _without(
        form.inferred_sides & ~(1 << side) | (form.inferred_sides >> gone & 1) << side, gone
    )
    form.frame_sides = _without(
        form.frame_sides & ~(1 << side) | (form.frame_sides >> gone & 1) << side, gone
    )
    measure(form)
    form.support = max(seen / form.perimeter, 0.01)


def _without(bits: int, index: int) -> int:
    return bits & (1 << index) - 1 | bits >> index + 1 << index
