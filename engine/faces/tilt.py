"""Tilted heads (roll). A detector places their landmarks as if they were upright, or misses them."""

import cmath

import cv2
import numpy as np

from ..picture import Picture
from .alignment import LANDMARKS, as_points, fit_similarity
from .frontend import (
    Detection,
    Floats,
    FrontEnd,
    Rect,
    centre_of,
    nearest,
    resample,
    square_around,
    warped,
    width_of,
)

_AXES = np.radians(np.arange(-60, 61, 5))
_SYMMETRICAL, _CLEARLY = 0.45, 0.1  # a correlation, and a lead in it


def tilt_of(face: Detection) -> float:
    """In radians, clockwise."""
    return cmath.phase(fit_similarity(as_points(LANDMARKS), as_points(face.landmarks))[0])


def detect_tilted(
    front_end: FrontEnd, picture: Picture, region: Rect, widths: tuple[float, float], view: complex
) -> list[Detection]:
    """The faces in a region, once it is scaled and turned about its centre by multiplying with `view`."""
    image = resample(picture, region, abs(view))
    turn, middle = view / abs(view), complex(image.shape[1] - 1, image.shape[0] - 1) / 2
    shift = middle - turn * middle
    warp = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    turned = warped(image, warp, (image.shape[1], image.shape[0]))
    found = []
    for face in front_end.detect(turned, (widths[0] * abs(view), widths[1] * abs(view))):
        points = np.append(as_points(face.landmarks), complex(*centre_of(face.box)))
        *landmarks, centre = ((points - middle) / view + complex(*centre_of(region))).tolist()
        width, height = face.box[2] / abs(view), face.box[3] / abs(view)
        box = centre.real - width / 2, centre.imag - height / 2, width, height
        found.append(Detection(box, np.array([(p.real, p.imag) for p in landmarks], np.float32), face.score))
    return found


def look_upright(front_end: FrontEnd, picture: Picture, box: Rect, tilt: float) -> Detection | None:
    """A close look at the face at about this place, with its tilt undone."""
    width = width_of(box)
    view = cmath.rect(front_end.comfortable / width, -tilt)
    region, widths = square_around(box, 2 * width), (0.65 * width, 1.45 * width)
    return nearest(detect_tilted(front_end, picture, region, widths, view), box)


def straightened(front_end: FrontEnd, picture: Picture, face: Detection) -> Detection:
    """The face with new landmarks, if it is clearly symmetrical about another axis than theirs."""
    symmetries = _symmetries(picture, face.box)
    best, given = int(symmetries.argmax()), int(np.abs(_AXES - tilt_of(face)).argmin())
    if abs(best - given) < 2 or symmetries[best] < max(symmetries[given] + _CLEARLY, _SYMMETRICAL):
        return face
    again = look_upright(front_end, picture, face.box, float(_AXES[best]))
    # A turned head has chance symmetries, but the detector is less sure of it along them.
    return again if again and again.score > face.score - 0.005 else face


def _symmetries(picture: Picture, box: Rect) -> Floats:
    """For each axis, the correlation between the face's edges and their mirror image."""
    width = width_of(box)
    small = resample(picture, square_around(box, 2 * width), 24 / width)
    grey = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY).astype(np.float32)
    edges = cv2.GaussianBlur(grey, (0, 0), 0.7) - cv2.GaussianBlur(grey, (0, 0), 2.5)
    edges = edges / (np.sqrt(cv2.GaussianBlur(edges * edges, (0, 0), 3)) + 1)
    scores = []
    for axis in np.degrees(_AXES).tolist():
        band = cv2.warpAffine(edges, cv2.getRotationMatrix2D((23.5, 23.5), axis, 1), (48, 48))[11:37]
        scores.append(
            cv2.matchTemplate(band[:, 6:42], cv2.flip(band[:, 13:35], 1), cv2.TM_CCORR_NORMED).max()
        )
    return np.array(scores, np.float32)
