"""Photos as phones and editors save them, read as upright BGR arrays."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from ...engine.errors import FovealError
from ...engine.picture import Pixels
from .opencv_logging import silence_opencv

MAX_BYTES = 256_000_000
# HEIC and its like are listed too, so that each is refused by name and none is passed over in silence.
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif"}
    | {".ppm", ".pgm", ".pbm", ".pnm", ".heic", ".heif", ".avif", ".jxl"}
)

silence_opencv()


def printable(path: str | Path) -> str:
    """A file's name as one line of valid Unicode, whatever bytes it is made of."""
    return os.fsencode(path).decode(errors="backslashreplace").replace("\n", r"\n")


def list_images(paths: Iterable[str | Path]) -> list[Path]:
    """The files named, and the images in the folders named, each folder in natural order (2 before 10)."""
    images = []
    for path in map(Path, paths):
        images += _images_in(path) if path.is_dir() else [path]
    return images


def _images_in(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            names = [entry.name for entry in entries if _is_image(entry.name) and not entry.is_dir()]
    except OSError as error:
        raise FovealError(f"{printable(folder)}: {error.strerror}") from None
    if not names:
        raise FovealError(f"{printable(folder)}: there are no images in this folder; subfolders are not read")
    return [folder / name for name in sorted(names, key=_natural)]


def _is_image(name: str) -> bool:
    return not name.startswith(".") and name[name.rfind(".") :].lower() in SUFFIXES


def _natural(name: str) -> tuple[list[str | int], str]:
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def read_image(path: str | Path) -> Pixels:
    """The image in a file, upright, as BGR."""
    name = printable(path)
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            _check_bytes(size, name)
            data = file.read(size or MAX_BYTES + 1)  # a pipe has no size
    except OSError as error:
        raise FovealError(f"{name}: {error.strerror}") from None
    return decode_image(data, name)


def decode_image(data: bytes, name: str) -> Pixels:
    """The image in `data`, upright, as BGR. `name` is for messages."""
    from .decoding import decode  # a camera that reads no files is spared Pillow

    _check_bytes(len(data), name)
    try:
        return decode(data)
    except FovealError as error:
        raise FovealError(f"{name}: {error}") from None


def _check_bytes(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise FovealError(f"{name}: the file is over the limit of {MAX_BYTES // 10**6} MB")
