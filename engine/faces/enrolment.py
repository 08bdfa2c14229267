"""Turning a photo of somebody into a face that can be labelled."""

from ..errors import FovealError
from ..picture import Box, Pixels, size_of
from .frontend import Detection, FrontEnd, distinct, inside, look_closely, overlap, shared_area, square_around
from .looks import fused, look_of, to_memo
from .portrait import cut, flaw_of, to_jpeg
from .stills import find_faces
from .values import Keepsake, NoFaceError, PoorFaceError, SeveralFacesError


def keepsake_of(front_end: FrontEnd, photo: Pixels, box: Box | None = None) -> Keepsake:
    """The one face in the photo, or the one in `box`, which may be drawn roughly."""
    portrait = cut(photo, _only_face(front_end, photo) if box is None else _face_in(front_end, photo, box))
    if flaw := flaw_of(portrait):
        raise PoorFaceError(f"the face is {flaw}")
    # A photo is compared with every face to come, so it is worth the second view that a mirror gives.
    look = fused([look_of(front_end, portrait), look_of(front_end, portrait[:, ::-1])])
    return Keepsake(to_jpeg(portrait), to_memo(front_end, look))


def _only_face(front_end: FrontEnd, photo: Pixels) -> Detection:
    faces = find_faces(front_end, photo)
    if not faces:
        raise NoFaceError("no face found")
    if len(faces) > 1:
        raise SeveralFacesError([inside(face.box, size_of(photo)) for face in faces])
    return faces[0]


def _face_in(front_end: FrontEnd, photo: Pixels, box: Box) -> Detection:
    size, text = size_of(photo), ",".join(map(str, box))
    if min(box[2:]) <= 0 or not shared_area(box, (0, 0, *size)):
        raise FovealError(f"the box {text} holds no part of the {size[0]}×{size[1]} photo")
    box = inside(box, size)
    x, y, width, height = inside(square_around(box, 2 * max(box[2:])), size)
    faces = [face.moved(1, x, y) for face in find_faces(front_end, photo[y : y + height, x : x + width])]
    if close := look_closely(front_end, photo, box):
        faces = distinct([*faces, close])
    held = [
        face
        for face in faces
        if shared_area(face.box, box) > 0.5 * min(face.box[2] * face.box[3], box[2] * box[3])
    ]
    if not held:
        raise NoFaceError(f"no face found in the box {text}")
    held.sort(key=lambda face: -overlap(face.box, box))
    if len(held) > 1 and overlap(held[0].box, box) < 2 * overlap(held[1].box, box):
        raise SeveralFacesError([inside(face.box, size) for face in held])
    return held[0]
