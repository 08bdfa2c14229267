"""From any depth, channels and orientation to upright 8-bit BGR."""

import cv2
import numpy as np

from ...engine.picture import Pixels

_FLIPS: dict[object, int] = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}  # OpenCV's codes, after any transposing


def upright(pixels: Pixels, orientation: object) -> Pixels:
    """`orientation` is EXIF's."""
    turned = cv2.transpose(pixels) if orientation in (5, 6, 7, 8) else pixels
    return np.asarray(cv2.flip(turned, _FLIPS[orientation]) if orientation in _FLIPS else turned, np.uint8)


def as_bgr(pixels: np.ndarray) -> Pixels:
    """Grey, BGR or BGRA of any depth as 8-bit BGR."""
    if pixels.ndim == 3 and pixels.shape[2] == 4:
        return _on_ground(_eight_bit(pixels[..., :3]), _eight_bit(pixels[..., 3]))
    pixels = _eight_bit(pixels)
    return pixels if pixels.ndim == 3 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR), np.uint8)


def _eight_bit(values: np.ndarray) -> Pixels:
    """Scales by the depth in use: cameras store 10, 12 or 14 bits in 16, and floats run from 0 to 1."""
    if values.dtype == np.uint8:
        return values
    values = np.nan_to_num(values.astype(np.float32), copy=False).clip(min=0)
    top = float(values.max())
    white = next((level for level in (1, 255, 1023, 4095, 16383, 65535) if top <= level), top)
    return np.asarray(cv2.convertScaleAbs(values, alpha=255 / white), np.uint8)


def _on_ground(colour: Pixels, alpha: Pixels) -> Pixels:
    """Lays a partly clear image on white or, if its outline would vanish there, on black or grey."""
    colour, alpha = np.ascontiguousarray(colour), np.ascontiguousarray(alpha)
    if alpha.min() == 255:
        return colour
    solid = (alpha > alpha.max() // 2).view(np.uint8)
    rim = colour[solid > cv2.erode(solid, np.ones((3, 3), np.uint8))].astype(np.int16)
    hidden = {level: int((abs(rim - level).max(axis=1) < 32).sum()) for level in (255, 0, 128)}
    ground = min(hidden, key=lambda level: max(hidden[level], len(rim) // 20))
    weight = cv2.cvtColor(alpha, cv2.COLOR_GRAY2BGR)
    front = cv2.multiply(colour, weight, scale=1 / 255)
    return np.asarray(cv2.addWeighted(front, 1, weight, -ground / 255, ground), np.uint8)
