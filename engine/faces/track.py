"""One face as it moves: where it is, what it looks like, and when it is worth another look."""

import math
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from ..picture import Picture, Pixels
from .frontend import Detection, FrontEnd, Rect, centre_of, resample, square_around
from .looks import Look, fused, odds_between

PATCH = 20  # pixels across the template of the head that is matched between detections
REACH = 8  # how far from its expected place it is sought, in the same pixels
VIEWS = 8


def clarity(face: Detection) -> float:
    """How good a view this is, before paying to embed it: its width up to a point, less for a turned head."""
    eyes = abs(float(face.landmarks[1, 0] - face.landmarks[0, 0]))
    return min(face.box[2], 72) * min(0.2 + 2 * eyes / face.box[2], 1.0) * face.score


class FaceTrack:
    """`id` is its sighting, once it has been announced."""

    def __init__(self, picture: Picture, face: Detection, time: float, view: Look, aligned: Pixels) -> None:
        self.id: str | None = None
        self.box = face.box
        self.zones: tuple[str, ...] = ()
        self.seen = self.detected = self.embedded = time
        self.visible = True
        self.doubt = 0.0  # set by whoever names it: how likely another view is to settle the name
        self.suspect = False  # since it was last embedded, it has met another face or changed abruptly
        self.fresh = True  # its look has changed, and whoever names it has not yet taken that in
        self.stirred = True  # it has moved since it was last embedded
        self.look = self.whole = view  # the look by which it is named, and all its views together
        self.aligned = aligned
        self._views = [view]
        self._tries = 1
        self._clarity = clarity(face)
        self._best = view.usable, view.quality
        self._velocity = np.zeros(2)
        self._match, self._drift = 1.0, 0.05
        self._patch = _patch(picture, face.box, PATCH)

    def expected(self, time: float) -> Rect:
        """Where it should be by now. People turn and stop, so motion is trusted only briefly."""
        x, y = self._velocity * min(time - self.seen, 0.3)
        return self.box[0] + x, self.box[1] + y, *self.box[2:]

    def seek(self, picture: Picture, time: float) -> tuple[float, Rect]:
        """Template matching near where it is expected: the best correlation, and its box."""
        box = self.expected(time)
        scores = cv2.matchTemplate(_patch(picture, box, PATCH + 2 * REACH), self._patch, cv2.TM_CCOEFF_NORMED)
        _, best, _, (column, row) = cv2.minMaxLoc(scores)
        # A drop far beyond its usual drift from frame to frame may be another face in the same place.
        drop = max(self._match - best, 0)
        self.suspect |= drop > 0.08 + 3 * self._drift
        self._match, self._drift = best, self._drift + (drop - self._drift) / 4
        pixel = _side(box) / PATCH
        x, y = column + _between(scores[row], column) - REACH, row + _between(scores[:, column], row) - REACH
        return best, (box[0] + x * pixel, box[1] + y * pixel, *box[2:])

    def move(self, box: Rect, time: float) -> None:
        if time > self.seen:
            step = np.subtract(centre_of(box), centre_of(self.box))
            self._velocity += (step / (time - self.seen) - self._velocity) / 2
        self.box, self.seen, self.visible = box, time, True

    def place(self, picture: Picture, face: Detection, time: float) -> None:
        self.move(face.box, time)
        self.detected, self._match, self._patch = time, 1.0, _patch(picture, face.box, PATCH)

    def wants_view(self, time: float, patience: float, face: Detection | None = None) -> bool:
        """Whether doubt, or the clarity of this view, warrants an embedding."""
        waited = time - self.embedded
        if self.suspect and waited >= 0.3:
            return True
        if not self.stirred and self._tries > 1:
            return False
        # Doubt that several views have not settled is worth less and less, the sooner the slighter it is.
        if waited >= patience or (
            self.doubt and waited >= 0.04 * (2.7 - 1.45 * self.doubt) ** min(self._tries - 1, 30)
        ):
            return True
        return face is not None and clarity(face) > (1.25 if self.doubt else 1.8) * self._clarity

    def odds(self, front_end: FrontEnd, view: Look) -> float:
        """Log-odds that the view is of this person, by the whole visit or its latest view."""
        return max(odds_between(front_end, known, view) for known in (self.whole, self._views[-1]))

    def choose_look(self, telling: Callable[[Look], float]) -> None:
        """Fuses all its views, unless a few clear ones match the gallery much better."""
        clearest = max(view.quality for view in self._views)
        few = [look for look in (self.look, fused(self._views[-2:])) if look.quality > clearest - 0.15]
        best = max(few, key=telling, default=self.whole)
        if telling(best) < max(telling(self.whole), 2) + 1.5:
            best = self.whole
        self.look = replace(best, box=self.look.box, cues=self.look.cues, tries=self._tries)

    def add_view(self, face: Detection, time: float, view: Look, aligned: Pixels) -> None:
        if len(self._views) == VIEWS:
            del self._views[int(np.argmin([kept.quality for kept in self._views]))]
        self._views.append(view)
        self.whole = fused(self._views)
        if (view.usable, view.quality) > self._best:
            self._best, self.aligned = (view.usable, view.quality), aligned
        self._clarity = max(self._clarity, clarity(face))
        self._tries += 1
        self.embedded, self.fresh, self.suspect, self.stirred = time, True, False, False

    def could_reach(self, box: Rect, time: float) -> bool:
        """Whether somebody walking fast could have got from its last place to this one."""
        gone = time - self.seen
        reach = (1.5 + 8 * gone) * min(box[2], self.box[2])
        near = math.dist(centre_of(box), centre_of(self.expected(time))) < reach
        return near and abs(math.log(box[3] / self.box[3])) < 0.5 + 0.3 * gone


def _side(box: Rect) -> float:
    return 1.1 * box[3]


def _patch(picture: Picture, box: Rect, pixels: int) -> Pixels:
    scale = PATCH / _side(box)
    return np.asarray(
        cv2.cvtColor(resample(picture, square_around(box, pixels / scale), scale), cv2.COLOR_BGR2GRAY),
        np.uint8,
    )


def _between(scores: np.ndarray, peak: int) -> float:
    """The fraction of a pixel by which the true peak lies beside the best whole one."""
    if not 0 < peak < len(scores) - 1:
        return 0.0
    before, best, after = scores[peak - 1 : peak + 2].tolist()
    return float((after - before) / max(2 * (2 * best - before - after), 1e-6))
