"""The demo's drawn people. Lengths are in hundredths of a face's width or so, from between the eyes."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from ....engine.picture import Pixels
from .canvas import Canvas, Colour, Points, Sprite, curve, mix, oval, rgb, symmetric

BOUNDS = (-112, -112, 112, 232)
FACE_BOX = (-50, -42, 100, 116)
INK, WHITE, SHADE, ROSE = rgb(0x1E1614), rgb(0xFAF7F2), rgb(0x4A2418), rgb(0xB8404A)


@dataclass(frozen=True)
class Person:
    skin: Colour
    hair: Colour
    shirt: Colour
    iris: Colour
    style: Literal["long", "short", "curly", "bun"]
    beard: bool = False
    glasses: bool = False
    cheek: float = 50  # half widths
    jaw: float = 38
    chin: float = 74
    eye_gap: float = 22
    eye_width: float = 11
    eye_height: float = 5.5
    eye_tilt: float = 0
    brow_height: float = 14
    brow_weight: float = 4
    brow_tilt: float = 0
    nose_length: float = 27
    nose_width: float = 11
    mouth_height: float = 46
    mouth_width: float = 18
    smile: float = 3
    lips: float = 4.5
    teeth: float = 0


CAST = (
    Person(rgb(0xF2C9AC), rgb(0x9C4722), rgb(0x2A9D8F), rgb(0x3E7352), "long", jaw=33, teeth=4, smile=5),
    Person(rgb(0xA8714C), rgb(0x221A18), rgb(0xE9A23B), rgb(0x38220F), "curly", nose_width=14, lips=6),
    Person(rgb(0xE3B08C), rgb(0x4B3426), rgb(0x3D5A98), rgb(0x3F6B94), "short", beard=True, jaw=43),
    Person(rgb(0xE8C29C), rgb(0xB9B7BC), rgb(0x9B4F7F), rgb(0x4A3020), "bun", glasses=True, eye_height=4),
)


@lru_cache(maxsize=16)
def sprite_of(person: Person, scale: float) -> Sprite:
    """Head and shoulders, anchored between the eyes."""
    canvas = Canvas(BOUNDS, scale)
    p = person
    face = symmetric(
        (24, -68), (p.cheek, -44), (p.cheek + 1, 0), (p.cheek - 1, 28), (p.jaw, p.chin - 17), (14, p.chin + 1)
    )
    _hair_behind(canvas, p)
    _body(canvas, p)
    _face(canvas, p, face)
    for side in (-1, 1):
        _eye(canvas, p, side)
    _nose(canvas, p)
    if p.beard:
        _beard(canvas, p)
    _mouth(canvas, p)
    _hair_in_front(canvas, p, face)
    if p.glasses:
        _glasses(canvas, p)
    return canvas.sprite()


def portrait(person: int, size: int = 320) -> Pixels:
    """A square photo of one of `CAST`, fit for enrolment."""
    photo = np.full((size, size, 3), rgb(0xD9E2EA), np.uint8)
    sprite_of(CAST[person], size / 250).paste(photo, size / 2, size * 0.46)
    return photo


def _body(canvas: Canvas, p: Person) -> None:
    torso = symmetric((22, 86), (40, 98), (88, 110), (103, 160), (108, 240), (108, 240))
    canvas.paint(torso, p.shirt)
    for side in (-1, 1):
        canvas.paint(oval(side * 74, 225, 3, 60), INK, 0.3, 3, torso)
        canvas.paint(oval(side * 112, 190, 14, 90), INK, 0.2, 10, torso)
    canvas.paint(oval(0, 100, 35, 27), WHITE, 0.3, within=torso)
    neck = symmetric((23, 40), (23, 40), (22, 82), (31, 94), (16, 119))
    canvas.paint(neck, p.skin)
    canvas.paint(oval(0, p.chin - 10, 34, 24), SHADE, 0.45, 5, neck)


def _face(canvas: Canvas, p: Person, face: Points) -> None:
    for side in (-1, 1):
        canvas.paint(oval(side * (p.cheek + 1), 10, 7, 14), mix(p.skin, SHADE, 0.18))
    canvas.paint(face, mix(p.skin, SHADE, 0.3))
    canvas.paint(face * (0.9, 0.95), p.skin, 1, 6, face)
    canvas.paint(oval(0, -34, 28, 14), WHITE, 0.2, 8)
    for side in (-1, 1):
        canvas.paint(oval(side * 28, 20, 13, 9), WHITE, 0.18, 5)
        canvas.paint(oval(side * 32, 30, 11, 8), ROSE, 0.14, 6, face)
        canvas.paint(oval(side * (p.eye_gap - 1), -3, p.eye_width + 4, 9), SHADE, 0.36, 4)
        x, y = p.nose_width + 3, p.nose_length - 2
        fold = curve((x, y), (p.mouth_width + 7, p.mouth_height - 8), (p.mouth_width + 6, p.mouth_height + 3))
        canvas.paint(fold * (side, 1), SHADE, 0.06 * p.smile, 2)


def _eye(canvas: Canvas, p: Person, side: int) -> None:
    def placed(points: Points) -> Points:
        return np.asarray((points + np.array([p.eye_gap, 0])) * (side, 1), float)

    w, h, tilt = p.eye_width, p.eye_height, p.eye_tilt
    inner, outer = (-w, 1 + tilt), (w, 0.5 - tilt)
    eye = curve(
        inner, inner, (-w / 2, -h * 1.1), (w / 2, -h * 1.15), outer, outer, (w / 2, h), (-w / 2, h * 0.9)
    )
    canvas.paint(placed(eye * 1.15 - (0, 3.2)), SHADE, 0.35, 0.8)
    canvas.paint(placed(eye * (1.12, 1.08) - (-0.4, 1.2)), INK, 0.95)
    eye = placed(eye)
    canvas.paint(eye, mix(WHITE, p.skin, 0.25))
    canvas.paint(placed(oval(0, -0.6, 5.5, 5.5)), p.iris, within=eye)
    canvas.paint(placed(oval(0, -0.6, 2.7, 2.7)), INK, within=eye)
    canvas.paint(placed(oval(0, -h - 1, w, 3)), INK, 0.5, 1.2, eye)
    canvas.paint(oval(side * p.eye_gap - 1.8, -2.2, 1.1, 1.1), WHITE, 0.9)
    y, weight, slope = -p.brow_height, p.brow_weight, p.brow_tilt
    tip = (w + 7, y + 3 - slope)
    brow = curve(
        (-w - 3, y + slope + 2),
        (-w - 2, y + slope + 1 - weight),
        (w / 2, y - weight - 2),
        tip,
        tip,
        (w / 2, y - 1),
    )
    canvas.paint(placed(brow), mix(p.hair, INK, 0.5), 0.92, 0.6)


def _nose(canvas: Canvas, p: Person) -> None:
    y, w = p.nose_length, p.nose_width
    for side in (-1, 1):
        flank = curve((5, -2), (9, 0), (w + 2, y - 3), (w * 0.55, y - 6))
        canvas.paint(flank * (side, 1), SHADE, 0.22 + 0.06 * side, 2.2)
    canvas.paint(symmetric((w - 2, y - 9), (w + 3, y), (w / 2, y + 2), (2, y + 5)), SHADE, 0.45, 1.3)
    canvas.paint(symmetric((w - 5, y - 12), (w + 1, y - 2), (w / 2, y - 1), (2, y + 1.5)), p.skin, 0.9, 1)
    canvas.paint(symmetric((2, -6), (2.5, y / 2), (5, y - 3)), WHITE, 0.3, 2)
    for side in (-1, 1):
        canvas.paint(oval(side * w * 0.55, y, w * 0.27, 1.5), mix(SHADE, INK, 0.5), 0.75, 0.6)


def _mouth(canvas: Canvas, p: Person) -> None:
    y, w, lips = p.mouth_height, p.mouth_width, p.lips
    corner, low = (w, y - p.smile), y + p.teeth
    colour = mix(mix(p.skin, SHADE, 0.2), ROSE, 0.5)
    canvas.paint(oval(0, low + lips + 4, w * 0.55, 2.5), SHADE, 0.3, 2)
    outline = symmetric(
        (0, y - lips * 0.6), (w * 0.3, y - lips * 1.1), corner, corner, (w / 2, low + lips * 1.4)
    )
    canvas.paint(outline, colour, 1, 0.5)
    gap = symmetric((w * 0.4, y - 0.5), corner, corner, (w / 2, low + 0.9))
    canvas.paint(gap, mix(SHADE, INK, 0.4), 0.9, 0.4)
    if p.teeth:
        canvas.paint(oval(0, y - 1, w * 0.8, p.teeth + 0.6), WHITE, 0.95, 0.3, gap)
    canvas.paint(oval(0, low + lips * 0.6, w * 0.3, 1), WHITE, 0.25, 1)


def _beard(canvas: Canvas, p: Person) -> None:
    y, w = p.mouth_height, p.mouth_width
    beard = symmetric(
        (w * 0.6, p.nose_length + 4),
        (w + 10, y - 6),
        (p.cheek - 7, 30),
        (p.cheek, 0),
        (p.cheek + 1, 30),
        (p.jaw + 2, p.chin - 13),
        (15, p.chin + 7),
    )
    canvas.paint(beard, p.hair, 0.85, 1.5)
    canvas.paint(oval(0, y + 5, w, 8), p.skin, 0.7, 2)


def _glasses(canvas: Canvas, p: Person) -> None:
    rim = curve((-17, -11), (0, -12), (19, -11), (17, 13), (-14, 13))
    inside = rim * (0.88, 0.83)
    ring = np.concatenate([rim, rim[:1], inside[:1], inside[::-1]]) + np.array([p.eye_gap, 0])
    for side in (-1, 1):
        canvas.paint(ring * (side, 1), INK, 0.9)
        canvas.paint(
            oval(side * (p.eye_gap + p.cheek + 17) / 2, -5, (p.cheek - p.eye_gap - 13) / 2, 1.3), INK
        )
    canvas.paint(oval(0, -4, p.eye_gap - 14, 1.3), INK)


def _hair_behind(canvas: Canvas, p: Person) -> None:
    dark = mix(p.hair, INK, 0.25)
    if p.style == "long":
        canvas.paint(symmetric((30, -86), (66, -52), (68, 20), (82, 90), (62, 124)), dark)
    elif p.style == "bun":
        canvas.paint(curve((-30, -66), (-26, -104), (6, -110), (30, -98), (28, -66)), dark)
    elif p.style == "curly":
        angles = np.linspace(0, 2 * np.pi, 200)
        reach = 1 + 0.05 * abs(np.sin(9 * angles))
        canvas.paint(np.column_stack([72 * reach * np.cos(angles), 64 * reach * np.sin(angles) - 32]), p.hair)


def _hair_in_front(canvas: Canvas, p: Person, face: Points) -> None:
    c = p.cheek
    if p.style == "long":
        top = [(-c - 10, 50), (-c - 14, -50), (-28, -84), (30, -84), (c + 14, -50), (c + 10, 50)]
        line = [
            (c - 2, 20),
            (c - 4, -26),
            (20, -46),
            (14, -60),
            (14, -60),
            (-10, -42),
            (6 - c, -26),
            (2 - c, 20),
        ]
    elif p.style == "short":
        top = [(-c, 4), (-c - 9, -40), (-c, -72), (-10, -90), (40, -84), (c + 9, -52), (c, 4)]
        line = [(c - 4, -20), (c - 10, -50), (10, -44), (-30, -54), (8 - c, -44), (4 - c, -20)]
    else:
        top = [(-c - 1, 4), (-c - 9, -46), (-28, -82), (28, -82), (c + 9, -46), (c + 1, 4)]
        line = [(c - 4, -22), (c - 18, -46), (0, -52), (18 - c, -46), (4 - c, -22)]
    hair = curve(*top, *line)
    canvas.paint(hair + np.array([0, 3]), SHADE, 0.35, 3, face)
    canvas.paint(hair, p.hair)
    canvas.paint(oval(-20, -66, 24, 7), WHITE, 0.16, 6, hair)
