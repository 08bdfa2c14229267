"""Pillow reads each header. OpenCV decodes where it is the faster, and Pillow where OpenCV would err."""

import io
import struct
import warnings
from contextlib import suppress

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError
from PIL.ExifTags import Base as Tag
from PIL.JpegImagePlugin import JpegImageFile

from ...engine.errors import FovealError
from ...engine.picture import Pixels
from .flatten import as_bgr, upright
from .limits import TOO_LARGE, check_size
from .metadata import JPEG, PNG, split_jpeg, split_png

FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP")
REFUSED = {
    "HEIC": (b"ftyphei", b"ftyphev", b"ftypmif1", b"ftypmsf1"),
    "AVIF": (b"ftypavi",),
    "JPEG XL": (b"JXL ",),
}
DAMAGED = "the image is damaged or cut short"
DAMAGE = (OSError, ValueError, SyntaxError, TypeError, LookupError, EOFError, struct.error, cv2.error)

warnings.filterwarnings("ignore", module=r"PIL\.")  # of odd metadata, and of sizes that are checked here


def decode(data: bytes, quiet: bool = False) -> Pixels:
    """`quiet` keeps a JPEG from OpenCV, which prints a complaint for each frame of some cameras."""
    try:
        if data.startswith(JPEG) and not quiet:
            bare, exif = split_jpeg(data)
            header = JpegImageFile(io.BytesIO(bare))  # `Image.open` would load four more formats' plug-ins
            check_size(*header.size)
            pixels = _with_opencv(data, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
            return upright(pixels, _orientation(exif or header.info.get("exif")))
        bare, exif = split_png(data) if data.startswith(PNG) else (data, b"")
        with Image.open(io.BytesIO(bare), formats=FORMATS) as image:
            check_size(*image.size)
            if _suits_opencv(image):
                image.verify()  # or libpng would print what is wrong
                pixels = _with_opencv(bare, cv2.IMREAD_UNCHANGED)
            else:
                pixels = _with_pillow(image)
            return upright(pixels, _orientation(exif or image.info.get("exif")))
    except Image.DecompressionBombError:
        raise FovealError(TOO_LARGE) from None
    except UnidentifiedImageError:
        raise FovealError(_why_unread(data)) from None
    except DAMAGE:
        raise FovealError(DAMAGED) from None


def _why_unread(data: bytes) -> str:
    if data.startswith((JPEG, PNG, b"II*\0", b"MM\0*")):
        return DAMAGED
    for name, signatures in REFUSED.items():
        if data.startswith(signatures, 4):
            return f"{name} images are not read; export it as JPEG or PNG"
    return "not a JPEG, PNG, WebP, TIFF, BMP, GIF or PNM image" if data else "the file is empty"


def _orientation(exif: bytes | None) -> object:
    """Both decoders turn a TIFF themselves. With damaged EXIF, viewers show a photo as it is stored."""
    if exif:
        with suppress(*DAMAGE):
            (tags := Image.Exif()).load(exif)
            return tags.get(Tag.Orientation)
    return None


def _with_pillow(image: Image.Image) -> Pixels:
    if image.mode.startswith(("I", "F")):
        return as_bgr(np.asarray(image))
    if image.has_transparency_data:
        return as_bgr(cv2.cvtColor(np.asarray(image.convert("RGBA")), cv2.COLOR_RGBA2BGRA))
    colour = image if image.mode == "RGB" else image.convert("RGB")
    return as_bgr(cv2.cvtColor(np.asarray(colour), cv2.COLOR_RGB2BGR))


def _suits_opencv(image: Image.Image) -> bool:
    if image.format == "PNG":  # OpenCV makes a clear grey solid
        return "transparency" not in image.info or image.mode in ("P", "RGB")
    if (tags := getattr(image, "tag_v2", {})).get(Tag.BitsPerSample, ())[:3] == (16, 16, 16):  # of a TIFF
        in_planes = tags.get(Tag.PlanarConfiguration) == 2  # OpenCV mixes those up
        if in_planes and image.info["compression"] == "raw":  # and so does Pillow
            raise FovealError("uncompressed 16-bit colour planes are not read; export it as PNG")
        return image.mode == "RGB" and not in_planes  # Pillow would keep the high byte alone
    return image.mode == "RGB" and image.format in ("BMP", "WEBP") and not getattr(image, "is_animated", 0)


def _with_opencv(data: bytes, flags: int) -> Pixels:
    if (pixels := cv2.imdecode(np.frombuffer(data, np.uint8), flags)) is None:
        raise FovealError(DAMAGED)
    return as_bgr(pixels)
