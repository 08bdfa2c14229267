"""A front end detects faces, embeds them, and turns cosine similarity into log-odds."""

from dataclasses import dataclass
from typing import Protocol, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from ..errors import FovealError
from ..picture import Box, Picture, Pixels, Yuv, crop_bgr, size_of

Floats: TypeAlias = NDArray[np.float32]
Rect: TypeAlias = tuple[float, float, float, float]  # x, y, width, height

GLANCE = 32  # pixels across a face: enough to place its box, but not its eyes
NO_COHORT: Floats = np.zeros(0, np.float32)


@dataclass(frozen=True, slots=True)
class Detection:
    """A face. `landmarks` are its eyes, nose and mouth corners, left to right; `score` is 0 to 1."""

    box: Rect
    landmarks: Floats
    score: float

    def moved(self, scale: float, x: float, y: float) -> "Detection":
        """The same face after scaling about the origin, then shifting."""
        left, top, width, height = self.box
        box = (left * scale + x, top * scale + y, width * scale, height * scale)
        return Detection(box, self.landmarks * scale + np.array((x, y), np.float32), self.score)


class FrontEnd(Protocol):
    """One thread at a time may use a front end."""

    name: str
    length: int  # of its embeddings
    smallest: int  # the narrowest face worth tracking, in pixels
    finest: int  # the narrowest face that `detect` finds reliably
    comfortable: int  # the width at which it places a face best
    patience: float  # seconds between views of a face that nothing casts doubt on
    luck: float  # 1 if each view of a face is a new chance of a false match, and 0 if none is
    trusted: float  # the quality from which a labelled face counts in full
    twin: float  # the similarity above which two embeddings are of the same image

    def prepare(self) -> None:
        """Loads now whatever would otherwise hold up the first `embed`."""

    def detect(self, image: Pixels, widths: tuple[float, float]) -> list[Detection]:
        """The faces in a BGR image. Those outside the range of widths may be left out."""

    def embed(self, aligned: Pixels) -> tuple[Floats, float]:
        """The face's unit embedding, and its quality: the share of it that is due to identity."""

    def odds(self, similarity: Floats, quality: float, others: Floats, cohort: Floats) -> Floats:
        """Log-odds of "same person" for one face against others, from their cosines and qualities.

        `cohort` is the face's similarity to some people who it is not, in rising order. It may be empty.
        """


def check_picture(picture: Picture) -> None:
    plane = picture.y if isinstance(picture, Yuv) else picture
    if not isinstance(plane, np.ndarray) or plane.dtype != np.uint8:
        raise FovealError(
            f"A picture must be a uint8 array, not {getattr(plane, 'dtype', type(plane).__name__)}."
        )
    if not plane.size or plane.ndim < 2 or plane.shape[2:] not in ((), (3,)):
        raise FovealError(f"A picture must be grey or BGR, not an array of shape {plane.shape}.")


def centre_of(box: Rect) -> tuple[float, float]:
    return box[0] + box[2] / 2, box[1] + box[3] / 2


def width_of(box: Rect) -> float:
    """Of the face, were it not turned away."""
    return max(box[2], 0.75 * box[3])


def intersection_area(a: Rect, b: Rect) -> float:
    width = min(a[0] + a[2], b[0] + b[2]) - max(a[0], b[0])
    height = min(a[1] + a[3], b[1] + b[3]) - max(a[1], b[1])
    return max(width, 0) * max(height, 0)


def iou(a: Rect, b: Rect) -> float:
    """Intersection over union."""
    shared = intersection_area(a, b)
    return shared and shared / (a[2] * a[3] + b[2] * b[3] - shared)


def share_inside(box: Rect, size: tuple[int, int]) -> float:
    """How much of the box lies in a picture of this size."""
    return float(intersection_area(box, (0, 0, *size)) / (box[2] * box[3]))


def same_place(a: Rect, b: Rect) -> bool:
    """Whether two boxes are of one face: most of the smaller lies inside the larger."""
    return intersection_area(a, b) > 0.6 * min(a[2] * a[3], b[2] * b[3])


def suppress_overlaps(found: list[Detection]) -> list[Detection]:
    """Greedy non-maximum suppression, by `same_place`."""
    kept: list[Detection] = []
    for face in sorted(found, key=lambda face: -face.score):
        if not any(same_place(face.box, other.box) for other in kept):
            kept.append(face)
    return kept


def nearest(found: list[Detection], box: Rect) -> Detection | None:
    """The face with the highest IoU, if any."""
    best = max(found, key=lambda face: iou(face.box, box), default=None)
    return best if best and iou(best.box, box) > 0.25 else None


def inside(box: Rect, size: tuple[int, int]) -> Box:
    """The whole pixels of a box that lie in a picture of this size: at least the nearest one."""
    left = min(max(round(box[0]), 0), size[0] - 1)
    top = min(max(round(box[1]), 0), size[1] - 1)
    right = min(max(round(box[0] + box[2]), left + 1), size[0])
    bottom = min(max(round(box[1] + box[3]), top + 1), size[1])
    return left, top, right - left, bottom - top


def square_around(box: Rect, side: float) -> Rect:
    x, y = centre_of(box)
    return x - side / 2, y - side / 2, side, side


def resample(picture: Picture, region: Rect, scale: float) -> Pixels:
    """A region at another scale, as BGR. Beyond the picture, its edge is repeated."""
    whole = inside(region, size_of(picture))
    if whole == region and scale >= 0.5 and min(whole[2:]) > 1:  # resizing is twice as fast as warping
        return np.asarray(cv2.resize(crop_bgr(picture, whole), None, fx=scale, fy=scale), np.uint8)
    x, y, width, height = inside(
        (region[0] - 1, region[1] - 1, region[2] + 2, region[3] + 2), size_of(picture)
    )
    warp = np.array([[scale, 0, (x - region[0]) * scale], [0, scale, (y - region[1]) * scale]])
    warp[:, 2] += (scale - 1) / 2  # regions are measured from pixels' corners, warps from their centres
    size = max(round(region[2] * scale), 1), max(round(region[3] * scale), 1)
    return warped(crop_bgr(picture, (x, y, width, height)), warp, size)


def warped(
    image: Pixels, warp: NDArray[np.float64], size: tuple[int, int], padding: int | None = None
) -> Pixels:
    """`cv2.warpAffine`, halving first where it would skip pixels and so alias."""
    while np.hypot(warp[0, 0], warp[0, 1]) < 0.5 and min(image.shape[:2]) > 1:
        height, width = image.shape[0] // 2, image.shape[1] // 2
        image = np.asarray(cv2.resize(image[: 2 * height, : 2 * width], (width, height)), np.uint8)
        warp = warp @ np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]])
    mode = cv2.BORDER_REPLICATE if padding is None else cv2.BORDER_CONSTANT
    return np.asarray(
        cv2.warpAffine(image, warp, size, borderMode=mode, borderValue=(padding or 0,) * 3), np.uint8
    )


def detect_in(
    front_end: FrontEnd, picture: Picture, region: Rect, scale: float, widths: tuple[float, float]
) -> list[Detection]:
    """The faces in a region, looked at on the given scale. All lengths are the picture's."""
    found = front_end.detect(resample(picture, region, scale), (widths[0] * scale, widths[1] * scale))
    return [face.moved(1 / scale, region[0], region[1]) for face in found]


def look_closely(front_end: FrontEnd, picture: Picture, box: Rect, glance: bool = False) -> Detection | None:
    """The face at about this place, seen at the size that suits the detector best, or at a glance."""
    width = width_of(box)
    scale = (GLANCE if glance else front_end.comfortable) / width
    found = detect_in(front_end, picture, square_around(box, 2 * width), scale, (0.65 * width, 1.45 * width))
    return nearest(found, box)
