"""Puts a hub together from its configuration."""

from .config import HubConfig
from .hub import Hub


def open_hub(config: HubConfig, online: bool = True) -> Hub:
    """A hub with all its parts, ready to `run`. Use it as a context manager."""
    return Hub(config, online)
