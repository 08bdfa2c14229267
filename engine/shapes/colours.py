# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return"
"""Everyday names for colours."""

from cython.cimports.foveal.engine.shapes.records import Colour, whole

HUES = (
    (14, "red"),
    (42, "orange"),
    (72, "yellow"),
    (175, "green"),
    (258, "blue"),
    (312, "purple"),
    (340, "pink"),
)
NAME_OF_HUE = tuple(next((name for limit, name in HUES if hue < limit), "red") for hue in range(361))


def colour_name(colour: Colour) -> str:
    """One of COLOURS."""
    luma, blue, red = 1.0 * colour.luma, 1.0 * colour.blue, 1.0 * colour.red
    green = -0.5 * (blue + red)
    high, low = max(red, green, blue), min(red, green, blue)
    value, chroma = luma + high, high - low
    if chroma < 18 + 0.1 * max(value, 0):
        return "black" if value < 75 else "grey" if value < 190 else "white"
    if high == red:
        sextant = (green - blue) / chroma + (6 if green < blue else 0)
    else:
        sextant = 2 + (blue - red) / chroma if high == green else 4 + (red - green) / chroma
    name = NAME_OF_HUE[whole(60 * sextant)]
    if name == "orange" and value < 170:
        return "brown"
    return "pink" if name == "red" and chroma < 0.45 * value and value > 200 else name
