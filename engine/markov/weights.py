"""Learned weights, kept as shifts from the priors so that editing a prior still has its effect."""

from collections.abc import Iterable
from typing import Annotated, Any

import msgspec

from ..errors import FovealError
from .syntax import MAX_WEIGHT

Weights = dict[str, Any]  # a `_Stored`, as JSON would hold it

# A rule's text, and either the text of one of its priors or the constants of its + variables.
Key = tuple[str, str | tuple[str, ...]]

VERSION = 1

_Shift = Annotated[float, msgspec.Meta(ge=-2 * MAX_WEIGHT, le=2 * MAX_WEIGHT)]


class _Stored(msgspec.Struct, forbid_unknown_fields=True):
    version: Annotated[int, msgspec.Meta(ge=VERSION, le=VERSION)] = VERSION
    rules: dict[str, list[tuple[str | tuple[str, ...], _Shift]]] = {}
    lessons: list[int] = []  # checksums of the labels that they were learned from


def shifts_of(weights: Weights | None) -> dict[Key, float]:
    return {(rule, which): shift for rule, rows in _checked(weights).rules.items() for which, shift in rows}


def lessons_of(weights: Weights | None) -> list[int]:
    return _checked(weights).lessons


def weights_of(shifts: dict[Key, float], lessons: Iterable[int] = ()) -> Weights:
    rules: dict[str, list[Any]] = {}
    for (rule, which), shift in shifts.items():
        rules.setdefault(rule, []).append([which if isinstance(which, str) else list(which), shift])
    return {"version": VERSION, "rules": rules, "lessons": sorted(lessons)}


def without_person(weights: Weights, person: str) -> Weights:
    """The same weights with no trace of one person. The next learning run will replace them."""
    shifts = shifts_of(weights).items()
    return weights_of({key: s for key, s in shifts if isinstance(key[1], str) or person not in key[1]})


def _checked(weights: Weights | None) -> _Stored:
    try:
        return msgspec.convert(weights or {}, _Stored)
    except msgspec.ValidationError as error:
        raise FovealError(f"The learned weights are damaged or from a newer Foveal: {error}") from None
