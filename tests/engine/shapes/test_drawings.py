"""Drawings keep their shapes when they are enlarged or saved as JPEG."""

import itertools

import cv2
import numpy as np
import pytest

from foveal.engine.settings import Areas, ShapeSettings
from foveal.engine.shapes import ShapeTracker, find_shapes
from tests.support.shapes_drawings import ENLARGEMENTS, ENLARGERS, Drawing, as_jpeg, enlarged, fill, house
from tests.support.shapes_scenes import regular

RED, ORANGE, YELLOW = (30, 30, 220), (10, 140, 250), (20, 210, 240)
BLUE, PURPLE, GREY, BLACK = (210, 70, 30), (170, 40, 130), (128, 128, 128), (20, 20, 20)


def misread(drawings):
    return [number for number, one in enumerate(drawings) if not one.is_read(find_shapes(one.image))]


def corners(image):
    return sorted(len(polygon.vertices) for polygon in find_shapes(image).polygons)


def paper(width=300, height=300):
    return np.full((height, width, 3), (238, 243, 245), np.uint8)


def upright_house(roof, wall):
    image = cv2.rectangle(paper(), (90, 130), (210, 250), wall, -1)
    return cv2.fillPoly(image, [np.array([[80, 130], [220, 130], [150, 58]])], roof)


@pytest.mark.parametrize("how", ENLARGEMENTS)
def test_an_enlarged_shape(how):
    assert misread(enlarged(seed, how) for seed in range(8 if how == "soft" else 40)) == []


@pytest.mark.parametrize("how", ENLARGERS)
@pytest.mark.parametrize("times", [2, 3, 8])
def test_a_full_sheet_of_enlarged_shapes(how, times):
    image = paper(480, 240)
    outlines = [regular(3 + n % 4, (40 + n % 6 * 80, 40 + n // 6 * 80), 32, n) for n in range(18)]
    for outline in outlines:
        fill(image, outline, RED)
    larger = cv2.resize(image, None, fx=times, fy=times, interpolation=ENLARGERS[how])
    assert misread([Drawing(larger, [(outline + 0.5) * times - 0.5 for outline in outlines])]) == []


@pytest.mark.parametrize("how", ENLARGERS)
def test_an_enlarged_curve_is_no_polygon(how):
    image = paper()
    fill(image, regular(120, (150, 120), 85)[:61], RED)
    for times in (2, 3, 5):
        assert corners(cv2.resize(image, None, fx=times, fy=times, interpolation=ENLARGERS[how])) == []


def test_a_small_notch_is_not_a_step():
    image = cv2.rectangle(paper(), (30, 50), (270, 250), BLUE, -1)
    image[50:61, 130:170] = image[0, 0]
    assert corners(image) == [8]


def test_a_gap_of_a_middling_colour_is_not_an_enlarged_edge():
    for gap, ground in itertools.product(range(3, 9), (80, 128, 180)):
        image = np.full((200, 200), ground, np.uint8)
        for row, column in np.ndindex(3, 3):
            top, left = 20 + row * (40 + gap), 20 + column * (40 + gap)
            image[top : top + 40, left : left + 40] = 255 * ((row + column) % 2)
        assert corners(image) == [4] * 9


def test_tall_steps_in_a_picture_too_low_for_a_coarse_view():
    image = np.zeros((14, 900), np.uint8)
    image[2:6, 20:880] = 255
    image[6:12, 20:880] = 255 * (np.arange(860) // 8 % 2)
    assert corners(image) == []


@pytest.mark.parametrize("quality", [None, 88, 70])
def test_houses_of_any_colours(quality):
    assert len(misread(house(seed, quality) for seed in range(100))) <= 1


@pytest.mark.parametrize("pair", [(YELLOW, ORANGE), (RED, ORANGE), (PURPLE, BLUE), (GREY, BLACK)])
def test_a_house_of_like_colours_is_two_shapes(pair):
    for roof, wall in itertools.permutations(pair):
        image = upright_house(roof, wall)
        assert corners(image) == corners(as_jpeg(cv2.GaussianBlur(image, (0, 0), 0.7), 88)) == [3, 4]


def test_a_shadow_across_a_shape_on_a_dark_ground_is_no_seam():
    image = np.full((300, 300, 3), 45, np.float32)
    fill(image, regular(3, (150, 160), 110, -np.pi / 2), (80, 250, 70))
    image *= np.interp(np.arange(300), (122, 138), (0.5, 1))[:, None, None]
    assert corners(cv2.GaussianBlur(image, (0, 0), 1).astype(np.uint8)) == [3]


def test_an_enlarged_house_keeps_its_ids_as_it_moves():
    image = cv2.resize(upright_house(YELLOW, ORANGE), None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
    tracker = ShapeTracker(ShapeSettings(), Areas(), map(str, itertools.count()).__next__)
    for frame in range(20):
        shapes = tracker.update(np.roll(image, 2 * frame, axis=1), frame / 30)
        assert sorted(len(polygon.vertices) for polygon in shapes.polygons) == [3, 4]
    assert tracker.present == {"0", "1"}
