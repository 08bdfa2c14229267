"""Draws the demo's people."""

from functools import lru_cache

import numpy as np

from ....engine.picture import Pixels
from .canvas import Canvas, Points, Sprite, curve, mix, oval, rgb, symmetric
from .cast import CAST, Actor

BOUNDS = (-112, -112, 112, 232)
FACE_BOX = (-50, -42, 100, 116)
INK, WHITE, SHADE, ROSE = rgb(0x1E1614), rgb(0xFAF7F2), rgb(0x4A2418), rgb(0xB8404A)


@lru_cache(maxsize=16)
def sprite_of(person: Actor, scale: float) -> Sprite:
    """Head and shoulders, anchored between the eyes."""
    canvas = Canvas(BOUNDS, scale)
    width, jaw, chin, _ = person.head
    face = symmetric(
        (24, -68), (width, -44), (width + 1, 0), (width - 2, 32), (jaw, chin - 15), (jaw * 0.4, chin)
    )
    _hair_behind(canvas, person)
    _body(canvas, person)
    _face(canvas, person, face)
    for side in (-1, 1):
        _shades(canvas, person, side, face)
        _eye(canvas, person, side)
        _brow(canvas, person, side)
    _nose(canvas, person)
    if person.style == "bearded":
        _beard(canvas, person)
    _mouth(canvas, person)
    _hair_in_front(canvas, person, face)
    if person.style == "bun and glasses":
        _glasses(canvas, person)
    return canvas.sprite()


def portrait(person: int, size: int = 320) -> Pixels:
    """A square photo of one of `CAST`, fit for enrolment."""
    photo = np.full((size, size, 3), rgb(0xD9E2EA), np.uint8)
    sprite_of(CAST[person], size / 250).paste(photo, size / 2, size * 0.46)
    return photo


def _body(canvas: Canvas, p: Actor) -> None:
    torso = symmetric((22, 86), (40, 98), (88, 110), (103, 160), (108, 240), (108, 240))
    canvas.paint(torso, p.colours.shirt)
    for side in (-1, 1):
        canvas.paint(oval(side * 72, 240, 4, 66), INK, 0.35, 6, torso)
        canvas.paint(oval(side * 112, 190, 14, 90), INK, 0.2, 10, torso)
    canvas.paint(oval(0, 100, 35, 27), WHITE, 0.12, within=torso)
    neck = symmetric((23, 40), (23, 40), (22, 82), (44, 98), (44, 98), (18, 112))
    canvas.paint(neck, p.colours.skin)
    canvas.paint(oval(0, p.head.chin - 14, 44, 32), SHADE, 0.5, 14, neck)


def _face(canvas: Canvas, p: Actor, face: Points) -> None:
    skin = p.colours.skin
    for side in (-1, 1):
        canvas.paint(oval(side * (p.head.width + 1), 10, 7, 14), mix(skin, SHADE, 0.18))
    canvas.paint(face, mix(skin, SHADE, 0.3))
    canvas.paint(face * (0.9, 0.95), skin, 1, 6, face)
    canvas.paint(oval(0, -34, 28, 14), WHITE, 0.2, 8)


def _shades(canvas: Canvas, p: Actor, side: int, face: Points) -> None:
    eye, mouth, shades = p.eyes, p.mouth, p.shades
    light = mix(p.colours.skin, rgb(0xFFE4CC), 0.8)
    fold = curve(
        (p.nose.width + 1, p.nose.length - 5),
        (mouth.width + 7, mouth.height - 10),
        (mouth.width + 4, mouth.height + 3),
    )
    for outline, shade, blur in (
        (oval(eye.gap - 8, -3, 9, 9), shades.sockets, 3.5),
        (oval(eye.gap + 3, -6, eye.width + 4, 5), shades.lids, 2.5),
        (oval(eye.gap, eye.lower + 5, eye.width, 2.5), shades.bags, 1.8),
        (oval(29, 21, 13, 8), shades.cheeks, 5),
        (oval(p.head.width - 10, 39, 9, 14), shades.hollows, 5),
        (fold, shades.folds, 1.8),
        (oval(3.5, -15, 2.5, 8), shades.frown, 2),
        (oval(mouth.width / 2, (p.nose.length + mouth.height) / 2, mouth.width / 2, 4), shades.lip, 2.5),
    ):
        canvas.paint(outline * (side, 1), SHADE if shade > 0 else light, abs(shade), blur, face)
    canvas.paint(oval(side * 32, 29, 11, 8), ROSE, 0.14, 6, face)


def _eye(canvas: Canvas, p: Actor, side: int) -> None:
    gap, w, upper, lower, tilt, iris, lashes, crease = p.eyes

    def placed(points: Points, up: float = 0) -> Points:
        return np.asarray((points + np.array([gap, -up])) * (side, 1), float)

    inner, outer = (-w, 1 + tilt), (w, 0.5 - tilt)
    eye = curve(
        inner, inner, (-w / 2, -upper), (w / 2, -upper), outer, outer, (w / 2, lower), (-w / 2, lower)
    )
    canvas.paint(placed(eye * 1.15, crease + 1), SHADE, 0.5, 0.7)
    canvas.paint(placed(eye * 1.12, crease - 0.3), mix(p.colours.skin, SHADE, 0.15), 0.8, 0.7)
    canvas.paint(placed(eye * (1 + lashes / 10, 1.05), lashes), INK, 0.9, 0.4)
    eye = placed(eye)
    canvas.paint(eye, mix(WHITE, p.colours.skin, 0.4))
    canvas.paint(placed(oval(0, 0, iris, iris), 0.5), p.colours.iris, within=eye)
    canvas.paint(placed(oval(0, 0, iris / 2, iris / 2), 0.5), INK, within=eye)
    canvas.paint(placed(oval(0, -upper, w, 2.5)), INK, 0.5, 1.2, eye)
    canvas.paint(oval(side * gap - 1.5, -1.5, 0.8, 0.8), WHITE, 0.9)


def _brow(canvas: Canvas, p: Actor, side: int) -> None:
    x, length, height, weight, tilt, arch, shade = p.brows
    y, peak, tip = -height, x + 0.7 * length, (x + length, 2 - height - tilt)
    top = y - arch - tilt / 2
    brow = curve(
        (x - 1, y + tilt + 1), (x, y + tilt - weight), (peak, top - weight), tip, tip, (peak, top + 1)
    )
    canvas.paint(brow * (side, 1), mix(p.colours.hair, INK, 0.6), shade, 0.8)


def _nose(canvas: Canvas, p: Actor) -> None:
    y, w, bridge, tip, flanks, nostrils = p.nose
    for side in (-1, 1):
        flank = curve((bridge, -2), (bridge + 4, 0), (w + 2, y - 3), ((w + bridge) / 2.6, y - 6))
        canvas.paint(flank * (side, 1), SHADE, flanks * (1 + side / 5), 2.2)
    canvas.paint(symmetric((w - 2, y - 9), (w + 3, y), (w / 2, y + 2), (2, y + 3.5 + tip)), SHADE, 0.5, 1.3)
    canvas.paint(
        symmetric((w - 5, y - 12), (w + 1, y - 2), (w / 2, y - 1), (2, y + tip)), p.colours.skin, 0.9, 1
    )
    canvas.paint(symmetric((bridge / 2, -6), (bridge / 2, y / 2), (5, y - 4 + tip)), WHITE, 0.25, 2)
    for side in (-1, 1):
        canvas.paint(oval(side * w * 0.55, y, w * 0.27, nostrils), mix(SHADE, INK, 0.5), 0.75, 0.6)


def _mouth(canvas: Canvas, p: Actor) -> None:
    y, w, upper, lower, smile, teeth, red = p.mouth
    corner, low = (w, y - smile), y + teeth
    canvas.paint(oval(0, low + lower + 3, w * 0.55, 2.5), SHADE, 0.3, 2)
    lips = symmetric((0, y - upper * 0.6), (w * 0.3, y - upper * 1.1), corner, corner, (w / 2, low + lower))
    canvas.paint(lips, mix(mix(p.colours.skin, SHADE, 0.2), ROSE, red), 1, 0.5)
    gap = symmetric((w * 0.4, y - 0.5), corner, corner, (w / 2, low + 0.9))
    canvas.paint(gap, mix(SHADE, INK, 0.4), 0.9, 0.4)
    canvas.paint(oval(0, y - 1, w * 0.8, teeth + 0.6), WHITE, min(teeth / 3, 0.95), 0.3, gap)
    canvas.paint(oval(0, low + lower / 2, w * 0.3, 1), WHITE, 0.25, 1)


def _beard(canvas: Canvas, p: Actor) -> None:
    (width, jaw, chin, _), y, w = p.head, p.mouth.height, p.mouth.width
    upper_edge = (w * 0.6, p.nose.length + 4), (w + 10, y - 6), (width - 7, 30), (width, 0)
    beard = symmetric(*upper_edge, (width + 1, 30), (jaw + 2, chin - 13), (jaw * 0.4, chin + 7))
    canvas.paint(beard, p.colours.hair, 0.8, 1.5)
    canvas.paint(oval(0, y + 4, w, 8), p.colours.skin, 0.55, 4)


def _glasses(canvas: Canvas, p: Actor) -> None:
    gap, width = p.eyes.gap, p.head.width
    rim = curve((-17, -11), (0, -12), (19, -11), (17, 13), (-14, 13))
    inside = rim * (0.9, 0.86)
    ring = np.concatenate([rim, rim[:1], inside[:1], inside[::-1]]) + np.array([gap, 0])
    for side in (-1, 1):
        canvas.paint(ring * (side, 1), INK, 0.8)
        canvas.paint(oval(side * (gap + width + 17) / 2, -5, (width - gap - 13) / 2, 1.3), INK)
    canvas.paint(oval(0, -4, gap - 14, 1.3), INK)


def _hair_behind(canvas: Canvas, p: Actor) -> None:
    dark = mix(p.colours.hair, INK, 0.25)
    if p.style == "long":
        canvas.paint(symmetric((30, -86), (66, -52), (68, 20), (82, 90), (62, 124)), dark)
    elif p.style == "bun and glasses":
        canvas.paint(curve((-30, -66), (-26, -104), (6, -110), (30, -98), (28, -66)), dark)
    elif p.style == "curly":
        angles = np.linspace(0, 2 * np.pi, 200)
        reach = 1 + 0.05 * abs(np.sin(9 * angles))
        canvas.paint(
            np.column_stack([72 * reach * np.cos(angles), 64 * reach * np.sin(angles) - 32]), p.colours.hair
        )


def _hair_in_front(canvas: Canvas, p: Actor, face: Points) -> None:
    c = p.head.width
    if p.style == "long":
        top = [(-c - 10, 50), (-c - 14, -50), (-28, -84), (30, -84), (c + 14, -50), (c + 10, 50)]
        fringe = (c - 4, -26), (20, -46), (14, -60), (14, -60), (-10, -42), (6 - c, -26)
        line = [(c - 1, 20), *fringe, (1 - c, 20)]
    elif p.style == "bearded":
        top = [(-c, 4), (-c - 9, -40), (-c, -72), (-10, -90), (40, -84), (c + 9, -52), (c, 4)]
        line = [(c - 4, -20), (c - 10, -50), (10, -44), (-30, -54), (8 - c, -44), (4 - c, -20)]
    else:
        top = [(-c - 1, 4), (-c - 9, -46), (-28, -82), (28, -82), (c + 9, -46), (c + 1, 4)]
        line = [(c - 4, -22), (c - 18, -46), (0, -52), (18 - c, -46), (4 - c, -22)]
    hair = curve(*top, *((x, y + p.head.hairline) for x, y in line))
    canvas.paint(hair + np.array([0, 3]), SHADE, 0.35, 3, face)
    canvas.paint(hair, p.colours.hair)
    canvas.paint(oval(-20, -66, 24, 7), WHITE, 0.16, 6, hair)
