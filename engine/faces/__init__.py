"""Detecting, tracking and naming faces."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .values import Change, Example, Face, Keepsake, NoFaceError, PoorFaceError, SeveralFacesError

if TYPE_CHECKING:
    from .classic import ClassicFrontEnd
    from .frontend import FrontEnd
    from .neural import NeuralFrontEnd
    from .photos import keepsake_of
    from .recogniser import Recogniser
    from .rules import builtin_rules

__all__ = [
    "Change",
    "ClassicFrontEnd",
    "Example",
    "Face",
    "FrontEnd",
    "Keepsake",
    "NeuralFrontEnd",
    "NoFaceError",
    "PoorFaceError",
    "Recogniser",
    "SeveralFacesError",
    "builtin_rules",
    "keepsake_of",
]
_HOMES = {
    "ClassicFrontEnd": ".classic",
    "FrontEnd": ".frontend",
    "NeuralFrontEnd": ".neural",
    "Recogniser": ".recogniser",
    "builtin_rules": ".rules",
    "keepsake_of": ".photos",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the values can be imported without numpy or OpenCV.
    if name in _HOMES:
        return getattr(import_module(_HOMES[name], __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
