# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return, misc, valid-type"
"""The lattice of points that is sampled first, and what counts as a difference between them."""

import cython
from cython.cimports.foveal.engine.shapes.frame import FrameView, peek, prefetch_pixel
from cython.cimports.foveal.engine.shapes.records import Pixel, contrast, whole
from cython.cimports.libc.stdlib import calloc, free


class Lattice:
    """The lattice over one frame, and what has been tried on its rows.

    For each two pixels of a row, and each side of an edge, `tried` holds
    256 less the smallest radius with which a trace has passed there.
    """

    @cython.locals(frame=FrameView)
    def __init__(self, frame: FrameView, known_noise: float | None = None) -> None:
        self.frame = frame
        self.shift = 2 if frame.width * frame.height <= 320 * 320 else 3  # the spacing is 4 or 8 pixels
        self.noise = estimate_noise(frame) if known_noise is None else known_noise
        self.least = max(15, 1.6 * self.noise)
        self.columns = frame.width + 2
        self.tried = cython.cast(cython.p_uchar, calloc((frame.height >> self.shift) + 1, self.columns))
        if not self.tried:
            raise MemoryError

    def __dealloc__(self) -> None:
        free(self.tried)


def rows(lattice: Lattice) -> int:
    return (lattice.frame.height + (1 << lattice.shift) // 2 - 1) >> lattice.shift


def row_start(lattice: Lattice, row: int) -> Pixel:
    """The first point of a lattice row. Rows are staggered, so that a thin upright line cannot hide."""
    spacing = 1 << lattice.shift
    return Pixel(3 * row & spacing - 1, row * spacing + spacing // 2)


def estimate_noise(frame: FrameView) -> float:
    """The contrast that is usual between neighbouring pixels all over the picture."""
    counts = cython.declare(cython.int[64])
    places = cython.declare(Pixel[64])
    if frame.width == 0 or frame.height == 0:
        return 0
    for level in range(64):
        counts[level] = 0
        places[level] = Pixel(
            (level * 27 % 64 * 2 + 1) * frame.width // 128, (level * 2 + 1) * frame.height // 128
        )
        prefetch_pixel(frame, places[level].x, places[level].y)
    for index in range(64):
        x, y = places[index].x, places[index].y
        counts[min(whole(contrast(peek(frame, x, y), peek(frame, x + 2, y)) / 2), 63)] += 1
    below = 0
    for level in range(64):
        below += counts[level]
        if below >= 24:
            break
    return 2.0 * level
