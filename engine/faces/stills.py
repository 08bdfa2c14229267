"""Finding the faces of a still picture, within bounded time and memory."""

import cmath
import math

from ..picture import Picture, size_of
from .frontend import Detection, FrontEnd, Rect, detect_in, look_closely, suppress_overlaps, width_of
from .tilt import detect_tilted, look_upright, straightened, tilt_of

TILE = 384  # the most that a detector sees at once, in its own pixels: its memory grows with the area
SPAN = 4  # each level of the pyramid finds faces over this ratio of widths
SURE = 0.7  # the score that a close look must reach
SURE_AT_ONCE = 0.77  # the score that needs no second opinion
SURE_TILTED = 0.85
TILTS = (-45, -22, 22, 45)  # degrees, at which a portrait is tried if it shows no upright face


def pyramid(
    front_end: FrontEnd, smallest: float, size: tuple[int, int]
) -> list[tuple[float, tuple[float, float]]]:
    """The image pyramid's scales, finest first, each with the face widths that it is to find."""
    found = [(front_end.finest / smallest, (smallest, smallest * SPAN))]
    while (width := found[-1][1][1]) < min(size):
        # Coarse levels cost little, so they can afford twice the detail.
        found.append((1.6 * front_end.finest / width, (0.8 * width, width * SPAN)))
    return found


def search(
    front_end: FrontEnd, picture: Picture, region: Rect, scale: float, widths: tuple[float, float]
) -> list[Detection]:
    """The faces in a region of any size, tile by tile. Tiles overlap by the height of the largest face."""
    found = []
    for x, width in _spans(region[0], region[2], TILE / scale, 1.3 * widths[1]):
        for y, height in _spans(region[1], region[3], TILE / scale, 1.3 * widths[1]):
            found += detect_in(front_end, picture, (x, y, width, height), scale, widths)
    return [face for face in found if width_of(face.box) > 0.75 * widths[0]]


def _spans(start: float, length: float, most: float, shared: float) -> list[tuple[float, float]]:
    if length <= most:
        return [(start, length)]
    count = int(-(-(length - shared) // (most - shared)))
    step = (length - shared) / count
    return [(start + index * step, step + shared) for index in range(count)]


def confirmed(front_end: FrontEnd, picture: Picture, face: Detection) -> Detection | None:
    """A second, closer look: it places the landmarks better, and most false alarms do not survive it."""
    close = look_closely(front_end, picture, face.box)
    return close if close and close.score >= SURE else face if face.score >= SURE_AT_ONCE else None


def find_faces(front_end: FrontEnd, picture: Picture, min_size: float = 0) -> list[Detection]:
    """Every face, left to right. In a large photo, those under 1/64 of its length are passed over."""
    width, height = size_of(picture)
    smallest = max(min_size or max(width, height) / 64, front_end.smallest)
    found = []
    for scale, widths in pyramid(front_end, smallest, (width, height)):
        margin = 0.2 * widths[0]  # a tight portrait cuts the head off
        region = (-margin, -margin, width + 2 * margin, height + 2 * margin)
        found += search(front_end, picture, region, scale, widths)
    faces = [close for face in suppress_overlaps(found) if (close := confirmed(front_end, picture, face))]
    faces = [straightened(front_end, picture, face) for face in faces or _leaning(front_end, picture)]
    return sorted((f for f in suppress_overlaps(faces) if f.box[2] >= min_size), key=lambda face: face.box)


def _leaning(front_end: FrontEnd, picture: Picture) -> list[Detection]:
    """Large faces that lean too far to be found upright. Each tilt is a new chance of a false alarm."""
    width, height = size_of(picture)
    smallest = max(math.sqrt(width * height) / 6, front_end.smallest)
    region, widths = (0, 0, width, height), (smallest, smallest * SPAN)
    views = [cmath.rect(1.2 * front_end.finest / smallest, math.radians(tilt)) for tilt in TILTS]
    found = [face for view in views for face in detect_tilted(front_end, picture, region, widths, view)]
    close = [look_upright(front_end, picture, face.box, tilt_of(face)) for face in suppress_overlaps(found)]
    return [face for face in close if face and face.score >= SURE_TILTED]
