"""The faces of a photo: all of them, to be named, or one, to be enrolled."""

from dataclasses import replace

from ..areas import is_masked, zones_at
from ..errors import FovealError
from ..picture import Box, Picture, Pixels, size_of
from ..settings import Areas
from .alignment import align, flaw_of, to_jpeg
from .cues import Beside, Cues, clothes, concepts_beside
from .frontend import (
    Detection,
    FrontEnd,
    centre_of,
    check_picture,
    inside,
    intersection_area,
    iou,
    look_closely,
    square_around,
    suppress_overlaps,
)
from .looks import CLEAR, Look, fused, look_of, to_memo
from .stills import find_faces
from .tilt import straightened
from .values import Keepsake, NoFaceError, PoorFaceError, SeveralFacesError


def looks_in(
    front_end: FrontEnd, picture: Picture, min_size: float, areas: Areas, beside: Beside
) -> list[Look]:
    """Every face that is not masked, left to right, with its cues."""
    check_picture(picture)
    faces, looks = find_faces(front_end, picture, min_size), []
    for face in faces:
        if is_masked(areas, *centre_of(face.box)):
            continue
        aligned = align(picture, face)
        look = look_of(front_end, aligned)
        if look.quality < CLEAR:  # a still has no other view to wait for, but it has a mirror image
            look = fused([look, look_of(front_end, aligned[:, ::-1])])
        others = [other.box for other in faces if other is not face]
        torso, wears = clothes(picture, face.box, others)
        zones = zones_at(areas, *centre_of(face.box))
        cues = Cues(torso, wears, zones, beside=concepts_beside(face.box, others, beside))
        looks.append(replace(look, box=inside(face.box, size_of(picture)), cues=cues))
    return looks


def keepsake_of(front_end: FrontEnd, photo: Pixels, box: Box | None = None) -> Keepsake:
    """The one face in the photo, or the one in `box`, which may be drawn roughly."""
    check_picture(photo)
    aligned = align(photo, _only_face(front_end, photo) if box is None else _face_in(front_end, photo, box))
    if flaw := flaw_of(aligned):
        raise PoorFaceError(f"the face is {flaw}")
    # A photo is compared with every face to come, so it is worth the second view that a mirror gives.
    look = fused([look_of(front_end, aligned), look_of(front_end, aligned[:, ::-1])])
    return Keepsake(to_jpeg(aligned), to_memo(front_end, look))


def _only_face(front_end: FrontEnd, photo: Pixels) -> Detection:
    faces = find_faces(front_end, photo)
    if not faces:
        raise NoFaceError("no face found")
    best = max(face.score for face in faces)
    # Beside a sure face, a doubtful one is a fold or a shadow.
    faces = [face for face in faces if face.score > best - 0.12]
    if len(faces) > 1:
        raise SeveralFacesError([inside(face.box, size_of(photo)) for face in faces])
    return faces[0]


def _face_in(front_end: FrontEnd, photo: Pixels, box: Box) -> Detection:
    size, text = size_of(photo), ",".join(map(str, box))
    if min(box[2:]) <= 0 or not intersection_area(box, (0, 0, *size)):
        raise FovealError(f"the box {text} holds no part of the {size[0]}×{size[1]} photo")
    box = inside(box, size)
    x, y, width, height = inside(square_around(box, 2 * max(box[2:])), size)
    faces = [face.moved(1, x, y) for face in find_faces(front_end, photo[y : y + height, x : x + width])]
    if close := look_closely(front_end, photo, box):
        faces = suppress_overlaps([*faces, straightened(front_end, photo, close)])
    held = [
        face
        for face in faces
        if intersection_area(face.box, box) > 0.5 * min(face.box[2] * face.box[3], box[2] * box[3])
    ]
    if not held:
        raise NoFaceError(f"no face found in the box {text}")
    held.sort(key=lambda face: -iou(face.box, box))
    if len(held) > 1 and iou(held[0].box, box) < 2 * iou(held[1].box, box):
        raise SeveralFacesError([inside(face.box, size) for face in held])
    return held[0]
