"""What `find_shapes` makes of drawn scenes."""

from dataclasses import asdict

import numpy as np
import pytest

from foveal.engine.settings import Areas, ShapeSettings
from foveal.engine.shapes import find_polygons, find_shapes, looked_at
from tests.support.shapes_poses import ARROW, ELL
from tests.support.shapes_scenes import KINDS, Scene, corner_error, inset, placed, regular, scenes

GROUND, RED, BLUE, BLACK = (220, 220, 220), (30, 30, 220), (220, 70, 30), (10, 10, 10)
OUTLINES = [*(regular(sides, (0, 0), 1) for sides in range(3, 9)), ELL, ARROW]


def box(x, y, width, height):
    return np.array([[x, y], [x + width, y], [x + width, y + height], [x, y + height]], float)


def picture(*parts, size=(400, 300), blur=0.7):
    scene = Scene.plain(*size, GROUND)
    for outline, colour in parts:
        scene.paint(outline, colour)
    return scene.photograph(blur, 1.5)


def error(truth, polygons):
    return corner_error(truth, [polygon.vertices for polygon in polygons])


@pytest.mark.parametrize("number", range(len(OUTLINES)))
def test_a_polygon_is_recovered_in_any_pose(number):
    random = np.random.default_rng(number)
    for _ in range(20):
        stretch = random.uniform(32, 150) * np.array([random.choice([-1, 1]), random.uniform(0.55, 1)])
        turn = random.choice([0, random.uniform(0, 7)], p=[0.2, 0.8])
        truth = placed(OUTLINES[number] * stretch, random.uniform(160, 240, 2), turn)
        image = picture((truth, BLACK), size=(400, 400))
        shapes = find_shapes(255 - image if random.random() < 0.5 else image)
        assert (len(shapes.polygons), shapes.ellipses) == (1, [])
        assert error(truth, shapes.polygons) < 0.5
        x, y = shapes.polygons[0].vertices.T
        assert x @ np.roll(y, -1) > y @ np.roll(x, -1), "clockwise on the screen"


@pytest.mark.parametrize("minor", [7, 10, 16, 30, 60])
def test_a_round_thing_is_an_ellipse(minor):
    random = np.random.default_rng(minor)
    for major in np.linspace(minor, 2.4 * minor, 12):
        centre, turn = random.uniform(160, 240, 2), random.uniform(0, 7)
        outline = placed(regular(180, (0, 0), 1) * (major, minor), centre, turn)
        shapes = find_shapes(picture((outline, RED), size=(400, 400)))
        assert not shapes.polygons
        (ellipse,) = shapes.ellipses
        assert ellipse.centre == pytest.approx(tuple(centre), abs=0.3)
        assert ellipse.axes == pytest.approx((major, minor), abs=0.4)
        assert 0 <= ellipse.angle < 180
        assert major < 1.25 * minor or abs(np.sin(np.radians(ellipse.angle) - turn)) < 0.05


def test_a_side_that_runs_through_the_middle_of_its_pixels():
    truth = placed(OUTLINES[0] * (61.25, 50.96), (207.25, 239.25), 0)
    assert error(truth, find_polygons(picture((truth, BLACK), size=(400, 400)))) < 0.5


@pytest.mark.parametrize("kind", KINDS)
def test_each_difficulty(kind):
    found = [(find_polygons(image), truths) for image, truths in scenes(KINDS[kind], 6, seed=1)]
    hits = [np.isfinite(error(truth, polygons)) for polygons, truths in found for truth in truths]
    assert np.mean(hits) >= (0.8 if kind == "shadow" else 0.94)
    assert sum(len(polygons) for polygons, _ in found) - sum(hits) <= 4


def test_corners_are_exact_under_blur_and_noise():
    pictures = scenes(KINDS["blur and noise"], 6, seed=2)
    assert (
        np.mean([error(truth, find_polygons(image)) for image, truths in pictures for truth in truths]) < 0.2
    )


@pytest.mark.parametrize(("width", "height"), [(48, 36), (160, 120), (1280, 960), (4000, 3000)])
def test_any_size_of_picture(width, height):
    truth = regular(5, (width / 2, height / 2), height * 0.4, 0.3)
    scene = Scene.plain(width, height)
    scene.paint(truth, BLUE)
    (polygon,) = find_polygons(scene.photograph(0.5 + width / 1500))
    assert error(truth, [polygon]) < 0.5


@pytest.mark.parametrize("width", [1, 2, 5, 12])
def test_a_drawn_outline_is_one_polygon(width):
    truth = regular(4, (200, 150), 110, 0.5)
    (polygon,) = find_polygons(picture((truth, BLUE), (inset(truth, width), GROUND), blur=0))
    assert (polygon.stroke, polygon.colour) == (True, "blue")
    assert error(truth, [polygon]) < 1


def test_a_filled_shape_with_a_line_round_it_has_the_colour_of_its_fill():
    truth = regular(3, (200, 150), 110)
    (polygon,) = find_polygons(picture((truth, BLACK), (inset(truth, 2), RED), blur=0.4))
    assert (polygon.stroke, polygon.colour) == (False, "red")


def test_shapes_that_share_a_side_are_not_also_their_union():
    wall, roof = box(140, 140, 120, 110), np.array([[120, 140], [200, 50], [280, 140]], float)
    polygons = find_polygons(picture((wall, BLUE), (roof, RED)))
    assert sorted((len(p.vertices), p.colour) for p in polygons) == [(3, "red"), (4, "blue")]


def test_a_hidden_corner_is_inferred_and_marked():
    card = box(100, 70, 180, 140)
    shapes = find_shapes(picture((card, BLUE), (regular(90, card[2], 35), RED)))
    (polygon,) = shapes.polygons
    (hidden,) = polygon.inferred_corners
    assert polygon.vertices[hidden] == pytest.approx(card[2], abs=1)
    assert 0.8 < polygon.support < 0.95
    assert len(shapes.ellipses) == 1


def test_a_partly_hidden_side_is_marked():
    card = box(100, 70, 180, 140)
    polygons = find_polygons(picture((card, BLUE), (box(170, 180, 40, 90), RED)))
    (polygon,) = (p for p in polygons if p.colour == "blue")
    assert error(card, [polygon]) < 0.5
    (side,) = polygon.inferred_sides
    assert polygon.vertices[[side, (side + 1) % 4], 1] == pytest.approx([210, 210], abs=1)


def test_a_notch_that_shows_the_ground_is_real():
    (polygon,) = find_polygons(picture((box(100, 70, 180, 140), BLUE), (box(170, 180, 40, 90), GROUND)))
    assert (len(polygon.vertices), polygon.inferred_sides, polygon.inferred_corners) == (8, (), ())


@pytest.mark.parametrize("sides", [3, 4, 6, 120])
@pytest.mark.parametrize("centre", [(25, 150), (375, 150), (200, 25), (200, 275)])
def test_a_shape_cut_by_the_frame_is_marked(sides, centre):
    shapes = find_shapes(picture((regular(sides, centre, 70, 0.3), RED)))
    assert [shape.cut for shape in (*shapes.polygons, *shapes.ellipses)] == [True]


@pytest.mark.parametrize(
    ("bgr", "name"),
    {
        (10, 10, 10): "black",
        (128, 128, 128): "grey",
        (20, 20, 230): "red",
        (0, 140, 255): "orange",
        (20, 230, 240): "yellow",
        (40, 170, 40): "green",
        (220, 60, 20): "blue",
        (150, 20, 130): "purple",
        (190, 140, 255): "pink",
        (20, 70, 130): "brown",
    }.items(),
)
def test_colour_names(bgr, name):
    assert [p.colour for p in find_polygons(picture((box(100, 70, 90, 90), bgr)))] == [name]


def test_every_field_of_a_shape_is_set():
    shapes = find_shapes(picture((box(30, 30, 80, 80), RED), (regular(90, (280, 180), 40), BLUE)))
    (polygon,), (ellipse,) = asdict(shapes)["polygons"], asdict(shapes)["ellipses"]
    assert (polygon["id"], ellipse["id"], ellipse["zones"], ellipse["stroke"]) == ("1", "2", (), False)


def test_zones_masks_and_the_smallest_size():
    image = picture((box(30, 30, 80, 80), RED), (box(250, 30, 80, 80), BLUE), (box(250, 200, 20, 20), BLACK))
    right, left = (tuple(map(tuple, box(x, 0, 200, 150))) for x in (200, 0))

    def found(*choices):
        return {p.colour: p.zones for p in find_shapes(image, *choices).polygons}

    assert found(ShapeSettings(), Areas(zones={"bin": right})) == {"red": (), "blue": ("bin",), "black": ()}
    assert set(found(ShapeSettings(), Areas(masks=(left,)))) == {"blue", "black"}
    assert set(found(ShapeSettings(min_size=40))) == {"red", "blue"}
    assert not found(ShapeSettings(enabled=False))


def test_only_the_pixels_looked_at_matter_and_they_are_few():
    image, _ = next(scenes(KINDS["concave"], 1))
    shapes = find_shapes(image)
    x, y = looked_at(image).T
    assert len(x) <= shapes.reads < 0.08 * image.size / 3
    scrambled = np.random.default_rng(0).integers(0, 256, image.shape, np.uint8)
    scrambled[y, x] = image[y, x]
    assert repr(find_shapes(scrambled)) == repr(shapes)


def test_noise_holds_no_shapes():
    shapes = find_shapes(np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8))
    assert (shapes.polygons, shapes.ellipses, shapes.cut_short) == ([], [], False)


def test_the_work_limit_is_reported_and_spares_a_chessboard():
    def board(side, squares):
        return ((np.indices((side * squares,) * 2) // side).sum(0) % 2 * 255).astype(np.uint8)

    assert find_shapes(board(16, 80)).cut_short
    shapes = find_shapes(np.pad(board(40, 8), 40, constant_values=128))
    assert not shapes.cut_short
    assert sum(p.colour == "black" and len(p.vertices) == 4 for p in shapes.polygons) == 32
