"""Draws a record on its picture."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from ...engine.picture import Pixels
from ...engine.shapes import looked_at
from ..protocol.records import Record, outline_of, shapes_of
from ..wording import face_words, shape_words
from .batch import map_images

FOUND, INFERRED, KNOWN, UNKNOWN, LOOKED = "#00c853", "#ff9100", "#2979ff", "#d500f9", (255, 0, 80)
FONTS = ("DejaVuSans.ttf", "Arial.ttf")  # tried for their range of scripts, before Pillow's own

Caption = tuple[tuple[float, float], str, str]  # the top of a thing, its words and their colour


def save_drawings(
    records: Mapping[Path, Record], targets: Mapping[Path, Path], looked: bool, failed: list[Path]
) -> None:
    """Saves a marked copy of each image at its target."""

    def save(path: Path, image: Pixels) -> None:
        drawing = draw_record(image, records[path], looked_at(image) if looked else None)
        drawing.save(targets[path], quality=92, subsampling=0, compress_level=3)

    for _ in map_images(list(records), save, failed):
        pass


def draw_record(image: Pixels, record: Record, read: NDArray[Any] | None = None) -> Image.Image:
    """A copy of a BGR image with its shapes and faces marked, and optionally the pixels that were read."""
    pixels = image[..., ::-1].copy()
    if read is not None:
        pixels = pixels // 2 + 127
        pixels[read[:, 1], read[:, 0]] = LOOKED
    picture = Image.fromarray(pixels)
    pen = ImageDraw.Draw(picture)
    width = 1 if read is not None else max(2, max(picture.size) // 500)
    captions: list[Caption] = []
    for shape in shapes_of(record):
        points = [(x, y) for x, y in outline_of(shape)]
        hidden = shape.get("inferred", {}).get("sides", ())
        for side, start in enumerate(points):
            pen.line([start, points[(side + 1) % len(points)]], INFERRED if side in hidden else FOUND, width)
        xs, ys = zip(*points, strict=True)
        captions.append((((min(xs) + max(xs)) / 2, min(ys)), shape_words(shape), "white"))
    for face in record["faces"]:
        x, y, w, h = face["box"]
        colour = KNOWN if face["name"] else UNKNOWN
        pen.rectangle((x, y, x + w, y + h), outline=colour, width=width)
        captions.append(((x + w / 2, y), face_words(face), colour))

    _write(pen, captions, picture.size)
    return picture


def _write(pen: ImageDraw.ImageDraw, captions: list[Caption], size: tuple[int, int]) -> None:
    """Each goes above its thing, or on the nearest line there that no other has taken."""
    font = _font(max(11, max(size) // 70))
    line = 1.3 * font.size
    taken = np.zeros((int(size[1] / line) + 1, size[0]), bool)
    for (x, y), words, colour in captions:
        half = pen.textlength(words, font) / 2
        middle = max(half, min(x, size[0] - half))
        span, wanted = slice(int(middle - half), int(middle + half) + 4), int(y / line) - 1
        rows = [row for step in (0, 1, -1, 2, -2, 3, 4) if 0 <= (row := wanted + step) < len(taken) - 1] or [
            0
        ]
        row = next((row for row in rows if not taken[row, span].any()), rows[0])
        taken[row, span] = True
        pen.text(
            (middle, (row + 1) * line), words, colour, font, anchor="md", stroke_width=2, stroke_fill="black"
        )


def _font(size: int) -> Any:
    for name in FONTS:
        try:
            return ImageFont.truetype(name, size)
        except OSError:
            continue
    return ImageFont.load_default(size)
