"""The public sets of faces: enrolling from them, watching them, and scoring."""

import json
import runpy
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

import cv2
import numpy as np

from foveal.engine.errors import FovealError
from foveal.engine.faces import Example, Face, FrontEnd, Recogniser, keepsake_of
from foveal.engine.faces.looks import Look
from foveal.engine.markov import Rules
from foveal.engine.picture import Pixels

from .shared import SHARED, data_set

FPS = 30
Record = dict[str, Any]
Nearest = tuple[Sequence[float], str, float]  # a face's box, the likest enrolled person, and their cosine
PHOTO_WIDTH = 60  # of the smallest face that is taken for an enrolment photo
SCORER = runpy.run_path(str(SHARED / "tools" / "score.py")) if SHARED.is_dir() else {}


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


def watched(faces: FaceSet, recogniser: Recogniser, step: int = 1) -> list[list[Record]]:
    return [
        list(map(as_record, recogniser.watch(faces.image(row), index * step / FPS)))
        for index, row in enumerate(faces.truth[::step])
    ]


def frames_of(clip: Path, mirrored: bool) -> Iterator[tuple[Pixels, float]]:
    """Each frame, with its time."""
    capture = cv2.VideoCapture(str(clip))
    for when in count(0, 1 / capture.get(cv2.CAP_PROP_FPS)):
        if (frame := capture.read()[1]) is None:
            return
        yield np.asarray(cv2.flip(frame, 1) if mirrored else frame, np.uint8), when


def ever_named(recogniser: Recogniser, frames: Iterable[tuple[Pixels, float]]) -> list[bool]:
    """For each sighting, whether it bore a name at any time, in view or afterwards."""
    faces = []
    for frame, when in frames:
        faces += recogniser.watch(frame, when) + [change.face for change in recogniser.changes()]
    named = {face.id for face in faces if face.person is not None}
    return [face in named for face in {face.id for face in faces}]


def everybody(front_end: FrontEnd) -> list[Example]:
    """The photos of both sets, whose people are numbered alike but are not the same."""
    return [
        Example(photo.id, photo.crop, photo.memo, f"{name} {photo.person}")
        for name in ("poses", "doorway")
        for photo in FaceSet(name).examples(front_end)
    ]


def labelled(recogniser: Recogniser, stills: Sequence[list[Look]]) -> list[list[Record]]:
    ids = [recogniser.add_looks(looks) for looks in stills]
    return [[as_record(recogniser.face(face)) for face in faces] for faces in ids]
