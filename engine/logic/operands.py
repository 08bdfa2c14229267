# cython: language_level=3, binding=False, infer_types=True
# mypy: disable-error-code="no-any-return"
"""The arguments of the machine's steps: what is read from a frame of values, or matched against one."""

from collections.abc import Callable
from typing import Any

import cython

from .terms import show


def same(a: object, b: object) -> cython.bint:
    """Whether two values unify."""
    if a is b:
        return True
    if type(a) is not type(b) or a != b:
        return False
    return type(a) is not tuple or typed(a) == typed(b)


def typed(value: object) -> object:
    """A stand-in under which 2 and 2.0 differ, as they do in Prolog."""
    if type(value) is float:
        return (None, value)
    if type(value) is tuple:
        return tuple([typed(item) for item in value])
    return value


def number(value: Any) -> Any:
    """A value that is about to be used in arithmetic."""
    if type(value) is float or type(value) is int:
        return value
    raise ValueError(f"{show(value)[:40]} is not a number")


def near(_: object, args: tuple[Any, ...]) -> list[tuple[Any, ...]]:
    return [args] if abs(number(args[0]) - number(args[1])) <= number(args[2]) else []


class Value:
    """A constant, and the base of all that can be read from a frame or matched against a value."""

    def __init__(self, constant: object) -> None:
        self.constant = constant

    def get(self, frame: list[Any]) -> object:
        return self.constant

    def match(self, value: object, frame: list[Any]) -> cython.bint:
        return same(self.get(frame), value)


@cython.cclass
class Variable(Value):
    """A place in the frame. Matching a `fresh` one gives it its value."""

    place: cython.Py_ssize_t
    fresh: cython.bint

    def __init__(self, place: int, fresh: bool) -> None:
        self.place = place
        self.fresh = fresh

    @cython.cfunc
    def get(self, frame: list[Any]) -> object:
        return frame[self.place]

    @cython.cfunc
    def match(self, value: object, frame: list[Any]) -> cython.bint:
        if self.fresh:
            frame[self.place] = value
            return True
        return same(frame[self.place], value)


@cython.cclass
class Applied(Value):
    """A function of other values."""

    function: Any
    parts: list[Value]

    def __init__(self, function: Callable[..., object], parts: list[Value]) -> None:
        self.function = function
        self.parts = parts

    @cython.cfunc
    def get(self, frame: list[Any]) -> object:
        return self.function(*get_all(self.parts, frame))


@cython.cclass
class ListPattern(Value):
    """`[A, B | Tail]`, to be matched. `parts` ends with the tail."""

    parts: list[Value]

    def __init__(self, parts: list[Value]) -> None:
        self.parts = parts

    @cython.cfunc
    def match(self, value: object, frame: list[Any]) -> cython.bint:
        count = len(self.parts) - 1
        if type(value) is not tuple or len(value) < count:
            return False
        return match_all(self.parts, (*value[:count], value[count:]), frame)


def get_all(parts: list[Value], frame: list[Any]) -> tuple[Any, ...]:
    first: Value
    second: Value
    if len(parts) == 1:
        first = parts[0]
        return (first.get(frame),)
    if len(parts) == 2:
        first, second = parts[0], parts[1]
        return (first.get(frame), second.get(frame))
    return tuple([first.get(frame) for first in parts])


def match_all(parts: list[Value], values: tuple[Any, ...], frame: list[Any]) -> cython.bint:
    part: Value
    for index in range(len(parts)):
        part = parts[index]
        if not part.match(values[index], frame):
            return False
    return True
