"""Any array is read in place and within its bounds, or is refused by name.

With FOVEAL_BOUNDSCHECK=1 at build time, a read out of bounds stops these tests.
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foveal.engine.errors import FovealError
from foveal.engine.picture import Yuv
from foveal.engine.settings import Areas, ShapeSettings
from foveal.engine.shapes import ShapeTracker, find_polygons, find_shapes, looked_at
from tests.support.shapes_scenes import KINDS, corner_error, scenes

IMAGE, TRUTHS = next(scenes(KINDS["overlapping"], 1))
LAYOUTS = {
    "fortran": np.asfortranarray,
    "backwards": lambda a: np.flip(np.flip(a).copy()),
    "spread": lambda a: np.repeat(np.repeat(a, 2, 0), 3, 1)[::2, ::3],
    "padded": lambda a: np.pad(a, [(2, 5)] * a.ndim)[(slice(2, -5),) * a.ndim],
    "read-only": lambda a: np.frombuffer(a.tobytes(), np.uint8).reshape(a.shape),
}


def yuv_of(image, layout=np.asarray):
    height, width = image.shape[:2]
    data = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420)
    u, v = data[height:].reshape(2, height // 2, width // 2)
    return Yuv(layout(data[:height]), layout(u), layout(v))


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_strides_change_nothing(layout):
    for plain, odd in (
        (IMAGE, layout(IMAGE)),
        (IMAGE[..., 1], layout(IMAGE[..., 1])),
        (yuv_of(IMAGE), yuv_of(IMAGE, layout)),
    ):
        assert find_polygons(plain)
        assert repr(find_shapes(odd)) == repr(find_shapes(plain))


def test_yuv_gives_the_same_shapes_and_colours():
    polygons = find_polygons(yuv_of(IMAGE))
    assert max(corner_error(truth, [p.vertices for p in polygons]) for truth in TRUTHS) < 1.2
    assert sorted(p.colour for p in polygons) == ["blue"] * 6 + ["red"] * 6


def test_grey_with_or_without_a_channel():
    assert repr(find_shapes(IMAGE[..., 1:2])) == repr(find_shapes(IMAGE[..., 1]))


def odd_contents(random, height, width):
    """Blocks, noise, or shapes and lines that run off the edges."""
    style, block = random.integers(4), int(random.integers(1, 30))
    if style == 0 or not height * width:
        return random.integers(0, 256, (height, width, 3), np.uint8)
    if style == 1:
        coarse = random.integers(0, 2, (height // block + 1, width // block + 1, 3), np.uint8) * np.uint8(255)
        return coarse.repeat(block, 0).repeat(block, 1)[:height, :width]
    image = np.zeros((height, width, 3), np.uint8)
    for _ in range(block // 2 + 1):
        path = random.integers(-20, (width + 20, height + 20), (random.integers(3, 9), 2)).astype(np.int32)
        colour = random.integers(0, 256, 3).tolist()
        cv2.fillPoly(image, [path], colour)
        cv2.circle(
            image, path[0].tolist(), int(random.integers(1, 60)), colour, int(random.choice([-1, 1, 4]))
        )
    return cv2.GaussianBlur(image, (0, 0), block / 5) if style == 3 else image


sides = st.one_of(st.integers(0, 12), st.integers(0, 420))


@settings(max_examples=300)
@given(sides, sides, st.integers(0, 10**6), st.sampled_from(list(LAYOUTS.values())), st.sampled_from("bgy"))
def test_no_array_is_read_out_of_bounds(height, width, seed, layout, kind):
    random = np.random.default_rng(seed)
    image = odd_contents(random, height, width)
    tracker = ShapeTracker(ShapeSettings(), Areas(), lambda: str(random.random()))
    for frame in range(3):
        data = layout(np.roll(image, (3 * frame, -2 * frame), (0, 1)))
        planes = Yuv(data[..., 0], data[::2, ::2, 1], data[::2, ::2, 2])
        picture = {"b": data, "g": data[..., 1], "y": planes}[kind]
        shapes = tracker.update(picture, frame / 30)
        for polygon in shapes.polygons:
            assert len(polygon.vertices) >= 3
            assert np.isfinite(polygon.vertices).all()
            assert 0 < polygon.support <= 1
        for ellipse in shapes.ellipses:
            assert np.isfinite([*ellipse.centre, *ellipse.axes, ellipse.angle]).all()
    assert len(looked_at(picture)) <= find_shapes(picture).reads


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        (None, "NoneType"),
        (IMAGE.astype(np.float32), "float32"),
        (np.zeros((9, 9, 4), np.uint8), r"\(9, 9, 4\)"),
        (np.zeros(9, np.uint8), r"\(9,\)"),
        (np.zeros((1, 40_000), np.uint8), "limit"),
        (np.broadcast_to(np.uint8(0), (9, 2**32 + 9)), "limit"),
        (Yuv(IMAGE[..., 0], IMAGE[::4, ::4, 1], IMAGE[::4, ::4, 2]), "half the size"),
        (Yuv(IMAGE, IMAGE, IMAGE), "two-dimensional"),
    ],
)
@pytest.mark.parametrize("find", [find_shapes, looked_at])
def test_what_is_no_picture_is_refused(find, picture, cause):
    with pytest.raises(FovealError, match=cause):
        find(picture)


def test_threads_get_the_same_result():
    with ThreadPoolExecutor(4) as pool:
        assert {repr(shapes) for shapes in pool.map(find_shapes, [IMAGE] * 40)} == {repr(find_shapes(IMAGE))}


def test_opencv_is_not_imported():
    code = "import sys, foveal.engine.shapes; sys.exit('cv2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
