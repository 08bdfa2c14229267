"""What the sampler finds. Coordinates are pixels, with (0, 0) at the centre of the top-left one."""

from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

COLOURS = ("black", "grey", "white", "red", "orange", "yellow", "green", "blue", "purple", "pink", "brown")


@dataclass(slots=True, eq=False, kw_only=True)
class ShapeBase:
    """What polygons and ellipses share."""

    id: str = ""  # unique in a result; on video, kept from frame to frame
    colour: str = "black"  # one of COLOURS
    support: float = 1.0  # the share of the outline that the pixels confirm
    cut: bool = False  # by the frame, so it is not a whole shape
    stroke: bool = False  # a drawn outline, not a filled shape
    zones: tuple[str, ...] = ()


@dataclass(slots=True, eq=False)
class Polygon(ShapeBase):
    """`vertices` is (n, 2), clockwise on the screen. Side i runs from vertex i to the next."""

    vertices: NDArray[np.float64]
    inferred_corners: tuple[int, ...] = ()
    inferred_sides: tuple[int, ...] = ()


@dataclass(slots=True, eq=False)
class Ellipse(ShapeBase):
    """`axes` are semi-axes, the longer first; `angle` is that one's, in degrees from +x towards +y."""

    centre: tuple[float, float]
    axes: tuple[float, float]
    angle: float


Shape: TypeAlias = Polygon | Ellipse


@dataclass(slots=True, eq=False)
class Shapes:
    """All that was found in one picture."""

    polygons: list[Polygon] = field(default_factory=list)
    ellipses: list[Ellipse] = field(default_factory=list)
    reads: int = 0  # pixels read, repeats counted
    cut_short: bool = False  # a work limit ended the search

    def add(self, shape: Shape) -> None:
        if isinstance(shape, Polygon):
            self.polygons.append(shape)
        else:
            self.ellipses.append(shape)
