# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return"
"""Everyday names for colours."""

import cython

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


@cython.locals(luma=cython.double, blue=cython.double, red=cython.double)
def colour_name(luma: float, blue: float, red: float) -> str:
    """One of COLOURS. `blue` and `red` are those channels less the luma."""
    green = -0.5 * (blue + red)
    high, low = max(red, green, blue), min(red, green, blue)
    value, chroma = luma + high, high - low
    if chroma < 18 + 0.1 * max(value, 0):
        return "black" if value < 75 else "grey" if value < 190 else "white"
    if high == red:
        sextant = (green - blue) / chroma + (6 if green < blue else 0)
    else:
        sextant = 2 + (blue - red) / chroma if high == green else 4 + (red - green) / chroma
    name = NAME_OF_HUE[int(60 * sextant)]
    if name == "orange" and value < 170:
        return "brown"
    return "pink" if name == "red" and chroma < 0.45 * value and value > 200 else name
