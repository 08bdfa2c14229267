# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, no-any-return"
"""Decides what a trail is the outline of: a polygon, an ellipse, several shapes that touch, or nothing."""

import cython
from cython.cimports.foveal.engine.shapes.ellipses import partial_ellipse, whole_ellipse
from cython.cimports.foveal.engine.shapes.forms import corner, thickness
from cython.cimports.foveal.engine.shapes.frame import Frame
from cython.cimports.foveal.engine.shapes.gather import add
from cython.cimports.foveal.engine.shapes.pieces import join, settle, split
from cython.cimports.foveal.engine.shapes.polygons import close_polygon, drop_weak, mark_frame
from cython.cimports.foveal.engine.shapes.probes import refit
from cython.cimports.foveal.engine.shapes.records import Form, Forms, Pieces, Trail, distance, one_if


def explain(frame: Frame, trail: Trail, forms: Forms) -> bool:
    """Adds the shapes that the trail outlines. True if it was all one whole shape."""
    pieces = cython.declare(Pieces)
    form = cython.declare(Form)
    if not split(trail, 0.8 + 0.05 * trail.width, cython.address(pieces)):
        return False
    if _choose(frame, trail, cython.address(pieces), cython.address(form)):
        add(forms, cython.address(form))
        return trail.closed and form.support > 0.9
    return False


def _choose(frame: Frame, trail: Trail, pieces: Pieces, form: Form) -> bool:
    oval = cython.declare(Form)
    sides = cython.declare(Pieces)
    mark_frame(frame, trail, pieces)
    is_round = one_if(trail.closed and whole_ellipse(trail, cython.address(oval)))
    is_round = one_if(
        is_round and oval.error < min(0.2 + 0.02 * oval.oval.minor, 0.06 * oval.oval.minor + 0.06)
    )
    _copy(pieces, cython.address(sides))
    is_polygon = _polygon(trail, cython.address(sides), 1, form)
    if is_round and not (is_polygon and form.error < 0.55 * oval.error and form.support > 0.9):
        form[0] = oval
        return _confirm(frame, trail, form)
    if (
        not (is_polygon and form.support > 0.9 and form.error < 0.2 and form.count < 7)
        and partial_ellipse(trail, pieces, cython.address(oval))
        and oval.support > 0.62
        and oval.error < 0.2 + 0.005 * oval.oval.minor
        and not (is_polygon and form.error < 0.6 * oval.error and form.support > oval.support)
    ):
        form[0] = oval
        return _confirm(frame, trail, form)
    return is_polygon and _confirm(frame, trail, form)


def _copy(pieces: Pieces, copy: Pieces) -> None:
    copy.count = pieces.count
    for index in range(pieces.count):
        copy.at[index] = pieces.at[index]


def _polygon(trail: Trail, pieces: Pieces, slack: float, form: Form) -> bool:
    join(trail, pieces, slack)
    settle(trail, pieces)
    join(trail, pieces, slack)
    drop_weak(trail, pieces, 3.5 + 0.5 * trail.width)
    return close_polygon(trail, pieces, form) and _is_plausible(form)


def _is_plausible(form: Form) -> bool:
    """The more corners and the fewer pixels a polygon has, the more exactly it must fit."""
    side = form.perimeter / form.count
    if form.support < (0.75 if form.count <= 6 else 0.92) or side < 7 + 0.4 * form.count:
        return False
    on_frame = 0.0
    for index in range(form.count):
        a, b = form.corners[index], corner(form, index + 1)
        on_frame += distance(a, b) * (form.frame_sides >> index & 1)
    return on_frame < 0.4 * form.perimeter and form.error < 0.1 + 0.04 * side / form.count


def _confirm(frame: Frame, trail: Trail, form: Form) -> bool:
    form.tone, form.facing, form.width, form.contrast = trail.tone, trail.facing, trail.width, 0
    form.stroke, form.track = False, -1
    followed = form.support
    if not refit(frame, form, 0) or form.support < 0.8 * followed:
        return False
    form.support = min(form.support, followed)
    return thickness(form) > 6
