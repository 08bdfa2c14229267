"""Reading photos, beside the usual ways to get an upright BGR array; and drawing the demo."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from foveal.device.images import list_images, read_image
from foveal.device.sources.demo import Scene
from tests.support.shared import data_set

from .harness import cpu_seconds, table

PHOTOS = [
    ("jpg", (800, 600)),
    ("jpg", (4000, 3000)),
    ("png", (800, 600)),
    ("webp", (800, 600)),
    ("tiff", (800, 600)),
]


def with_pillow(path: Path) -> object:
    with Image.open(path) as image:
        upright = ImageOps.exif_transpose(image) or image
        return cv2.cvtColor(np.asarray(upright.convert("RGB")), cv2.COLOR_RGB2BGR)


def photos(folder: Path) -> Iterator[tuple[object, ...]]:
    street = read_image(list_images([data_set("shapes/signs") / "images"])[0])
    for suffix, size in PHOTOS:
        path = folder / f"photo.{suffix}"
        Image.fromarray(cv2.resize(street, size)[..., ::-1]).save(path)
        readers = partial(read_image, path), partial(cv2.imread, str(path)), partial(with_pillow, path)
        ours, opencv, pillow = cpu_seconds(*readers, rounds=9)
        yield f"{suffix.upper()}, {size[0]}×{size[1]}", ours * 1000, opencv / ours, pillow / ours


def play(scene: Scene) -> None:
    for step in range(100):
        scene.draw(step * 0.24)


def run() -> None:
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        table(["Photo", "ms", "Speed against `cv2.imread`", "Speed against Pillow"], photos(Path(folder)))
    sizes = (960, 540), (1920, 1080)
    rows = ((f"{w}×{h}", cpu_seconds(partial(play, Scene(1, (w, h))))[0] * 10) for w, h in sizes)
    table(["Demo", "ms a frame"], rows)
