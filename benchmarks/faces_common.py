"""What the face benchmarks share: the models, made-up people, and the usual script."""

import os
from collections.abc import Sequence
from hashlib import sha1
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from foveal.engine.faces import Example, FrontEnd, NeuralFrontEnd
from foveal.engine.faces.frontend import Detection, Floats
from foveal.engine.faces.looks import Look, from_memo, to_memo
from foveal.engine.picture import Pixels
from tests.support.faces_sets import SCORER, FaceSet, Nearest
from tests.support.shared import SHARED

MODELS = "face_detection_yunet_2023mar.onnx", "face_recognition_sface_2021dec_int8bq.onnx"


def model_paths() -> list[Path]:
    return [Path(os.environ.get("FOVEAL_MODELS", SHARED / "models")) / name for name in MODELS]


def neural() -> NeuralFrontEnd:
    return NeuralFrontEnd(*model_paths())


class Remembering:
    """A front end that does each piece of work once, however often the footage is replayed."""

    def __init__(self, front_end: FrontEnd) -> None:
        self._front_end = front_end
        self._faces: dict[object, list[Detection]] = {}
        self._vectors: dict[bytes, tuple[Floats, float]] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._front_end, name)

    def detect(self, image: Pixels, widths: tuple[float, float]) -> list[Detection]:
        if (key := (sha1(image.tobytes()).digest(), image.shape, widths)) not in self._faces:
            self._faces[key] = self._front_end.detect(image, widths)
        return self._faces[key]

    def embed(self, aligned: Pixels) -> tuple[Floats, float]:
        if (key := sha1(aligned.tobytes()).digest()) not in self._vectors:
            self._vectors[key] = self._front_end.embed(aligned)
        return self._vectors[key]


def looks_of(front_end: FrontEnd, examples: Sequence[Example]) -> list[Look]:
    return [look for example in examples if (look := from_memo(front_end, example.memo or b""))]


def nearest_of(
    front_end: FrontEnd, examples: Sequence[Example], stills: Sequence[list[Look]]
) -> list[list[Nearest]]:
    """The front end's own nearest neighbour, face by face."""
    gallery = np.array([look.vector for look in looks_of(front_end, examples)])
    return [
        [
            (look.box, str(examples[int((c := gallery @ look.vector).argmax())].person), float(c.max()))
            for look in looks
        ]
        for looks in stills
    ]


def with_simulated_people(front_end: FrontEnd, examples: Sequence[Example], total: int) -> list[Example]:
    """Adds made-up people: random vectors as like the real ones as those are like each other."""
    real = np.array([look.vector for look in looks_of(front_end, examples)])
    count, common = len(real), real.mean(axis=0)
    shared = (float(np.sum(real @ real.T)) - count) / (count * (count - 1)) / float(np.mean(real @ common))
    vectors = np.random.default_rng(0).normal(size=(total - count, front_end.length))
    vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True) + shared * common
    looks = [Look((vector / np.linalg.norm(vector)).astype(np.float32), 0.8, True) for vector in vectors]
    return [*examples, *(Example(f"x{i}", None, to_memo(front_end, v), f"x{i}") for i, v in enumerate(looks))]


class EveryFrame:
    """The usual script: YuNet on the whole frame, SFace on every face, and the nearest enrolled face."""

    def __init__(self, faces: FaceSet) -> None:
        detector, embedder = map(str, model_paths())
        self._detector = cv2.FaceDetectorYN.create(detector, "", (320, 320), 0.6)
        self._embedder = cv2.FaceRecognizerSF.create(embedder, "")
        self._people = [row["person"] for row in faces.enrol]
        self._gallery = np.array(
            [
                max(self._embed(faces.image(row)), key=lambda face: SCORER["overlap"](face[0], row["box"]))[1]
                for row in faces.enrol
            ]
        )

    def _embed(self, image: Pixels) -> list[tuple[list[float], np.ndarray]]:
        self._detector.setInputSize((image.shape[1], image.shape[0]))
        rows = self._detector.detect(image)[1]
        found = []
        for row in () if rows is None else rows:
            vector = self._embedder.feature(self._embedder.alignCrop(image, row)).ravel()
            found.append((row[:4].tolist(), vector / np.linalg.norm(vector)))
        return found

    def __call__(self, image: Pixels) -> list[Nearest]:
        cosines = [(box, self._gallery @ vector) for box, vector in self._embed(image)]
        return [(box, self._people[int(cosine.argmax())], float(cosine.max())) for box, cosine in cosines]
