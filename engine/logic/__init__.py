"""Theories: Prolog text that names shapes, compiled at load and learned from examples."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .primitives import export_facts
from .theory import Theory, Verdict, builtin_theory, concept_name

if TYPE_CHECKING:
    from .concepts import Example, Learned, learn_concept
    from .learner import Progress, learn

__all__ = [
    "Example",
    "Learned",
    "Progress",
    "Theory",
    "Verdict",
    "builtin_theory",
    "concept_name",
    "export_facts",
    "learn",
    "learn_concept",
]


def __getattr__(name: str) -> Any:
    # A camera that only runs theories never loads the learner.
    if name in __all__:
        return getattr(
            import_module(".learner" if name in ("learn", "Progress") else ".concepts", __name__), name
        )
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
