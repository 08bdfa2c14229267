"""The less common formats. Pillow reads the header, and decodes whatever OpenCV would get wrong."""

import io
import warnings

import cv2
import numpy as np
from PIL import Image, TiffImagePlugin, UnidentifiedImageError

from ...engine.errors import FovealError
from ...engine.picture import Pixels
from .common import JPEG, PNG, TOO_LARGE, check_size, with_opencv
from .flatten import as_bgr, upright

_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP")
_REFUSED = {
    "HEIC": (b"ftyphei", b"ftyphev", b"ftypmif1", b"ftypmsf1"),
    "AVIF": (b"ftypavi",),
    "JPEG XL": (b"JXL ",),
}

warnings.filterwarnings("ignore", module=r"PIL\.")  # of odd metadata, and of sizes that are checked here


def decode_other(data: bytes) -> Pixels:
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            check_size(*image.size)
            # Both decoders turn a TIFF upright themselves.
            return upright(
                _decode(image, data), b"" if image.format == "TIFF" else image.info.get("exif", b"")
            )
    except Image.DecompressionBombError:
        raise FovealError(TOO_LARGE) from None
    except UnidentifiedImageError:
        if data.startswith((JPEG, PNG, b"II*\0", b"MM\0*")):
            raise
        raise FovealError(_why_unread(data)) from None


def _why_unread(data: bytes) -> str:
    for name, signatures in _REFUSED.items():
        if data.startswith(signatures, 4):
            return f"{name} images are not read; export it as JPEG or PNG"
    return "not a JPEG, PNG, WebP, TIFF, BMP, GIF or PNM image" if data else "the file is empty"


def _decode(image: Image.Image, data: bytes) -> Pixels:
    if image.mode == "RGB" and _suits_opencv(image):
        return with_opencv(data)
    if image.mode.startswith(("I", "F")):
        return as_bgr(np.asarray(image))
    if image.has_transparency_data:
        return as_bgr(cv2.cvtColor(np.asarray(image.convert("RGBA")), cv2.COLOR_RGBA2BGRA))
    colour = image if image.mode == "RGB" else image.convert("RGB")
    return as_bgr(cv2.cvtColor(np.asarray(colour), cv2.COLOR_RGB2BGR))


def _suits_opencv(image: Image.Image) -> bool:
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        return 16 in image.tag_v2.get(
            TiffImagePlugin.BITSPERSAMPLE, ()
        )  # Pillow would keep the high byte alone
    return image.format in ("BMP", "WEBP") and not getattr(image, "is_animated", False)
