"""The classic front end, which needs no download: Viola-Jones cascades and histograms of local patterns."""

from pathlib import Path

import cv2
import numpy as np

from ..picture import Pixels
from .alignment import FACE, LANDMARKS, resolution_of
from .frontend import Detection, Floats, suppress_overlaps
from .patterns import describe

# A cascade gives only a square. This is where an aligned face lies in it, as (scale, x, y) of its side.
_IN_SQUARE = (0.0104, -0.335, -0.39)
_PROFILE_SHIFT = (-0.1, 0.03)


class ClassicFrontEnd:
    name = "classic"
    length = 3072
    smallest = 28
    finest = 20
    comfortable = 44
    patience = 0.1  # its views cost little, and each sees only one pose
    twin = 0.85
    trusted = 0.3  # an unclear face is no more like a stranger's than a clear one is
    luck = 1.0  # pose and light count for as much as who it is

    def __init__(self) -> None:
        folder = Path(cv2.__file__).parent / "data"
        self._frontal = cv2.CascadeClassifier(str(folder / "haarcascade_frontalface_alt2.xml"))
        self._profile = cv2.CascadeClassifier(str(folder / "haarcascade_profileface.xml"))

    def prepare(self) -> None:
        pass

    def detect(self, image: Pixels, widths: tuple[float, float]) -> list[Detection]:
        grey = np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), np.uint8)
        found = [_in_square(x, y, side, votes) for x, y, side, votes in _squares(self._frontal, grey, widths)]
        if not found and widths[0] > 1.2 * self.finest:  # the finest search is most of the cost
            across, down = _PROFILE_SHIFT
            for x, y, side, votes in _squares(self._profile, grey, widths):
                found.append(_in_square(x + across * side, y + down * side, side, votes))
            for x, y, side, votes in _squares(self._profile, grey[:, ::-1], widths):
                found.append(
                    _in_square(grey.shape[1] - x - side - across * side, y + down * side, side, votes)
                )
        return suppress_overlaps(found)

    def embed(self, aligned: Pixels) -> tuple[Floats, float]:
        vector, symmetry = describe(aligned)
        # A face that is turned, half hidden or no face at all has unlike halves.
        return vector, min(max(0.5 + symmetry, 0.3), 0.9) * resolution_of(aligned)

    def odds(self, similarity: Floats, quality: float, others: Floats, cohort: Floats) -> Floats:
        both = quality * others
        # All clear faces are somewhat alike, and the typical ones more so: the cohort tells how much.
        usual = 0.11 + 0.33 * both
        # People unlike the face may only be posed or lit otherwise, and tell nothing of its lookalikes.
        peers = len(cohort) - np.searchsorted(cohort, usual)
        trust = peers / (peers + 3)
        strangers = np.maximum((3 * usual + float(cohort.sum())) / (len(cohort) + 3), usual - 0.02 * trust)
        spread = 0.085 - 0.035 * trust + 0.1 * (1 - np.maximum(quality, others)) ** 2
        above = np.maximum(similarity - strangers, 0) / spread
        below = np.maximum(strangers + 0.4 * both - similarity, 0) / 0.13
        return np.asarray((above * above - below * below) / 2 + np.log(spread / 0.13), np.float32)


def _squares(cascade: cv2.CascadeClassifier, grey: Pixels, widths: tuple[float, float]) -> list[list[int]]:
    """Each face as x, y, side and the number of windows that agreed on it."""
    least, most = (round(width / (FACE[2] * _IN_SQUARE[0])) for width in widths)
    step, agreed = (1.2, 1) if most > 3 * least else (1.1, 2)  # what a wide search finds is looked at again
    boxes, votes = cascade.detectMultiScale2(grey, step, agreed, minSize=(least, least), maxSize=(most, most))
    return [[*map(int, box[:3]), int(count)] for box, count in zip(boxes, votes, strict=True)]


def _in_square(x: float, y: float, side: float, votes: int) -> Detection:
    scale, left, top = (side * share for share in _IN_SQUARE)
    return Detection(FACE, LANDMARKS, votes / (votes + 2)).moved(scale, x + left, y + top)
