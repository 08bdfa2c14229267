"""What the face benchmarks share: the sets, the usual script, and scoring."""

import json
import os
import runpy
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from hashlib import sha1
from pathlib import Path
from random import Random
from typing import Any

import cv2
import numpy as np

from foveal.engine.errors import FovealError
from foveal.engine.faces import Example, Face, FrontEnd, NeuralFrontEnd, Recogniser, keepsake_of
from foveal.engine.faces.frontend import Detection, Floats
from foveal.engine.faces.looks import Look, from_memo, to_memo
from foveal.engine.markov import Rules
from foveal.engine.picture import Pixels

from .harness import SHARED, data_set

Record = dict[str, Any]
Nearest = tuple[Sequence[float], str, float]  # a face's box, the likest enrolled person, and their cosine
MODELS = "face_detection_yunet_2023mar.onnx", "face_recognition_sface_2021dec_int8bq.onnx"
PHOTO_WIDTH = 60  # of the smallest face that is taken for an enrolment photo
SCORER = runpy.run_path(str(SHARED / "tools" / "score.py")) if SHARED.is_dir() else {}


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

    def embed(self, portrait: Pixels) -> tuple[Floats, float]:
        if (key := sha1(portrait.tobytes()).digest()) not in self._vectors:
            self._vectors[key] = self._front_end.embed(portrait)
        return self._vectors[key]


class FaceSet:
    """A public set: its truth, and the photos to enrol."""

    def __init__(self, name: str) -> None:
        self.folder = data_set(f"faces/{name}")
        self.truth, self.enrol = (
            [json.loads(line) for line in (self.folder / file).read_text().splitlines()]
            for file in ("truth.jsonl", "enrol.jsonl")
        )
        self._images: dict[str, Pixels] = {}

    def keep_images(self) -> None:
        self._images = {row["file"]: self.image(row) for row in self.truth}

    def image(self, row: Record) -> Pixels:
        if row["file"] in self._images:
            return self._images[row["file"]]
        return np.asarray(cv2.imread(str(self.folder / row["file"])), np.uint8)

    def examples(self, front_end: FrontEnd) -> list[Example]:
        keepsakes = [keepsake_of(front_end, self.image(row), tuple(row["box"])) for row in self.enrol]
        return [
            Example(r["file"], k.crop, k.memo, r["person"])
            for r, k in zip(self.enrol, keepsakes, strict=True)
        ]

    def other_choice(self, front_end: FrontEnd, seed: int) -> "FaceSet":
        """The same set with as many people enrolled, or fewer, each from an image picked at random."""
        random, other = Random(seed), copy(self)
        photos: dict[str, list[Record]] = {}
        for row in self.truth:
            for face in row["faces"]:
                if face["box"][2] >= PHOTO_WIDTH:
                    photos.setdefault(face["person"], []).append({"file": row["file"], **face})
        other.enrol = []
        for person in random.sample(sorted(photos), random.randint(1, len(self.enrol))):
            for row in random.sample(photos[person], len(photos[person])):
                with suppress(FovealError):  # whoever enrols is told to take another
                    keepsake_of(front_end, self.image(row), tuple(row["box"]))
                    other.enrol.append(row)
                    break
        return other

    def score(self, faces: Sequence[list[Record]], step: int = 1, enrolled: int | None = None) -> Record:
        """`faces` has a list for every `step`th image. `enrolled` counts the first lines of the enrolment."""
        truth = self.truth[::step]
        records = {Path(row["file"]).name: {"faces": found} for row, found in zip(truth, faces, strict=True)}
        return dict(SCORER["score_faces"](truth, records, self.enrol[:enrolled]))

    def score_nearest(self, nearest: Sequence[list[Nearest]], threshold: float, step: int = 1) -> Record:
        faces = [
            [
                {"id": (i, j), "box": box, "name": person if cosine >= threshold else None}
                for j, (box, person, cosine) in enumerate(found)
            ]
            for i, found in enumerate(nearest)
        ]
        return self.score(faces, step)

    def best_nearest(self, nearest: Sequence[list[Nearest]], wrong: float) -> Record:
        """Nearest neighbour at the loosest threshold within this error, which only hindsight could choose."""
        return self.score_nearest(nearest, self.safe_threshold(nearest, wrong))

    def safe_threshold(self, nearest: Sequence[list[Nearest]], wrong: float) -> float:
        low, high = 0.0, 1.0
        for _ in range(12):
            middle = (low + high) / 2
            low, high = (
                (low, middle) if self.score_nearest(nearest, middle)["wrong"] <= wrong else (middle, high)
            )
        return high


def taught(front_end: FrontEnd, examples: Sequence[Example], rules: Rules | None = None) -> Recogniser:
    recogniser = Recogniser(front_end, rules)
    for example in examples:
        recogniser.teach(example)
    return recogniser


def as_record(face: Face) -> Record:
    return {"id": face.id, "box": face.box, "name": face.person, "confidence": face.confidence}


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
