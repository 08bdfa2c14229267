"""Says what is wrong with a setting or a message in its writer's terms, not the validator's."""

import re
from functools import lru_cache
from typing import Any

import msgspec

KINDS = {
    "str": "text in quotes",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "a table of keys",
    "null": "null",
}


def in_plain_words(error: msgspec.ValidationError, kind: Any, noun: str) -> str:
    """`kind` is the type that was wanted, and `noun` what its keys are called."""
    problem, _, place = str(error).partition(" - at `$.")
    place = place.rstrip("`")[:100]
    wanted = _type_at(kind, place)
    keys = ", ".join(field.encode_name for field in getattr(wanted, "fields", ()))
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        name = ".".join(filter(None, (place, unknown[1][:100])))
        return f"there is no {noun} {name!r}" + (f"; there are {keys}." if keys else ".")
    if values := getattr(wanted, "values", None):
        problem = f"expected one of {', '.join(map(str, values))}"
    else:
        problem = re.sub(r"`([a-z |]+)`", _kinds, problem[:200].replace("Expected", "expected"))
        problem += f"; its keys are {keys}" if keys and "table of keys," in problem else ""
    return f"bad value for {place!r}: {problem}." if place else f"{problem}."


def _kinds(match: re.Match[str]) -> str:
    named = match[1].removesuffix(" | null").split(" | ")
    return " or ".join(KINDS.get(name, name) for name in named)


@lru_cache(256)  # a flood of bad messages must stay cheap
def _type_at(kind: Any, place: str) -> object:
    from msgspec import inspect

    found: object = inspect.type_info(kind)
    for key in filter(None, place.split(".")):
        found = next((field.type for field in getattr(found, "fields", ()) if field.encode_name == key), None)
        found = found.types[0] if isinstance(found, inspect.UnionType) else found
    return found
