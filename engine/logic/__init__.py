"""Theories: Prolog text that names shapes, compiled at load and learned from examples."""

from .primitives import export_facts
from .theory import Theory, Verdict, builtin_theory

__all__ = ["Theory", "Verdict", "builtin_theory", "export_facts"]
