"""The neural front end: YuNet finds faces and SFace describes them."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from ..errors import FovealError
from ..picture import Pixels
from .alignment import enlarged, resolution_of
from .frontend import Detection, Floats

T = TypeVar("T")


class NeuralFrontEnd:
    """Takes the paths of the two ONNX files. The embedder is slow to load, so it waits until it is needed."""

    name = "neural"
    length = 128
    smallest = 20
    finest = 12
    comfortable = 64
    patience = 3.0
    twin = 0.85
    trusted = 0.7
    luck = 0.0  # it sees through pose and light, so all views of a stranger are about equally unlike

    def __init__(self, detector: Path, embedder: Path) -> None:
        self._detector = _loaded(detector, lambda path: cv2.FaceDetectorYN.create(path, "", (64, 64), 0.6))
        self._embedder_path = embedder
        self._embedder: cv2.FaceRecognizerSF | None = None

    def prepare(self) -> None:
        if self._embedder is None:
            self._embedder = _loaded(self._embedder_path, lambda path: cv2.FaceRecognizerSF.create(path, ""))

    def detect(self, image: Pixels, widths: tuple[float, float]) -> list[Detection]:
        # With a side of 32 pixels or fewer, OpenCV's result depends on whatever was in memory before.
        below, beside = (max(64 - side, 0) for side in image.shape[:2])
        padded = cv2.copyMakeBorder(image, 0, below, 0, beside, cv2.BORDER_CONSTANT)
        self._detector.setInputSize((padded.shape[1], padded.shape[0]))
        rows = self._detector.detect(padded)[1]
        return [
            Detection(tuple(row[:4].tolist()), row[4:14].reshape(5, 2), float(row[14]))
            for row in (() if rows is None else np.asarray(rows, np.float32))
            if np.isfinite(row).all() and min(row[2:4]) > 1
        ]

    def embed(self, aligned: Pixels) -> tuple[Floats, float]:
        self.prepare()
        assert self._embedder is not None
        vector = self._embedder.feature(enlarged(aligned)[24:-24, 24:-24]).ravel()
        length = float(np.linalg.norm(vector))
        # The clearer the face, the longer the raw vector: about 7 for a blur or a profile, 12 for a portrait.
        clearness = min(max((length - 4) / 9, 0.2), 0.9)
        # It is as long for a tiny face, whose missing detail the network makes up.
        return (vector / length).astype(np.float32), clearness * resolution_of(aligned)

    def odds(self, similarity: Floats, quality: float, others: Floats, cohort: Floats) -> Floats:
        both = quality * others
        # Clear views agree more, of one person and of two. Two unclear ones agree in being unclear.
        # And where everybody is more alike than usual, as under infrared light, a similarity is worth less.
        strangers = 0.035 + 0.075 * both + 0.2 * (1 - quality) * (1 - others)
        strangers += max(float(cohort.sum()) / (len(cohort) + 3) - 0.12, 0)
        # However little two vectors say, they agree by chance as much as any two random directions do.
        spread = np.maximum(0.056 + 0.095 * both, self.length**-0.5)
        spread += 0.03 * (1 - np.maximum(quality, others)) ** 2
        above = np.maximum(similarity - strangers, 0) / spread
        # One person's faces agree less on another day than within a visit; outside that range is a surprise.
        surprise = (similarity - np.clip(similarity, 0.85 * both, 1.2 * both)) / 0.15
        return np.asarray((above * above - surprise * surprise) / 2 + np.log(spread / 0.15), np.float32)


def _loaded(path: Path, load: Callable[[str], T]) -> T:
    try:
        return load(str(path))
    except cv2.error as error:
        raise FovealError(f"{path}: OpenCV {cv2.__version__} cannot load this face model") from error
