"""Draws a record on its picture."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from ..engine.picture import Pixels
from ..engine.shapes import looked_at
from .batch import map_images
from .wording import face_words, shape_words

FOUND, INFERRED, KNOWN, UNKNOWN, LOOKED = "#00c853", "#ff9100", "#2979ff", "#d500f9", (255, 0, 80)
FONTS = ("DejaVuSans.ttf", "Arial.ttf")  # tried for their range of scripts, before Pillow's own


def save_drawings(
    records: Mapping[Path, dict[str, Any]], targets: Mapping[Path, Path], looked: bool, failed: list[Path]
) -> None:
    """Saves a marked copy of each image at its target."""

    def save(path: Path, image: Pixels) -> None:
        drawing = draw_record(image, records[path], looked_at(image) if looked else None)
        drawing.save(targets[path], quality=92, subsampling=0, compress_level=3)

    for _ in map_images(list(records), save, failed):
        pass


def draw_record(image: Pixels, record: dict[str, Any], read: NDArray[Any] | None = None) -> Image.Image:
    """A copy of a BGR image with its shapes and faces marked, and optionally the pixels that were read."""
    pixels = image[..., ::-1].copy()
    if read is not None:
        pixels = pixels // 2 + 127
        pixels[read[:, 1], read[:, 0]] = LOOKED
    picture = Image.fromarray(pixels)
    pen = ImageDraw.Draw(picture)
    width = 1 if read is not None else max(2, max(picture.size) // 500)
    captions = []
    for shape in record["polygons"] + record["ellipses"]:
        points = [tuple(point) for point in shape.get("vertices") or _ellipse_points(shape)]
        for side, start in enumerate(points):
            inferred = side in shape.get("inferred", {}).get("sides", ())
            pen.line([start, points[(side + 1) % len(points)]], INFERRED if inferred else FOUND, width)
        captions.append((min(points, key=lambda point: point[1]), shape_words(shape), "white"))
    for face in record["faces"]:
        x, y, w, h = face["box"]
        colour = KNOWN if face["name"] else UNKNOWN
        pen.rectangle((x, y, x + w, y + h), outline=colour, width=width)
        captions.append(((x + w / 2, y), face_words(face), colour))

    font = _font(max(11, max(picture.size) // 70))
    for (x, y), words, colour in captions:
        half = pen.textlength(words, font) / 2
        place = (max(half, min(x, picture.width - half)), max(y - 2, 1.3 * font.size))
        pen.text(place, words, colour, font, anchor="md", stroke_width=2, stroke_fill="black")
    return picture


def _ellipse_points(ellipse: dict[str, Any]) -> list[list[float]]:
    turn = np.linspace(0, 2 * np.pi, 72, endpoint=False)
    (a, b), (x, y) = ellipse["axes"], ellipse["centre"]
    points = (a * np.cos(turn) + 1j * b * np.sin(turn)) * np.exp(1j * np.radians(ellipse["angle"]))
    return [[x + point.real, y + point.imag] for point in points]


def _font(size: int) -> Any:
    for name in FONTS:
        try:
            return ImageFont.truetype(name, size)
        except OSError:
            continue
    return ImageFont.load_default(size)
