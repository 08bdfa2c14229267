# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return, misc, valid-type, name-defined"
# ruff: noqa: F821  # frame.pxd defines the functions that read pixels
"""A picture as the kernels read it: in place, one pixel at a time, with every read counted."""

import cython
import numpy as np
from cython.cimports.cpython.buffer import PyBUF_STRIDED_RO, PyBuffer_Release, PyObject_GetBuffer
from cython.cimports.foveal.engine.shapes.records import Colour, Plane, colour_of

from ..errors import FovealError
from ..picture import Picture, Pixels, Yuv

MAX_SIDE = 32768
BYTE = np.dtype(np.uint8)
GAINS: dict[tuple[bool, bool], list[int]] = {}


class FrameView:
    """If `seen` is given, each pixel that is read is set to 1 in it."""

    def __init__(self, picture: Picture, seen: Pixels | None = None) -> None:
        if isinstance(picture, Yuv):
            _check_planes(picture)
            self.planar = True
            self.planes[0] = _plane(picture.y)
            self.planes[1], self.planes[2] = _plane(picture.u), _plane(picture.v)
            self.luma_floor = 0 if picture.full_range else 16
            self.luma_gain, self.blue_gain, self.red_gain = _gains(picture)
        else:
            _check_image(picture)
            first = _plane(picture)
            self.channel = picture.strides[2] if picture.shape[2:] == (3,) else 0
            for index in range(3):
                self.planes[index] = first
                self.planes[index].origin += index * self.channel
        self.picture = picture
        self.watched = seen is not None
        if seen is not None:
            self.record, self.seen = seen, _plane(seen)
        self.coarsen(1)

    def coarsen(self, scale: int) -> None:
        """From now on, a block of `scale` pixels each way is read as one."""
        self.width, self.height = self.planes[0].width // scale, self.planes[0].height // scale
        self.scale, self.direct = scale, scale == 1 and not self.watched
        self.packed_width = self.width if self.direct and not self.planar else 0


def _plane(array: Pixels) -> Plane:
    """The first channel. A typed memoryview would take several times as long to make."""
    view = cython.declare(Py_buffer)
    height, width = array.shape[:2]
    if max(width, height) > MAX_SIDE:
        raise FovealError(f"The picture is {width}×{height}; the limit is {MAX_SIDE} a side.")
    PyObject_GetBuffer(array, cython.address(view), PyBUF_STRIDED_RO)
    origin = cython.cast(cython.p_uchar, view.buf)
    plane = Plane(origin, view.strides[1], view.strides[0], width, height)
    PyBuffer_Release(cython.address(view))
    return plane


def _gains(picture: Yuv) -> list[int]:
    """From Y to luma, U to blue and V to red, in 256ths."""
    key = picture.rec709, picture.full_range
    if key not in GAINS:
        GAINS[key] = [round(256 * float(gain)) for gain in picture.matrix()[(0, 0, 2), (0, 1, 2)]]
    return GAINS[key]


def _check_image(image: Pixels) -> None:
    if not isinstance(image, np.ndarray):
        raise FovealError(f"A picture must be a uint8 array, not {type(image).__name__}.")
    if image.dtype != BYTE:
        raise FovealError(f"A picture must be a uint8 array, not {image.dtype}.")
    if image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,)):
        raise FovealError(f"A picture must be grey or BGR, not an array of shape {image.shape}.")


def _check_planes(picture: Yuv) -> None:
    planes = picture.y, picture.u, picture.v
    if not all(isinstance(p, np.ndarray) and p.ndim == 2 and p.dtype == BYTE for p in planes):
        raise FovealError("The planes of a YUV picture must be two-dimensional uint8 arrays.")
    for axis in (0, 1):
        if 2 * min(picture.u.shape[axis], picture.v.shape[axis]) < picture.y.shape[axis]:
            raise FovealError("The U and V planes of a picture must be half the size of its Y plane.")


def read_slowly(frame: FrameView, x: int, y: int) -> Colour:
    """A read that is recorded, that averages a block of pixels, or that is moved into the frame."""
    x, y = min(max(x, 0), frame.width - 1), min(max(y, 0), frame.height - 1)
    luma = blue = red = 0
    for row in range(y * frame.scale, (y + 1) * frame.scale):
        for column in range(x * frame.scale, (x + 1) * frame.scale):
            colour = planar_pixel(frame, column, row) if frame.planar else packed_pixel(frame, column, row)
            luma += colour.luma
            blue += colour.blue
            red += colour.red
            if frame.watched:
                byte_at(cython.address(frame.seen), column, row)[0] = 1
    taps = frame.scale * frame.scale
    return colour_of(luma // taps, blue // taps, red // taps)
