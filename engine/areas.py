"""Which zone a point lies in, and whether it is masked."""

from .settings import Areas, Outline


def encloses(outline: Outline, x: float, y: float) -> bool:
    """Whether the point is inside the outline, by the even-odd rule."""
    inside = False
    ax, ay = outline[-1]
    for bx, by in outline:
        if (ay > y) != (by > y) and x < ax + (y - ay) * (bx - ax) / (by - ay):
            inside = not inside
        ax, ay = bx, by
    return inside


def zones_at(areas: Areas, x: float, y: float) -> tuple[str, ...]:
    """The names of the zones that hold the point."""
    return tuple(name for name, outline in areas.zones.items() if encloses(outline, x, y))


def is_masked(areas: Areas, x: float, y: float) -> bool:
    """Whether things at this point are to be ignored."""
    return any(encloses(outline, x, y) for outline in areas.masks)
