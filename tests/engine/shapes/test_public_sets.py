"""The goals for accuracy on the public sets."""

import pytest

from foveal.engine.shapes import find_shapes
from tests.support.shapes_sets import RECALL_GOALS, TIMED_SETS, load, scored


@pytest.mark.parametrize("name", RECALL_GOALS)
def test_goals(shared, name):
    images = load(name)
    results = {file: find_shapes(image) for file, image in images.items()}
    figures = scored(name, results)
    assert (figures["recall"] or 0) >= (RECALL_GOALS[name] or 0)
    assert figures["false_per_image"] <= 0.2
    assert not any(shapes.cut_short for shapes in results.values())
    if name in ("circles", "kandinsky"):
        assert figures["ellipse_recall"] >= 0.97
    if name in TIMED_SETS:
        assert sum(shapes.reads for shapes in results.values()) <= 0.15 * sum(
            i.size / 3 for i in images.values()
        )
