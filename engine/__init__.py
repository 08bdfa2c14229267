"""Seeing and reasoning: arrays and times in, values out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .shapes import find_polygons, find_shapes

__all__ = ["find_polygons", "find_shapes"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `foveal --help` can import the errors without numpy.
    if name in __all__:
        return getattr(import_module(".shapes", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
