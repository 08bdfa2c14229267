"""The demo's scene as a function of time: people who stop at a belt that carries coloured shapes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from ....engine.picture import Box, Pixels
from .canvas import SHIFT, Colour, Points, fixed, mix, oval, rgb
from .cast import CAST
from .people import FACE_BOX, sprite_of

DEFAULT_SIZE = (960, 540)
STAGE = (960, 540)  # the least that any size shows, in the scene's units
BELT_HEIGHT = 160
EYES_ABOVE_BELT = 205
ROUND_SECONDS = 24.0
WALK_SECONDS = 1.5
BELT_SPEED, SPACING = 40, 200


def _regular(sides: int, radius: float) -> Points:
    angles = np.arange(sides) * 2 * np.pi / sides
    return np.column_stack([radius * np.sin(angles), -radius * np.cos(angles)])


GOODS = (
    (_regular(3, 58), rgb(0xEF4444)),
    (_regular(4, 56), rgb(0x3B82F6)),
    (_regular(6, 52), rgb(0xFACC15)),
    (_regular(90, 46), rgb(0x22C55E)),
    (np.array([(-46.0, -35), (-46, 35), (46, 35)]), rgb(0xFB923C)),
    (_regular(5, 54), rgb(0xA855F7)),
    (np.array([(-52.0, -28), (52, -28), (52, 28), (-52, 28)]), rgb(0x22C55E)),
    (_regular(8, 54), rgb(0xEF4444)),
    (_regular(3, 58), rgb(0x3B82F6)),
)


@dataclass(frozen=True)
class Visit:
    """One of `CAST` comes in from one side (-1 is the left), stays, and leaves the same way."""

    person: int
    side: int
    arrives: float
    leaves: float


@dataclass(frozen=True)
class View:
    wall: Colour
    belt: Colour
    direction: int
    nearness: float
    visits: tuple[Visit, ...]


VIEWS = {
    1: View(
        rgb(0xDCE7F0),
        rgb(0x252C38),
        1,
        1.08,
        (
            Visit(0, -1, -0.5, 7),
            Visit(1, 1, 3, 11),
            Visit(2, -1, 9, 16),
            Visit(0, 1, 13, 19.5),
            Visit(3, -1, 17, 23),
        ),
    ),
    2: View(
        rgb(0xF1E6D6),
        rgb(0x2E2A2B),
        -1,
        1.0,
        (
            Visit(2, 1, -0.5, 6),
            Visit(3, -1, 2, 9),
            Visit(0, 1, 7, 13),
            Visit(1, -1, 12, 20),
            Visit(0, 1, 19, 23.5),
        ),
    ),
}


class Scene:
    """One view, at any size. The same time always gives the same frame."""

    def __init__(self, view: int = 1, size: tuple[int, int] = DEFAULT_SIZE) -> None:
        self._view = VIEWS[view]
        self._width, self._height = size
        self._scale = min(self._width / STAGE[0], self._height / STAGE[1])
        self._belt_top = self._height - round(BELT_HEIGHT * self._scale)
        self._ground = self._draw_ground()

    def draw(self, time: float) -> Pixels:
        """The BGR frame at `time` seconds."""
        frame = self._ground.copy()
        for person, x, y in self._people(time):
            sprite_of(CAST[person], self._scale * self._view.nearness).paste(frame[: self._belt_top], x, y)
        for outline, colour in self._goods(time):
            cv2.fillConvexPoly(frame, fixed(outline), colour, cv2.LINE_AA, SHIFT)
        return frame

    def faces(self, time: float) -> dict[int, Box]:
        """The truth, for checking answers: each of `CAST` whose face is wholly in view, and about where."""
        left, top, width, height = (round(n * self._scale * self._view.nearness) for n in FACE_BOX)
        boxes = {who: (round(x) + left, round(y) + top, width, height) for who, x, y in self._people(time)}
        return {who: box for who, box in boxes.items() if 0 <= box[0] <= self._width - width}

    def _people(self, time: float) -> Iterator[tuple[int, float, float]]:
        for visit in self._view.visits:
            since = (time - visit.arrives) % ROUND_SECONDS
            inside = min(since, visit.leaves - visit.arrives - since) / WALK_SECONDS
            if inside > 0:
                away = max(1 - inside, 0) ** 2
                post, wings = self._width * 0.19, self._width / 2 + 125 * self._scale
                x = visit.side * (post + (wings - post) * away) + 9 * self._scale * math.sin(1.3 * since)
                bob = 2 * math.sin(2.1 * since) + 8 * math.sqrt(away) * math.sin(11 * since)
                y = self._belt_top - (EYES_ABOVE_BELT * self._view.nearness - bob) * self._scale
                yield visit.person, self._width / 2 + x, y

    def _goods(self, time: float) -> Iterator[tuple[Points, Colour]]:
        travelled = self._view.direction * BELT_SPEED * time - SPACING / 2
        first = math.floor(-travelled / SPACING)
        for number in range(first, first + math.ceil(self._width / self._scale / SPACING) + 2):
            outline, colour = GOODS[number % len(GOODS)]
            angle = 0.35 * math.sin(0.4 * time + 2 * number)
            cos, sin = math.cos(angle), math.sin(angle)
            centre = (travelled + number * SPACING, self._height / self._scale - BELT_HEIGHT / 2 + 4)
            yield (outline @ np.array([[cos, sin], [-sin, cos]]) + centre) * self._scale, colour

    def _draw_ground(self) -> Pixels:
        """A wall in a pool of light, drawn small and enlarged, and the belt."""
        wall = np.full((27, 48, 3), mix(self._view.wall, self._view.belt, 0.22), np.float32)
        cv2.fillConvexPoly(wall, fixed(oval(23.5, 9, 20, 15)), self._view.wall, shift=SHIFT)
        lit = cv2.convertScaleAbs(cv2.GaussianBlur(wall, (0, 0), 5))
        ground = np.asarray(cv2.resize(lit, (self._width, self._height)), np.uint8)
        for top, light in ((0, 0.3), (round(8 * self._scale), 0)):
            colour = mix(self._view.belt, self._view.wall, light)
            cv2.rectangle(ground, (0, self._belt_top + top), (self._width, self._height), colour, cv2.FILLED)
        return ground
