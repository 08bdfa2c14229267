# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return"
"""Relates forms that lie within each other: the two edges of a line, or shapes and their union."""

import cython
from cython.cimports.foveal.engine.shapes.deduplicate import add, inset_of, iou, merit, next_near, put
from cython.cimports.foveal.engine.shapes.forms import (
    grow,
    is_convex,
    signed_distance,
    station,
    stations_of,
    thickness,
)
from cython.cimports.foveal.engine.shapes.frame import FrameView, peek_at
from cython.cimports.foveal.engine.shapes.occlusion import restore_corners
from cython.cimports.foveal.engine.shapes.probes import typical
from cython.cimports.foveal.engine.shapes.records import (
    Colour,
    Form,
    Forms,
    agreement,
    change,
    contrast,
    moved,
    one_if,
    outward,
)
from cython.cimports.foveal.engine.shapes.rims import find_rim
from cython.cimports.libc.math import sqrt


def tidy(frame: FrameView, forms: Forms) -> None:
    """Relates the fresh forms to the others, and drops those that are only a by-product."""
    rim = cython.declare(Form)
    for index in range(forms.count):
        if forms.at[index].fresh and find_rim(frame, cython.address(forms.at[index]), cython.address(rim)):
            add(forms, cython.address(rim))
    for index in range(forms.count):
        if forms.at[index].fresh:
            _look_within(frame, cython.address(forms.at[index]))
    for index in range(forms.count):
        if forms.at[index].fresh:
            _pair_up(frame, forms, cython.address(forms.at[index]))
    for index in range(forms.count):
        form = cython.address(forms.at[index])
        if (
            form.support
            and form.fresh
            and (_is_fringe(forms, form) or (form.plain_in < 0.97 and _is_union(forms, form)))
        ):
            form.support = 0
    _compact(forms)
    for index in range(forms.count):
        form = cython.address(forms.at[index])
        if form.fresh:
            restore_corners(forms, form)
        form.fresh = False


def _compact(forms: Forms) -> None:
    """Removes the dropped forms, which are those with no support."""
    count, forms.count = forms.count, 0
    for index in range(count):
        if forms.at[index].support:
            put(forms, forms.count, cython.address(forms.at[index]))


def _pair_up(frame: FrameView, forms: Forms, form: Form) -> None:
    index = next_near(forms, form, 0)
    while index < forms.count and form.support:
        other = cython.address(forms.at[index])
        if other.support and iou(form, other) > 0.25:
            if other.area < form.area:
                _pair(frame, forms, form, other)
            elif other.area > form.area and not other.fresh:
                _pair(frame, forms, other, form)
        index = next_near(forms, form, index + 1)


def _colour_within(frame: FrameView, form: Form, depth: float) -> Colour:
    colours = cython.declare(Colour[6])
    for number in range(6):
        place = station(form, number, 6)
        colours[number] = peek_at(frame, moved(place.centre, outward(place.along), -depth))
    return typical(colours, 6)


def _look_within(frame: FrameView, form: Form) -> None:
    """Sets `stroke` and `colour` from deeper in, past any thin border."""
    depth = 2.5 + form.width
    if thickness(form) > 5 * depth:
        fill = _colour_within(frame, form, depth)
        form.stroke = contrast(fill, form.outside) < 0.25 * form.contrast and _is_plain(
            frame, form, depth, fill
        )
        form.colour = form.inside if form.stroke else fill


def _is_plain(frame: FrameView, form: Form, depth: float, colour: Colour) -> bool:
    """Whether a form has one colour for some way in from `depth`."""
    stations, odd = stations_of(form), 0
    for number in range(stations):
        place = station(form, number, stations)
        deeper = depth + (0.04 + 0.07 * (number % 3)) * thickness(form)
        odd += one_if(
            contrast(peek_at(frame, moved(place.centre, outward(place.along), -deeper)), colour)
            > 0.4 * form.contrast
        )
    return 6 * odd <= stations


def _pair(frame: FrameView, forms: Forms, outer: Form, inner: Form) -> None:
    """The two edges of a drawn line, or of a thin border, are one shape."""
    inset = inset_of(outer, inner)
    if inset < 0:
        return
    size = thickness(inner)
    if inset > 0.6 * size:
        return
    step = contrast(inner.inside, outer.outside)
    is_thin = one_if(inset < 0.095 * size)
    band = contrast(inner.outside, outer.outside)
    is_halo = one_if((is_thin or (inset < 3 and _is_smear(outer, inner))) and band < 0.4 * inner.contrast)
    if is_halo or (is_thin and outer.plain_out < 0.7 <= inner.plain_out) or _is_hemmed_in(forms, outer):
        outer.support = 0  # a shadow, a bevel, or the gap between neighbours
        return
    if step < 0.3 * inner.contrast and (
        is_thin or (inset < 0.35 * size and _is_plain(frame, inner, inner.width, inner.inside))
    ):
        outer.stroke, outer.colour = True, inner.outside
    elif not is_thin:
        outer.colour, outer.stroke = inner.outside, False
        if inset < 0.2 * size and outer.count == inner.count and iou(outer, inner) > 0.68:
            outer.support = 0  # a narrow margin is no shape of its own
        return
    elif step > 0.85 * (inner.contrast + band) and inner.contrast > band:
        outer.support = 0  # a step on the way from the shape's colour to the ground's
        return
    else:
        outer.colour = inner.colour
    if outer.count != inner.count and merit(inner) > merit(outer) and inner.count < outer.count:
        inner.colour, inner.stroke = outer.colour, outer.stroke
        grow(inner, inset)
        outer.support = 0
    else:
        outer.track = max(outer.track, inner.track)
        inner.support = 0


def _is_smear(outer: Form, inner: Form) -> bool:
    """Whether the band between them is the ground, tinged with the shape's hue as JPEG and video leave it."""
    tinge, hue = change(outer.outside, inner.outside), change(outer.outside, inner.inside)
    hue.luma = 0
    return agreement(tinge, hue) > 0.7 * sqrt(
        1.0 * agreement(tinge, tinge) * max(agreement(hue, hue), agreement(tinge, tinge))
    )


def _is_hemmed_in(forms: Forms, form: Form) -> bool:
    """Whether much of the outline belongs to the shapes beside it."""
    stations, shared, index = stations_of(form), 0, next_near(forms, form, 0)
    while index < forms.count:
        other = cython.address(forms.at[index])
        index = next_near(forms, form, index + 1)
        if signed_distance(form, other.centre) > 0 and signed_distance(other, form.centre) > 0:
            for number in range(stations):
                shared += one_if(abs(signed_distance(other, station(form, number, stations).centre)) < 1.5)
    return shared > 0.4 * stations


def _is_fringe(forms: Forms, form: Form) -> bool:
    """Whether it is only a strip of a larger shape's wide edge, such as a row of enlarged pixels."""
    size = thickness(form)
    index = next_near(forms, form, 0) if size < 17 and form.count == 4 else forms.count
    while index < forms.count:
        other = cython.address(forms.at[index])
        is_thin = one_if(size < 2.2 * other.width and other.area > 4 * form.area)
        if is_thin and abs(signed_distance(other, form.centre)) < 0.6 * other.width:
            return True
        index = next_near(forms, form, index + 1)
    return False


def _is_union(forms: Forms, form: Form) -> bool:
    """Whether its outline is only that of smaller shapes within it, taken together."""
    shared = cython.declare(cython.longlong, 0)
    stations, parts, index = stations_of(form), 0, next_near(forms, form, 0)
    while index < forms.count:
        part = cython.address(forms.at[index])
        index = next_near(forms, form, index + 1)
        if part.support and part.area < 0.97 * form.area and signed_distance(form, part.centre) < 0:
            before = shared
            for number in range(stations):
                place = station(form, number, stations).centre
                if abs(signed_distance(part, place)) < 1.5 + 0.5 * form.width:
                    shared |= cython.cast(cython.longlong, 1) << number
            parts += one_if(shared != before)
    count = 0
    for number in range(stations if parts else 0):
        count += shared >> number & 1
    if is_convex(form):
        return parts > 1 and count > 0.85 * stations and form.plain_in < 0.9
    return count > (0.6 if parts > 1 else 0.4) * stations
