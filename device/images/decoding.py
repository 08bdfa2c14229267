"""Pillow reads each header. OpenCV decodes where it is the faster, and Pillow where OpenCV would err."""

import io
import struct
import warnings
from contextlib import suppress

import cv2
import numpy as np
from PIL import Image, ImageFile, PngImagePlugin, UnidentifiedImageError

from ...engine.errors import FovealError
from ...engine.picture import Pixels
from .flatten import as_bgr, upright
from .limits import TOO_LARGE, check_size

FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP")
REFUSED = {
    "HEIC": (b"ftyphei", b"ftyphev", b"ftypmif1", b"ftypmsf1"),
    "AVIF": (b"ftypavi",),
    "JPEG XL": (b"JXL ",),
}
DAMAGED = "the image is damaged or cut short"
DAMAGE = (OSError, ValueError, SyntaxError, TypeError, LookupError, EOFError, struct.error, cv2.error)
ORIENTATION = 0x0112  # EXIF's tag

PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY  # editors leave megabytes of history
warnings.filterwarnings("ignore", module=r"PIL\.")  # of odd metadata, and of sizes that are checked here


def decode(data: bytes, quiet: bool = False) -> Pixels:
    """`quiet` keeps a JPEG from OpenCV, which prints a complaint for each frame of some cameras."""
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            check_size(*image.size)
            return upright(_pixels(image, data, quiet), _orientation(image))
    except Image.DecompressionBombError:
        raise FovealError(TOO_LARGE) from None
    except UnidentifiedImageError:
        raise FovealError(_why_unread(data)) from None
    except DAMAGE:
        raise FovealError(DAMAGED) from None


def _why_unread(data: bytes) -> str:
    if data.startswith((b"\xff\xd8\xff", b"\x89PNG", b"II*\0", b"MM\0*")):
        return DAMAGED
    for name, signatures in REFUSED.items():
        if data.startswith(signatures, 4):
            return f"{name} images are not read; export it as JPEG or PNG"
    return "not a JPEG, PNG, WebP, TIFF, BMP, GIF or PNM image" if data else "the file is empty"


def _orientation(image: Image.Image) -> object:
    """Both decoders turn a TIFF themselves. With damaged EXIF, viewers show a photo as it is stored."""
    if image.format != "TIFF" and "exif" in image.info:
        with suppress(*DAMAGE):
            (exif := Image.Exif()).load(image.info["exif"])
            return exif.get(ORIENTATION)
    return None


def _pixels(image: ImageFile.ImageFile, data: bytes, quiet: bool) -> Pixels:
    if image.format in ("JPEG", "MPO") and not quiet:
        return _with_opencv(data, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    if _suits_opencv(image, data):
        image.verify()  # or libpng would print what is wrong
        return _with_opencv(data, cv2.IMREAD_UNCHANGED)
    if image.mode.startswith("RGB") and ";16" in str(image.tile):  # Pillow would keep the high byte alone
        image.load()
        return _with_opencv(data, cv2.IMREAD_UNCHANGED)
    if image.mode.startswith(("I", "F")):
        return as_bgr(np.asarray(image))
    if image.has_transparency_data:
        return as_bgr(cv2.cvtColor(np.asarray(image.convert("RGBA")), cv2.COLOR_RGBA2BGRA))
    colour = image if image.mode == "RGB" else image.convert("RGB")
    return as_bgr(cv2.cvtColor(np.asarray(colour), cv2.COLOR_RGB2BGR))


def _suits_opencv(image: ImageFile.ImageFile, data: bytes) -> bool:
    if image.format == "PNG":
        # libpng complains of colour profiles, and makes a clear grey solid. EXIF may follow the pixels.
        plain = image.info.keys().isdisjoint(("icc_profile", "chromaticity", "transparency"))
        return plain and b"eXIf" not in data
    return image.mode == "RGB" and image.format in ("BMP", "WEBP") and not getattr(image, "is_animated", 0)


def _with_opencv(data: bytes, flags: int) -> Pixels:
    if (pixels := cv2.imdecode(np.frombuffer(data, np.uint8), flags)) is None:
        raise FovealError(DAMAGED)
    return as_bgr(pixels)
