"""A frame as the camera gave it: BGR, grey, or the three planes of YUV 4:2:0."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Pixels: TypeAlias = NDArray[np.uint8]
Box: TypeAlias = tuple[int, int, int, int]  # x, y, width, height


@dataclass(frozen=True, slots=True)
class Yuv:
    """Views of a camera's buffer, padding cropped, with any strides. `u` and `v` are half the size of `y`.

    The buffer goes back to the camera when the next frame is asked for: copy what you keep.
    """

    y: Pixels
    u: Pixels
    v: Pixels
    rec709: bool = False  # else the BT.601 matrix
    full_range: bool = False  # else luma is 16 to 235

    def matrix(self) -> NDArray[np.float32]:
        """The 3×4 affine map from (y, u, v, 1) to (b, g, r)."""
        red, blue = (0.2126, 0.0722) if self.rec709 else (0.299, 0.114)
        black, luma, chroma = (0, 1.0, 1.0) if self.full_range else (16, 255 / 219, 255 / 224)
        to_blue, to_red = 2 * (1 - blue) * chroma, 2 * (1 - red) * chroma
        green = 1 - red - blue
        linear = np.array(
            [[luma, to_blue, 0], [luma, -to_blue * blue / green, -to_red * red / green], [luma, 0, to_red]]
        )
        return np.column_stack([linear, -linear @ (black, 128, 128)]).astype(np.float32)


Picture: TypeAlias = Pixels | Yuv


def size_of(picture: Picture) -> tuple[int, int]:
    """Width and height in pixels."""
    height, width = (picture.y if isinstance(picture, Yuv) else picture).shape[:2]
    return width, height


def crop_bgr(picture: Picture, box: Box | None = None) -> Pixels:
    """The part of the picture inside `box` (all of it by default) as BGR. It may be a view.

    The box must lie inside the picture and hold at least one pixel.
    """
    x, y, width, height = box or (0, 0, *size_of(picture))
    rows, columns = slice(y, y + height), slice(x, x + width)
    if not isinstance(picture, Yuv):
        part = picture[rows, columns]
        return part if part.ndim == 3 else np.repeat(part[..., None], 3, axis=2)

    import cv2  # only here: finding shapes needs no OpenCV

    half = slice(y // 2, (y + height + 1) // 2), slice(x // 2, (x + width + 1) // 2)
    exact = slice(y % 2, y % 2 + height), slice(x % 2, x % 2 + width)
    u, v = (
        cv2.resize(plane[half], None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)[exact]
        for plane in (picture.u, picture.v)
    )
    return np.asarray(cv2.transform(cv2.merge([picture.y[rows, columns], u, v]), picture.matrix()), np.uint8)
