"""Polygons and ellipses by guided sparse sampling."""
