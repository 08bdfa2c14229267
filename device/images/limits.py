"""How large a picture may be, from a file or a camera."""

from ...engine.errors import FovealError

MAX_PIXELS = 120_000_000
MAX_SIDE = 65_000
TOO_LARGE = f"it is over the limit of {MAX_PIXELS // 10**6} megapixels, or {MAX_SIDE:,} pixels a side"


def check_size(width: float, height: float) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise FovealError(TOO_LARGE)
