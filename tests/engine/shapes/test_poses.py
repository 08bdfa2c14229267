"""A clean polygon is recovered in any pose, however it was drawn or saved."""

import cv2
import numpy as np
import pytest

from foveal.engine.shapes import find_shapes
from tests.support.shapes_poses import Pose, pose
from tests.support.shapes_scenes import Scene, placed, regular


def drawn(outline, jagged=False):
    scene = Scene.plain(400, 300, (20, 20, 20))
    scene.paint(outline, (120, 120, 120))
    image = scene.photograph()
    return np.where(image > 70, 120, 20).astype(np.uint8) if jagged else image


def misread(outlines, jagged=False):
    poses = [Pose(drawn(outline, jagged), outline, "") for outline in outlines]
    return [number for number, one in enumerate(poses) if not one.is_read(find_shapes(one.image))]


def test_any_pose_size_and_style():
    poses = {seed: pose(seed) for seed in range(500)}
    roomy = {seed: one for seed, one in poses.items() if one.shortest_side >= 20}
    assert len(roomy) > 200
    assert [seed for seed, one in roomy.items() if not one.is_read(find_shapes(one.image))] == []
    assert sum(not one.is_read(find_shapes(one.image)) for one in poses.values()) <= 5


@pytest.mark.parametrize("jagged", [False, True])
def test_a_shape_whose_sides_are_all_nearly_level(jagged):
    rhombi = (regular(4, (0, 0), 1) * (150, height) + (200.3, 150.2) for height in range(27, 60, 4))
    assert misread(rhombi, jagged) == []


@pytest.mark.parametrize("jagged", [False, True])
@pytest.mark.parametrize("points", [5, 6, 8])
def test_a_small_star_is_not_taken_for_texture(points, jagged):
    star = regular(2 * points, (0, 0), 32) * np.tile([0.5, 1], points)[:, None]
    assert misread((placed(star, (200, 150), turn) for turn in np.linspace(0, 1, 12)), jagged) == []


@pytest.mark.parametrize("sides", [3, 4, 5, 6, 7, 8])
def test_a_staircase_is_a_straight_side(sides):
    radius = 8 / np.sin(np.pi / sides)  # sides of 16 pixels
    assert misread((regular(sides, (200.4, 150), radius, turn) for turn in np.linspace(0, 1, 15)), True) == []


@pytest.mark.parametrize("radius", [7, 9, 12, 16, 22, 30, 45])
def test_a_jagged_circle_is_still_round(radius):
    shapes = find_shapes(cv2.circle(np.zeros((120, 120), np.uint8), (60, 60), radius, 255, -1))
    assert (shapes.polygons, len(shapes.ellipses)) == ([], 1)


def test_a_corner_that_a_hop_passes_is_one_corner():
    random = np.random.default_rng(0)
    hexagons = (
        placed(regular(6, (0, 0), 1) * (140, random.uniform(60, 110)), (200, 150), random.uniform(0, 7))
        for _ in range(150)
    )
    assert misread(hexagons) == []


@pytest.mark.parametrize("seed", [20283, 22351, 22635])
def test_colour_that_jpeg_smears_round_a_shape_is_no_border(seed):
    one = pose(seed)
    assert one.style == "JPEG"
    assert one.is_read(find_shapes(one.image))
