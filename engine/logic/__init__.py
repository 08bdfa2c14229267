"""Theories: Prolog text that names shapes, compiled at load and learned from examples."""
