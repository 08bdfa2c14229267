"""Face alignment: an upright square with the landmarks at fixed places, never larger than the camera saw."""

import io
import math
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from ..errors import FovealError
from ..picture import Picture, Pixels, crop_bgr, size_of
from .frontend import Detection, Floats, Rect, inside, square_around, warped

Points: TypeAlias = NDArray[np.complex128]

SIDE = 160
MOST_BYTES = 256 * 1024  # of a crop from elsewhere; our own take about 6 kB
# Where the ArcFace convention puts the five landmarks in 112 pixels, with a margin that shows the whole head.
LANDMARKS = (
    np.array([[38.29, 51.70], [73.53, 51.50], [56.03, 71.74], [41.55, 92.37], [70.73, 92.20]], np.float32)
    + 24
)
FACE: Rect = (42, 35, 76, 100)
SMALLEST_USABLE = 32  # face width in pixels; under it, the eyes are two or three pixels each


def as_points(landmarks: NDArray[Any]) -> Points:
    """As complex numbers, with which a rotation and a change of scale are one multiplication."""
    return np.asarray(landmarks.astype(float) @ (1, 1j))


def fit_similarity(seen: Points, wanted: Points) -> tuple[complex, complex]:
    """The least-squares similarity transform, as a factor and a shift."""
    spread = seen - seen.mean()
    turn = complex(np.vdot(spread, wanted) / max(np.vdot(spread, spread).real, 1e-6))
    return turn, complex(wanted.mean() - turn * seen.mean())


def align(picture: Picture, face: Detection, padding: int | None = None) -> Pixels:
    """Warps a face onto `LANDMARKS`. Beyond the picture is the grey `padding`, or its edge repeated."""
    x, y, width, height = inside(square_around(face.box, 3 * max(face.box[2:])), size_of(picture))
    turn, shift = fit_similarity(as_points(face.landmarks - (x, y)), as_points(LANDMARKS))
    side = int(np.clip(SIDE / max(abs(turn), 1e-6), 16, SIDE))
    warp = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    warp[:, 2] += 0.5
    warp *= side / SIDE
    warp[:, 2] -= 0.5
    return warped(crop_bgr(picture, (x, y, width, height)), warp, (side, side), padding)


def enlarged(aligned: Pixels) -> Pixels:
    """The face at `SIDE` pixels."""
    return np.asarray(cv2.resize(aligned, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC), np.uint8)


def at_fixed_place(side: int) -> Detection:
    """Where an aligned image of this size has its face."""
    return Detection(FACE, LANDMARKS, 1.0).moved(side / SIDE, 0, 0)


def resolution_of(aligned: Pixels) -> float:
    """How much of what tells faces apart survives at this size: 0.7 at 24 pixels wide, 0.96 at 64."""
    return 1 - math.exp(-FACE[2] * len(aligned) / SIDE / 20)


def flaw_of(aligned: Pixels) -> str | None:
    """Why this face would match too many people, if it would."""
    width = round(FACE[2] * len(aligned) / SIDE)
    if width < SMALLEST_USABLE:
        return f"too small: {width} pixels wide, and {SMALLEST_USABLE} are needed"
    inner: Floats = cv2.cvtColor(enlarged(aligned), cv2.COLOR_BGR2GRAY)[56:128, 48:112].astype(np.float32)
    darkest, middle, brightest = np.sort(inner[::2, ::2], axis=None)[[57, 576, 1094]]  # 5%, 50% and 95%
    if brightest < 32:
        return "too dark"
    if middle > 250:
        return "too bright"
    if brightest - darkest < 16:
        return "too faint"
    return "too blurred" if _detail(inner) < 0.2 else None


def _detail(grey: Floats) -> float:
    """Contrast on the scale of an eyelid as a share of that on the scale of an eye socket."""
    fine, middle, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (1, 2, 4))
    return float(np.std(fine - middle) / max(float(np.std(middle - coarse)), 1e-3)) ** 2


def to_jpeg(aligned: Pixels) -> bytes:
    return cv2.imencode(".jpg", aligned, (cv2.IMWRITE_JPEG_QUALITY, 90))[1].tobytes()


def from_jpeg(crop: bytes) -> Pixels:
    """The aligned face in a stored or received crop. Its size is checked before it is decoded."""
    from PIL import Image  # only here: a camera that has its memos never needs it

    if len(crop) > MOST_BYTES:
        raise FovealError(f"a face crop of {len(crop)} bytes is over the limit of {MOST_BYTES}")
    try:
        with Image.open(io.BytesIO(crop), formats=["JPEG"]) as image:
            if image.width != image.height or not 16 <= image.width <= SIDE:
                raise FovealError(f"a face crop must be a square of 16 to {SIDE} pixels, not {image.size}")
            return np.ascontiguousarray(np.asarray(image.convert("RGB"))[..., ::-1])
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise FovealError("a face crop is not a whole JPEG image") from error
