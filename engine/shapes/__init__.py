"""Polygons and ellipses by guided sparse sampling."""

from .still import find_polygons, find_shapes, looked_at
from .tracker import ShapeTracker
from .values import COLOURS, Ellipse, Polygon, Shape, Shapes

__all__ = [
    "COLOURS",
    "Ellipse",
    "Polygon",
    "Shape",
    "ShapeTracker",
    "Shapes",
    "find_polygons",
    "find_shapes",
    "looked_at",
]
