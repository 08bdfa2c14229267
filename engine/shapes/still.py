"""Shapes in one picture. Nothing is kept between calls, so any thread may make them."""

import numpy as np
from numpy.typing import NDArray

from ..picture import Picture
from ..settings import Areas, ShapeSettings
from .frame import FrameView
from .report import report
from .search import Search
from .values import Polygon, Shapes

DEFAULTS = ShapeSettings()
EVERYWHERE = Areas()


def find_shapes(picture: Picture, settings: ShapeSettings = DEFAULTS, areas: Areas = EVERYWHERE) -> Shapes:
    """The polygons and ellipses of a BGR, grey or YUV picture, which is read in place."""
    if not settings.enabled:
        return Shapes()
    search = Search(picture)
    search.everywhere()
    return report(search, settings, areas)


def find_polygons(image: Picture) -> list[Polygon]:
    """The polygons of a BGR or grey `uint8` array."""
    return find_shapes(image).polygons


def looked_at(picture: Picture) -> NDArray[np.intp]:
    """The x and y of each pixel that `find_shapes` reads, as an (n, 2) array."""
    frame = FrameView(picture)
    seen = np.zeros((frame.height, frame.width), np.uint8)
    Search(picture, seen).everywhere()
    return np.argwhere(seen)[:, ::-1]
