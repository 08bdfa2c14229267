"""The cameras: how each is, and their events."""
