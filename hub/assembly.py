"""Another name for `Hub`."""

from .hub import Hub

open_hub = Hub
