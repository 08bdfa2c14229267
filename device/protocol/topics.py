"""Where messages go. Only ids appear in topics, never people's names."""

ROOT = "foveal"

STATUS = "status"
HEALTH = "health"
EVENTS = "events"
LABEL = "label"
REPLY = "reply"

ONLINE = b"online"
OFFLINE = b"offline"


def topic(camera: str, leaf: str) -> str:
    """`camera` is a checked camera id, the hub's, or "+" to subscribe to all."""
    return f"{ROOT}/{camera}/{leaf}"
