# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return"
"""Keeps one form for each shape, however many times it was traced."""

import cython
from cython.cimports.foveal.engine.shapes.forms import signed_distance, station, stations_of
from cython.cimports.foveal.engine.shapes.records import (
    GROUP,
    MAX_FORMS,
    Form,
    Forms,
    Point,
    agreement,
    change,
    distance,
    point,
)
from cython.cimports.libc.math import sqrt


def iou(a: Form, b: Form) -> float:
    """Intersection over union of two bounding boxes, each padded by a pixel."""
    width = min(a.high.x, b.high.x) - max(a.low.x, b.low.x) + 2
    height = min(a.high.y, b.high.y) - max(a.low.y, b.low.y) + 2
    if width <= 0 or height <= 0:
        return 0
    return width * height / (_box_area(a) + _box_area(b) - width * height)


def _box_area(form: Form) -> float:
    return (form.high.x - form.low.x + 2) * (form.high.y - form.low.y + 2)


def merit(form: Form) -> float:
    return form.support - 0.02 * (form.count or 6) - 0.4 * form.error


def inset_of(outer: Form, inner: Form) -> float:
    """How far inside `outer` the outline of `inner` runs, or -9 if it keeps no even distance."""
    stations = stations_of(inner)
    total = squares = 0.0
    for number in range(stations):
        depth = -signed_distance(outer, station(inner, number, stations).centre)
        total, squares = total + depth, squares + depth * depth
    mean = total / stations
    allowed = 0.6 + 0.25 * abs(mean) + inner.error + outer.error
    return mean if squares / stations - mean * mean < allowed * allowed else -9


def add(forms: Forms, form: Form) -> None:
    """Non-maximum suppression: adds a form, or keeps a better duplicate."""
    index = next_near(forms, form, 0)
    while index < forms.count:
        other = cython.address(forms.at[index])
        if iou(form, other) > 0.7 and _is_same(form, other):
            if merit(form) > merit(other):
                form.track = max(form.track, other.track)
                put(forms, index, form)
            return
        index = next_near(forms, form, index + 1)
    put(forms, forms.count, form)


def _is_same(a: Form, b: Form) -> bool:
    """Whether they are two fits of one edge, not the two edges of a line."""
    if min(a.area, b.area) < 0.72 * max(a.area, b.area) or distance(a.centre, b.centre) > 0.15 * sqrt(a.area):
        return False
    inset = inset_of(a, b) if a.area > b.area else inset_of(b, a)
    return inset < 0.7 or (
        agreement(change(a.inside, a.outside), change(b.inside, b.outside)) > 0
        and inset < 0.5 * (a.width + b.width)
    )


def put(forms: Forms, index: int, form: Form) -> None:
    """Stores a form in place of another or, if there is room, after the last."""
    if index == MAX_FORMS:
        return
    group = index // GROUP
    low, high = form.low, form.high
    if index < forms.count or index % GROUP:
        low = point(min(low.x, forms.lows[group].x), min(low.y, forms.lows[group].y))
        high = point(max(high.x, forms.highs[group].x), max(high.y, forms.highs[group].y))
    forms.at[index], forms.lows[group], forms.highs[group] = form[0], low, high
    forms.count = max(forms.count, index + 1)


def next_near(forms: Forms, form: Form, index: int) -> int:
    """The first form from `index` on whose box meets this one's, or the count if there is none."""
    while index < forms.count:
        end = min((index // GROUP + 1) * GROUP, forms.count)
        if _meets(form, forms.lows[index // GROUP], forms.highs[index // GROUP]):
            for other in range(index, end):
                if _meets(form, forms.at[other].low, forms.at[other].high):
                    return other
        index = end
    return forms.count


def _meets(form: Form, low: Point, high: Point) -> bool:
    return max(low.y - form.high.y, form.low.y - high.y, low.x - form.high.x, form.low.x - high.x) < 2
