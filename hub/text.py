"""Text from a camera, made safe to print."""

_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " ")


def plain(text: str) -> str:
    """On one line, and with nothing that could steer a terminal."""
    return text.translate(_CONTROLS)
