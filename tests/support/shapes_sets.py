"""The public sets of shapes, and the goals on each."""

import json
from typing import Any

import cv2
import numpy as np

from foveal.engine.picture import Pixels
from foveal.engine.shapes import Shapes

from .shared import data_set, score

RECALL_GOALS = {
    "paper_polygons": 1.0,
    "paper_regular": 1.0,
    "paper_right_triangle": 1.0,
    "paper_scenes": 0.98,
    "printed": 0.97,
    "tangram": 0.97,
    "kandinsky": 0.97,
    "tags": 0.9,
    "tutorial": 0.9,
    "signs": 0.6,
    "circles": None,
    "wildlife": None,
}
TIMED_SETS = ("printed", "tangram", "signs")


def load(name: str) -> dict[str, Pixels]:
    folder = data_set(f"shapes/{name}")
    files = [json.loads(line)["file"] for line in (folder / "truth.jsonl").read_text().splitlines()]
    return {file: np.asarray(cv2.imread(str(folder / file)), np.uint8) for file in files}


def scored(name: str, results: dict[str, Shapes]) -> dict[str, Any]:
    """The set's own scorer's figures."""
    records = [
        {
            "file": file,
            "polygons": [{"vertices": polygon.vertices} for polygon in shapes.polygons],
            "ellipses": [{"centre": e.centre, "axes": e.axes, "angle": e.angle} for e in shapes.ellipses],
        }
        for file, shapes in results.items()
    ]
    return score(data_set(f"shapes/{name}"), records)
