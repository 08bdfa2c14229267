# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, no-any-return"
"""Keeps one form for each shape, however many of its edges were walked."""

import cython
from cython.cimports.foveal.engine.shapes.records import MAX_FORMS, Form, Forms


def overlap(a: Form, b: Form) -> float:
    """Intersection over union of two bounding boxes."""
    width = min(a.high.x, b.high.x) - max(a.low.x, b.low.x)
    height = min(a.high.y, b.high.y) - max(a.low.y, b.low.y)
    if width <= 0 or height <= 0:
        return 0
    both = (a.high.x - a.low.x) * (a.high.y - a.low.y) + (b.high.x - b.low.x) * (b.high.y - b.low.y)
    return width * height / (both - width * height)


def _merit(form: Form) -> float:
    return form.support - 0.03 * (form.count or 4) - 0.2 * form.error


def add(forms: Forms, form: Form) -> None:
    """Adds a form, unless a better one of the same shape is there."""
    for index in range(forms.count):
        other = cython.address(forms.at[index])
        if overlap(form, other) > 0.7 and min(form.area, other.area) > 0.72 * max(form.area, other.area):
            if _merit(form) > _merit(other):
                other[0] = form[0]
            return
    if forms.count < MAX_FORMS:
        forms.at[forms.count] = form[0]
        forms.count += 1
