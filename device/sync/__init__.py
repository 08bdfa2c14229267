"""Keeping in step with a hub. Only `part` touches the network or the frame loop."""
