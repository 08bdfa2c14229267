"""Staged scenes for the real front ends, and simulated faces for the reasoning behind them."""

import itertools

import numpy as np

from foveal.engine.faces import Example, NeuralFrontEnd, Recogniser, keepsake_of
from foveal.engine.faces.cues import Cues
from foveal.engine.faces.looks import Look, to_memo


class Remembering(NeuralFrontEnd):
    """The real models. It counts the work asked of it, and embeds each aligned face only once."""

    def __init__(self, folder):
        super().__init__(*sorted(folder.glob("*.onnx")))
        self.embeddings = self.pixels = self.largest = 0
        self._known = {}

    def detect(self, image, widths):
        self.pixels += image.size // 3
        self.largest = max(self.largest, image.size // 3)
        return super().detect(image, widths)

    def embed(self, aligned):
        self.embeddings += 1
        if (key := aligned.tobytes()) not in self._known:
            self._known[key] = super().embed(aligned)
        return self._known[key]


def new_recogniser(front_end, **options):
    return Recogniser(front_end, new_id=map("s{}".format, itertools.count()).__next__, **options)


def enrol(recogniser, person, photo):
    keepsake = keepsake_of(recogniser.front_end, photo)
    recogniser.teach(Example(f"photo of {person}", keepsake.crop, keepsake.memo, person))


def stage(*placed, size=(640, 360)):
    """A grey wall with each (picture, x, y) on it, the last in front."""
    frame = np.full((size[1], size[0], 3), 170, np.uint8)
    for picture, x, y in placed:
        frame[y : y + picture.shape[0], x : x + picture.shape[1]] = picture
    return frame


class NoModels(NeuralFrontEnd):
    """Judges likeness as the neural front end does, and sees nothing."""

    def __init__(self):
        pass

    def prepare(self):
        pass

    def detect(self, image, widths):
        return []


def unit(vector):
    return (vector / np.linalg.norm(vector)).astype(np.float32)


class World:
    """Simulated people, whose faces are random vectors, and a recogniser to show them to."""

    def __init__(self, seed=0, **options):
        self.random = np.random.default_rng(seed)
        self.recogniser = new_recogniser(NoModels(), **options)
        self.faces = {}
        self._ids = map("f{}".format, itertools.count())

    def face_of(self, who):
        if who not in self.faces:
            self.faces[who] = unit(self.random.normal(size=128))
        return self.faces[who]

    def make_like(self, who, other, likeness):
        """Gives `who` a face with exactly this cosine to another's."""
        base, rest = self.face_of(other), self.random.normal(size=128)
        self.faces[who] = likeness * base + np.sqrt(1 - likeness**2) * unit(rest - (rest @ base) * base)

    def look(self, who, noise=0.6, quality=0.8, usable=True, **cues):
        vector = unit(self.face_of(who) + noise * unit(self.random.normal(size=128)))
        return Look(vector, quality, usable, (10, 10, 60, 80), Cues(**cues))

    def teach(self, look, age=0, **labels):
        face = next(self._ids)
        self.recogniser.teach(
            Example(face, None, to_memo(self.recogniser.front_end, look), age=age, **labels)
        )
        return face

    def enrol(self, who, **options):
        return self.teach(self.look(who, **options), person=who)

    def see(self, who, age=0, **options):
        return self.teach(self.look(who, **options), age)

    def label(self, face, **labels):
        self.recogniser.teach(Example(face, **labels))

    def name(self, face):
        return self.recogniser.face(face).person

    def rules_behind(self, face):
        return " ".join(reason.rule for reason in self.recogniser.why(face))
