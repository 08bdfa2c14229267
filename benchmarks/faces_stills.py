"""Naming the faces of unrelated stills, what each rule adds, other sizes of gallery, and calibration."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np

from foveal.engine.faces import ClassicFrontEnd, Example, FrontEnd, Recogniser, builtin_rules
from foveal.engine.faces.looks import Look
from foveal.engine.markov import Rules
from tests.support.ablation import rules_without
from tests.support.faces_sets import SCORER, FaceSet, Record, labelled, taught, watched
from tests.support.goals import at_least, at_most

from .faces_common import EveryFrame, Remembering, nearest_of, neural, with_simulated_people
from .harness import table

SAMPLE = 7  # of the stills, for the script, which treats each alone
CHOICES = 24


def read_all(faces: FaceSet, make: Callable[[], FrontEnd]) -> list[list[Look]]:
    own, reader = threading.local(), Recogniser(make())
    with ThreadPoolExecutor(2, initializer=lambda: setattr(own, "front_end", make())) as pool:
        return list(pool.map(lambda row: reader.read_still(faces.image(row), (), own.front_end), faces.truth))


def run() -> None:
    poses, doorway, front_end = FaceSet("poses"), FaceSet("doorway"), Remembering(neural())
    stills, photos, close_ups = (
        read_all(poses, neural),
        poses.examples(front_end),
        doorway.examples(front_end),
    )
    of_stills = labelled(taught(front_end, photos), stills)
    cheap = read_all(poses, ClassicFrontEnd)
    table(["`poses`", "Right", "Wrong"], _accuracy(poses, poses.score(of_stills), cheap))
    table(
        ["`poses`, other photos", "Right, mean", "Least", "Wrong, mean", "Most"],
        [_other_choices(poses, front_end, stills), _other_choices(poses, ClassicFrontEnd(), cheap)],
    )

    def both(rules: Rules | None = None, people: int | None = None) -> list[object]:
        def gallery(examples: list[Example]) -> Recogniser:
            many = (people or 0) > len(examples)
            return taught(
                front_end,
                with_simulated_people(front_end, examples, people or 0) if many else examples[:people],
                rules,
            )

        video = doorway.score(watched(doorway, gallery(close_ups), 3), 3, people)
        still = poses.score(labelled(gallery(photos), stills), 1, people)
        return [video["right"], video["wrong"], still["right"], still["wrong"]]

    columns = ["`doorway` at 10 fps, right", "Wrong", "`poses`, right", "Wrong"]
    switched = "Resembles", "Crowd", "SimilarFace", "Repeated", "SimilarTorso", "SameFrame", "Outshone"
    rules = {"All": None} | {f"Without `{name}`": rules_without(builtin_rules(), name) for name in switched}
    table(["Rules", *columns], ([name, *both(without)] for name, without in rules.items()))
    table(["People enrolled", *columns], ([people, *both(people=people)] for people in (1, 200)))

    of_video = watched(doorway, taught(front_end, close_ups))
    answers = np.array([*_answers(doorway, of_video), *_answers(poses, of_stills)], float)
    table(["Answer", "Confidence", "Faces", "Mean confidence", "True"], _calibration(answers))


def _accuracy(poses: FaceSet, ours: Record, stills: Sequence[list[Look]]) -> Iterator[list[object]]:
    script = EveryFrame(poses)
    nearest = [script(poses.image(row)) for row in poses.truth[::SAMPLE]]
    for threshold in (0.45, 0.363):
        score = poses.score_nearest(nearest, threshold, SAMPLE)
        yield [f"Every-frame script at {threshold}", score["right"], score["wrong"]]
    yield ["Foveal, `neural`", at_least(ours["right"], 0.96), at_most(ours["wrong"], 0.003)]
    front_end = ClassicFrontEnd()
    photos = poses.examples(front_end)
    classic, own = (
        poses.score(labelled(taught(front_end, photos), stills)),
        nearest_of(front_end, photos, stills),
    )
    for name, wrong in (("Foveal's error", classic["wrong"]), ("0.01", 0.01)):
        score = poses.best_nearest(own, wrong)
        yield [f"`classic` nearest neighbour, at {name}", score["right"], score["wrong"]]
    yield ["Foveal, `classic`", classic["right"], at_most(classic["wrong"], 0.01)]


def _other_choices(poses: FaceSet, front_end: FrontEnd, stills: Sequence[list[Look]]) -> list[object]:
    choices = (poses.other_choice(front_end, seed) for seed in range(CHOICES))
    scores = [one.score(labelled(taught(front_end, one.examples(front_end)), stills)) for one in choices]
    right, wrong = (np.array([score[key] for score in scores]) for key in ("right", "wrong"))
    worst = at_most(wrong.max(), {"neural": 0.003, "classic": 0.01}[front_end.name])
    return [f"`{front_end.name}`", right.mean(), right.min(), wrong.mean(), worst]


def _answers(faces: FaceSet, found: Sequence[list[Record]]) -> Iterator[tuple[bool, float, bool]]:
    """For each face with a truth: whether it was named, the confidence, and whether that answer was true."""
    enrolled = {row["person"] for row in faces.enrol}
    for row, records in zip(faces.truth, found, strict=True):
        for truth in row["faces"]:
            for face in records:
                if SCORER["overlap"](face["box"], truth["box"]) > 0.4:
                    true = face["name"] == (truth["person"] if truth["person"] in enrolled else None)
                    yield face["name"] is not None, face["confidence"], true


def _calibration(answers: np.ndarray) -> Iterator[list[object]]:
    named, confidence, true = answers.T
    for kind, edges in (("A name", (0.6, 0.9, 0.99, 1)), ("Nobody known", (0, 0.5, 0.9, 0.99, 1))):
        for low, high in pairwise(edges):
            chosen = (named == (kind == "A name")) & (confidence > low) & (confidence <= high)
            if chosen.any():
                means = (f"{values[chosen].mean():.3f}" for values in (confidence, true))
                yield [kind, f"{low} to {high}", int(chosen.sum()), *means]
