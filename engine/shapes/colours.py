"""Everyday names for colours."""

from colorsys import rgb_to_hsv

HUES = (
    (14, "red"),
    (42, "orange"),
    (72, "yellow"),
    (175, "green"),
    (258, "blue"),
    (312, "purple"),
    (340, "pink"),
)


def colour_name(luma: int, blue: int, red: int) -> str:
    """One of COLOURS. `blue` and `red` are those channels less the luma."""
    channels = luma + red, luma - (blue + red) / 2, luma + blue
    hue, saturation, value = rgb_to_hsv(*(min(max(channel, 0), 255) for channel in channels))
    if saturation * value < 18 + 0.1 * value:
        return "black" if value < 75 else "grey" if value < 190 else "white"
    name = next((name for limit, name in HUES if hue * 360 < limit), "red")
    if name == "orange" and value < 170:
        return "brown"
    return "pink" if name in ("red", "purple") and saturation < 0.45 and value > 200 else name
