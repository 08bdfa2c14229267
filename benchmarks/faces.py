"""Naming the people in a video, and what it costs, beside the every-frame script."""

import time
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from foveal.engine.faces import ClassicFrontEnd, FrontEnd
from foveal.engine.faces.looks import Look
from tests.support.faces_sets import (
    FPS,
    FaceSet,
    Record,
    as_record,
    ever_named,
    everybody,
    frames_of,
    taught,
    watched,
)
from tests.support.goals import at_least, at_most
from tests.support.shared import data_set

from .faces_common import EveryFrame, Remembering, nearest_of, neural
from .harness import table

SAMPLE = 3  # the script keeps nothing between frames, so every third frame measures it
CHOICES = 20


def run() -> None:
    doorway = FaceSet("doorway")
    front_ends = neural(), ClassicFrontEnd()
    examples = [doorway.examples(front_end) for front_end in front_ends]
    recognisers = list(map(taught, front_ends, examples))
    script = EveryFrame(doorway)  # its models are loaded, as ours are by the enrolment
    found: list[list[list[Record]]] = [[], []]
    nearest, stills = [], []
    seconds = np.full((3, len(doorway.truth)), np.nan)
    for index, row in enumerate(doorway.truth):  # in turn on each frame, so a busy machine slows all alike
        image = doorway.image(row)
        for which, recogniser in enumerate(recognisers):
            start = time.process_time()
            faces = recogniser.watch(image, index / FPS)
            recogniser.changes()
            seconds[which, index] = time.process_time() - start
            found[which].append(list(map(as_record, faces)))
        if index % SAMPLE == 0:
            start = time.process_time()
            nearest.append(script(image))
            seconds[2, index] = time.process_time() - start
        stills.append(recognisers[1].read_still(image) if row["faces"] else [])

    ours, classic = map(doorway.score, found)
    own = nearest_of(front_ends[1], examples[1], stills)
    table(
        [
            "`doorway`",
            "Right, live",
            "Wrong, live",
            "Right, settled",
            "Wrong, settled",
            "Stray names a frame",
        ],
        [
            *(
                _row(f"Every-frame script at {t}", doorway.score_nearest(nearest, t, SAMPLE))
                for t in (0.45, 0.363)
            ),
            [
                "Foveal, `neural`",
                at_least(ours["right"], 0.93),
                at_most(ours["wrong"], 0.005),
                at_least(ours["settled_right"], 0.99),
                at_most(ours["settled_wrong"], 0.005),
                ours["stray_named_per_image"],
            ],
            _row(
                "`classic` nearest neighbour, at Foveal's error", doorway.best_nearest(own, classic["wrong"])
            ),
            _row("`classic` nearest neighbour, at 0.01", doorway.best_nearest(own, 0.01)),
            _row("Foveal, `classic`", classic),
        ],
    )
    empty = next(index for index, row in enumerate(doorway.truth) if row["faces"] or index == 100)
    rows = []
    for name, part, goal in (("All frames", seconds, 10), ("Empty frames", seconds[:, :empty], 50)):
        fast, cheap, usual = (1000 * np.nanmean(part, axis=1)).tolist()
        rows.append([name, usual, fast, at_least(usual / fast, goal), cheap])
    table(["CPU a frame, ms", "Every-frame script", "`neural`", "Times less", "`classic`"], rows)
    table(
        ["`doorway`, other photos", "Right, live", "Least", "Right, settled", "Most wrong, live or settled"],
        _other_choices(doorway, front_ends, stills),
    )
    table(["`clips`", "Sightings of strangers", "Ever named"], _strangers(*front_ends))


def _strangers(best: FrontEnd, classic: FrontEnd) -> Iterator[Sequence[object]]:
    """With one person known, a name needs the least evidence. With all, it has the most chances."""
    clips = list(product(sorted(data_set("faces/clips").glob("*.mp4")), (False, True)))
    best = Remembering(best)
    photos = everybody(best)
    for name, front_end, gallery in (
        ("`neural`, everybody enrolled", best, photos),
        ("`neural`, one person enrolled", best, photos[1:2]),
        ("`classic`, everybody enrolled", classic, everybody(classic)),
    ):
        named = [ever for clip in clips for ever in ever_named(taught(front_end, gallery), frames_of(*clip))]
        yield [name, len(named), at_most(sum(named), 0)]


def _other_choices(
    doorway: FaceSet, front_ends: Sequence[FrontEnd], stills: Sequence[list[Look]]
) -> Iterator[Sequence[object]]:
    """Means and the worst over many enrolments. `stills` are the frames as the last front end reads them."""
    doorway.keep_images()
    for front_end, limit in zip(map(Remembering, front_ends), (0.005, 0.01), strict=True):
        choices = [doorway.other_choice(front_end, seed) for seed in range(CHOICES)]
        examples = [one.examples(front_end) for one in choices]
        pairs = list(zip(choices, examples, strict=True))
        scores = [one.score(watched(one, taught(front_end, photos))) for one, photos in pairs]
        yield _summary(f"Foveal, `{front_end.name}`", scores, limit)
    nearest = [(one, nearest_of(front_end, photos, stills)) for one, photos in pairs]
    threshold = max(one.safe_threshold(found, 0.01) for one, found in nearest)
    scores = [one.score_nearest(found, threshold) for one, found in nearest]
    yield _summary("`classic` nearest neighbour, at 0.01", scores, 0.01)


def _summary(name: str, scores: Sequence[Record], limit: float) -> Sequence[object]:
    live, settled = (np.array([score[key] for score in scores]) for key in ("right", "settled_right"))
    wrong = max(score[key] for score in scores for key in ("wrong", "settled_wrong"))
    return [name, live.mean(), live.min(), settled.mean(), at_most(wrong, limit)]


def _row(name: str, score: Record) -> Sequence[object]:
    keys = "right", "wrong", "settled_right", "settled_wrong", "stray_named_per_image"
    return [name, *(score[key] for key in keys)]
