# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return"
"""Tests last frame's shapes against this frame."""

from cython.cimports.foveal.engine.shapes.forms import is_simple, shift, station, thickness
from cython.cimports.foveal.engine.shapes.frame import FrameView, peek_at
from cython.cimports.foveal.engine.shapes.lattice import Lattice
from cython.cimports.foveal.engine.shapes.probes import refit
from cython.cimports.foveal.engine.shapes.records import (
    BOTH_SIDES,
    Colour,
    Colours,
    Form,
    Point,
    apart,
    contrast,
    distance,
    dot,
    moved,
    one_if,
)
from cython.cimports.foveal.engine.shapes.visited import note_between
from cython.cimports.libc.math import sqrt


def witness(frame: FrameView, form: Form, number: int) -> Colour:
    """The colour of one of twelve pixels on the outline, which the least movement changes."""
    return peek_at(frame, station(form, number, 12).centre)


def is_unmoved(frame: FrameView, form: Form, witnesses: Colours) -> bool:
    limit = max(0.2 * form.contrast, 10.0)
    for number in range(12):
        if apart(witness(frame, form, number), witnesses[number]) > limit * limit:
            return False
    return True


def relocate(frame: FrameView, form: Form, travel: Point, refitted: Form) -> float:
    """Refits a form about where `travel` takes it. Gives the share of its support that it keeps."""
    refitted[0] = form[0]
    shift(refitted, travel)
    if not (frame.width > refitted.centre.x > 0 and frame.height > refitted.centre.y > 0):
        return 0
    refitted.inferred_sides = 0
    search = min(2.5 + 0.15 * sqrt(dot(travel, travel)), 0.3 * thickness(form))
    if not refit(frame, refitted, search) or not is_simple(refitted):
        return 0
    if abs(refitted.area - form.area) > 0.15 * form.area or refitted.plain_in < form.plain_in - 0.25:
        return 0
    if contrast(refitted.inside, form.inside) > 0.3 * form.contrast:
        return 0
    if contrast(form.colour, form.inside) > 0.3 * form.contrast:
        refitted.colour = form.colour  # the probes see only the line round it
    return refitted.support / max(form.support, 0.9)


def mark_form(lattice: Lattice, form: Form) -> None:
    """Keeps the search off an outline that is already accounted for."""
    corners = form.count or 24
    before = form.corners[corners - 1] if form.count else station(form, 23, 24).centre
    for index in range(corners):
        here = form.corners[index] if form.count else station(form, index, 24).centre
        note_between(lattice, before, here, BOTH_SIDES, 0)
        before = here


def match_cost(form: Form, travel: Point, found: Form) -> float:
    """The cost of matching a new form to a lost one expected to `travel`. Over 1, it is another shape."""
    reach = 12 + 1.3 * sqrt(max(form.area, found.area)) + 0.5 * sqrt(dot(travel, travel))
    away = distance(moved(form.centre, travel, 1), found.centre) / reach
    resized = 1 - min(form.area, found.area) / max(form.area, found.area)
    recoloured = contrast(form.colour, found.colour) / (30 + min(form.contrast, found.contrast))
    if form.cut or found.cut:
        return away + 0.2 * resized + recoloured
    return away + 0.8 * resized + recoloured + 0.15 * one_if(form.count != found.count)
