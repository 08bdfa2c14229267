"""JPEG and PNG through OpenCV, whose decoders are the fastest at hand but cannot tell a size first."""

import re
import struct
import zlib

import cv2
import numpy as np

from ...engine.errors import FovealError
from ...engine.picture import Pixels
from .flatten import as_bgr, upright

JPEG, PNG = b"\xff\xd8\xff", b"\x89PNG\r\n\x1a\n"
MAX_PIXELS = 120_000_000
MAX_SIDE = 65_000
TOO_LARGE = f"it is over the limit of {MAX_PIXELS // 10**6} megapixels, or {MAX_SIDE:,} pixels a side"

_SEGMENT = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])")
_FRAME_HEADERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_PIXEL_CHUNKS = {b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND"}


def check_size(width: float, height: float) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise FovealError(TOO_LARGE)


def with_opencv(data: bytes, flags: int = cv2.IMREAD_UNCHANGED) -> Pixels:
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if pixels is None:
        raise ValueError("OpenCV could not decode it")
    return as_bgr(pixels)


def decode_jpeg(data: bytes) -> Pixels:
    exif, end = b"", 2
    while segment := _SEGMENT.search(data, end):
        kind, start = ord(segment[1]), segment.end()
        end = start + int.from_bytes(data[start : start + 2])
        if kind in _FRAME_HEADERS:
            check_size(*struct.unpack_from(">HH", data, start + 3))
            return upright(with_opencv(data, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION), exif)
        if kind == 0xE1 and data.startswith(b"Exif", start + 2):
            exif = exif or data[start + 2 : end]
    raise ValueError("it has no frame header")


def decode_png(data: bytes) -> Pixels | None:
    """None for a grey PNG with one clear shade, which OpenCV would make solid.

    The file is checked and stripped of metadata first, since libpng prints its complaints on standard error.
    """
    width, height, colour_type = struct.unpack_from(">IIxB", data, 16)
    check_size(width, height)
    view, start = memoryview(data), len(PNG)
    kept, kind, exif = [view[:start]], b"", b""
    while kind != b"IEND":
        length, kind = struct.unpack_from(">I4s", data, start)
        end = start + 12 + length
        if kind == b"tRNS" and colour_type == 0:
            return None
        if kind == b"eXIf":
            exif = data[start + 8 : end - 4]
        elif kind in _PIXEL_CHUNKS:
            if struct.unpack_from(">I", data, end - 4)[0] != zlib.crc32(view[start + 4 : end - 4]):
                raise ValueError("a checksum is wrong")
            kept.append(view[start:end])
        start = end
    return upright(with_opencv(b"".join(kept)), exif)
