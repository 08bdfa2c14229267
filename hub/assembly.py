"""Puts a hub together from its configuration."""

from .config import HubConfig
from .hub import Hub
from .rollouts import Rollouts
from .web.admission import Admission


def open_hub(config: HubConfig, online: bool = True) -> Hub:
    """A hub with all its parts, ready to `run`. Use it as a context manager."""
    hub = Hub(config, online)
    hub.add("rollouts", Rollouts(hub))
    hub.add("admission", Admission(hub))
    return hub
