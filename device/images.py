"""Photos as phones and editors save them, read as upright BGR arrays.

Pillow reads each header, so that an oversized image is refused before it is decoded. OpenCV decodes the
common kinds, which it does up to three times as fast; Pillow decodes the rest.
"""

import io
import os
import re
import struct
import warnings
import zlib
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, TiffImagePlugin, UnidentifiedImageError

from ..engine.errors import FovealError
from ..engine.picture import Pixels
from .silence import silence_opencv

MAX_PIXELS = 120_000_000
MAX_BYTES = 256_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM")
_READ = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".ppm", ".pgm"}
# Photos in other formats are listed too, so that each is refused by name and none is passed over in silence.
SUFFIXES = frozenset(_READ | {".pbm", ".pnm", ".heic", ".heif", ".avif"})
_UNREAD_BRANDS = dict.fromkeys([b"heic", b"heix", b"hevc", b"mif1", b"msf1"], "HEIC") | {b"avif": "AVIF"}
_PIXEL_CHUNKS = {b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND"}
# For each EXIF orientation: whether to transpose, then OpenCV's code for the flip.
_UPRIGHT = {
    2: (False, 1),
    3: (False, -1),
    4: (False, 0),
    5: (True, None),
    6: (True, 1),
    7: (True, -1),
    8: (True, 0),
}

# Every failure here becomes a FovealError, so the libraries' own reports would only repeat it.
silence_opencv()
warnings.filterwarnings("ignore", module=r"PIL\.")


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
        raise FovealError(f"{printable(folder)}: there are no images in this folder")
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
    _check_bytes(len(data), name)
    too_large = f"{name}: the image is over the limit of {MAX_PIXELS // 10**6} megapixels"
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise FovealError(too_large)
            return _upright(_decode(image, data), _orientation(image))
    except Image.DecompressionBombError:
        raise FovealError(too_large) from None
    except UnidentifiedImageError:
        raise FovealError(f"{name}: {_why_unread(data)}") from None
    except (OSError, ValueError, SyntaxError, TypeError, EOFError, struct.error, cv2.error):
        raise FovealError(f"{name}: the image is damaged or cut short") from None


def _check_bytes(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise FovealError(f"{name}: the file is over the limit of {MAX_BYTES // 10**6} MB")


def _why_unread(data: bytes) -> str:
    if not data:
        return "the file is empty"
    if data[4:8] == b"ftyp" and (brand := _UNREAD_BRANDS.get(data[8:12])):
        return f"{brand} images are not read; export it as JPEG or PNG"
    if data.startswith((b"\xff\xd8", b"\x89PNG", b"II*\0", b"MM\0*")):
        return "the image is damaged or cut short"
    return "not a JPEG, PNG, WebP, TIFF, BMP, GIF or PNM image"


def _decode(image: Image.Image, data: bytes) -> Pixels:
    plain = image.mode in ("RGB", "L") and not image.has_transparency_data
    if image.format == "PNG":
        deep = data[24] == 16
        if plain or deep:
            return _with_opencv(_bare_png(data))
    elif isinstance(image, TiffImagePlugin.TiffImageFile):
        if image.mode == "RGB" and 16 in image.tag_v2.get(TiffImagePlugin.BITSPERSAMPLE, ()):
            return _with_opencv(data)  # Pillow would keep the high byte alone
    elif (
        plain
        and image.format != "GIF"
        and not (image.format == "WEBP" and getattr(image, "is_animated", False))
    ):
        return _with_opencv(data)
    if image.mode.startswith(("I", "F")):
        return _as_bgr(np.asarray(image))
    if image.has_transparency_data:
        return _as_bgr(cv2.cvtColor(np.asarray(image.convert("RGBA")), cv2.COLOR_RGBA2BGRA))
    colour = image if image.mode == "RGB" else image.convert("RGB")
    return _as_bgr(cv2.cvtColor(np.asarray(colour), cv2.COLOR_RGB2BGR))


def _with_opencv(data: bytes) -> Pixels:
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("OpenCV could not decode it")
    return _as_bgr(pixels)


def _bare_png(data: bytes) -> bytes:
    """A PNG, checked and stripped of metadata, since libpng prints its complaints on standard error."""
    view, start = memoryview(data), 8
    kept, kind = [view[:start]], b""
    while kind != b"IEND":
        length, kind = struct.unpack_from(">I4s", data, start)
        end = start + 12 + length
        if kind in _PIXEL_CHUNKS:
            if struct.unpack_from(">I", data, end - 4)[0] != zlib.crc32(view[start + 4 : end - 4]):
                raise ValueError("a checksum is wrong")
            kept.append(view[start:end])
        start = end
    return b"".join(kept)


def _as_bgr(pixels: np.ndarray) -> Pixels:
    """Grey, BGR or BGRA of any depth as 8-bit BGR."""
    if pixels.ndim == 3 and pixels.shape[2] == 4:
        return _on_ground(_eight_bit(pixels[..., :3]), _eight_bit(pixels[..., 3]))
    pixels = _eight_bit(pixels)
    return pixels if pixels.ndim == 3 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR), np.uint8)


def _eight_bit(values: np.ndarray) -> Pixels:
    """Scales by the depth in use: cameras store 10, 12 or 14 bits in 16, and floats run from 0 to 1."""
    if values.dtype == np.uint8:
        return values
    values = np.nan_to_num(values.astype(np.float32), copy=False).clip(min=0)
    top = float(values.max())
    white = next((level for level in (1, 255, 1023, 4095, 16383, 65535) if top <= level), top)
    return np.asarray(cv2.convertScaleAbs(values, alpha=255 / white), np.uint8)


def _on_ground(colour: Pixels, alpha: Pixels) -> Pixels:
    """Lays a partly clear image on white or, if its outline would vanish there, on black or grey."""
    colour, alpha = np.ascontiguousarray(colour), np.ascontiguousarray(alpha)
    if alpha.min() == 255:
        return colour
    solid = (alpha > alpha.max() // 2).view(np.uint8)
    rim = colour[solid > cv2.erode(solid, np.ones((3, 3), np.uint8))].astype(np.int16)
    hidden = {level: int((abs(rim - level).max(axis=1) < 32).sum()) for level in (255, 0, 128)}
    ground = min(hidden, key=lambda level: max(hidden[level], len(rim) // 20))
    weight = cv2.cvtColor(alpha, cv2.COLOR_GRAY2BGR)
    front = cv2.multiply(colour, weight, scale=1 / 255)
    return np.asarray(cv2.addWeighted(front, 1, weight, -ground / 255, ground), np.uint8)


def _orientation(image: Image.Image) -> object:
    if image.format == "TIFF":
        return None  # both decoders have turned it already
    try:
        # PNG's own `getexif` would decode the whole image again.
        return Image.Image.getexif(image).get(ExifTags.Base.Orientation)
    except (SyntaxError, ValueError, struct.error):
        return None  # viewers, too, show a photo with damaged metadata as it is stored


def _upright(pixels: Pixels, orientation: object) -> Pixels:
    transpose, flip = (
        _UPRIGHT.get(orientation, (False, None)) if isinstance(orientation, int) else (False, None)
    )
    turned = cv2.transpose(pixels) if transpose else pixels
    return np.asarray(turned if flip is None else cv2.flip(turned, flip), np.uint8)
