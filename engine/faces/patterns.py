"""Histograms of local binary patterns, whose bits are the signs of a patch's lowest frequencies.

Ojansivu and Heikkilä call this local phase quantisation (LPQ). Blur changes these signs far less than
comparisons of single pixels, so a distant face still resembles its close-up.
"""

import cv2
import numpy as np

from ..picture import Pixels
from .alignment import enlarged
from .frontend import Floats

_PATCH = 7
_BLOCK = 4
_BLOCKS = (15, 12)
_CELLS = (6, 4)
_GAMMA = 0.3  # near a logarithm, so that a shaded face keeps its contrast beside a bright window


def _filters() -> Floats:
    """The eight waves, mixed so that their signs are independent in a smooth picture: each bit then tells."""
    down, across = np.indices((_PATCH, _PATCH)).reshape(2, -1) - _PATCH // 2
    phases = 2 * np.pi / _PATCH * np.array([across, down, across + down, down - across])
    waves = np.concatenate([np.cos(phases), np.sin(phases)])
    smooth = 0.9 ** np.hypot(down - down[:, None], across - across[:, None])
    variances, axes = np.linalg.eigh(waves @ smooth @ waves.T)
    return np.asarray((axes / np.sqrt(variances)) @ axes.T @ waves, np.float32).reshape(-1, _PATCH, _PATCH)


def _pooling(blocks: int, cells: int) -> Floats:
    """Each cell's weights over the blocks. Cells overlap, so a small shift of the face changes little."""
    apart = ((np.arange(blocks) + 0.5) / blocks * cells - 0.5) - np.arange(cells)[:, None]
    weights = np.exp(-2 * apart**2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


_FILTERS = _filters()
_DOWN, _ACROSS = map(_pooling, _BLOCKS, _CELLS)
_ROWS, _COLUMNS = np.indices((_BLOCKS[0] * _BLOCK, _BLOCKS[1] * _BLOCK)) // _BLOCK
_FIRST_BIN = (_ROWS * _BLOCKS[1] + _COLUMNS) * 256


def _histograms(grey: Floats) -> Floats:
    waves = np.array([cv2.filter2D(grey, -1, wave) for wave in _FILTERS])
    codes = np.packbits(waves > 1e-5, axis=0)[0]
    contrast = np.sqrt(np.square(waves).sum(axis=0))
    votes = contrast / (contrast + contrast.mean() / 2 + 1e-6)  # on flat skin or wall, the signs are noise
    counts = np.bincount((_FIRST_BIN + codes).ravel(), votes.ravel(), _BLOCKS[0] * _BLOCKS[1] * 256)
    rows = _DOWN @ counts.reshape(_BLOCKS[0], -1).astype(np.float32)
    cells = (_ACROSS @ rows.reshape(_CELLS[0], _BLOCKS[1], 256)) ** 0.4
    # What neighbouring cells share is the camera's texture, not the person's.
    centred = cells - cv2.blur(cells, (3, 3), borderType=cv2.BORDER_REFLECT)
    return _unit(centred[:, : _CELLS[1] // 2].ravel())


def _unit(vector: np.ndarray) -> Floats:
    return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-6), np.float32)


def describe(aligned: Pixels) -> tuple[Floats, float]:
    """A unit vector for the head, which is the mean of its two halves, and the cosine between those."""
    head = cv2.cvtColor(enlarged(aligned)[16:136, 32:128], cv2.COLOR_BGR2GRAY)
    small = cv2.resize(head, _ROWS.shape[::-1], interpolation=cv2.INTER_AREA).astype(np.float32)
    grey = np.asarray(cv2.GaussianBlur((small + 4) ** _GAMMA, (0, 0), 0.5), np.float32)
    left, right = _histograms(grey), _histograms(grey[:, ::-1].copy())
    return _unit(left + right), float(left @ right)
