"""The cameras: how each is, their events, and the hub's side of sync."""
