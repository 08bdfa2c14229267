"""Learning concepts and running theories: accuracy, time, and growth with the size of the job."""

import json
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any

from click.testing import CliRunner

from foveal.device.cli import main
from foveal.device.images import list_images, read_image
from foveal.engine.logic import Example, Theory, builtin_theory, learn_concept
from foveal.engine.logic.geometry import figures_of
from foveal.engine.logic.interpreter import Interpreter
from foveal.engine.shapes import find_shapes
from foveal.engine.shapes.values import COLOURS, Shapes
from tests.support import learning_scenes as scenes
from tests.support.goals import at_least, at_most
from tests.support.learning_concepts import CONCEPTS, busy_scene, sorted_scenes
from tests.support.shared import data_set

from .harness import cpu_seconds, table

# Each task's set, its label there, and the accuracy that the paper reports.
PAPER = {
    "triangle": ("paper_polygons", "triangle", 1.0),
    "quadrilateral": ("paper_polygons", "quadrangle", 0.99),
    "pentagon": ("paper_polygons", "pentagon", 1.0),
    "hexagon": ("paper_polygons", "hexagon", 0.99),
    "regular": ("paper_regular", "regular", 1.0),
    "right_triangle": ("paper_right_triangle", "right_angle", 1.0),
}
TRIALS = 20

Labelled = Sequence[tuple[Shapes, bool]]


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        header = ["Task", "The paper", "Foveal, five-fold", "Learning, s"]
        table(header, _paper(Path(folder)))
    table(["Task", "10% of labels flipped", "Learning, s", "One positive, three negatives"], _generated())
    table(["Task", "Examples", "Accuracy", "Learning, s"], [*_kandinsky(), *_taught()])
    table(["Concept", "From 5 + 10", "From 15 + 15"], _unchosen())
    table(["Built-in theory on `printed`", "Figure"], _running())
    table(["Job", "Small, s", "Ten times larger, s", "Ratio"], _growth())


def _truth(name: str) -> list[dict[str, Any]]:
    folder = data_set(f"shapes/{name}")
    rows = map(json.loads, (folder / "truth.jsonl").read_text(encoding="utf-8").splitlines())
    return [{**row, "file": str(folder / row["file"])} for row in rows]


def _foveal(*words: str) -> str:
    return CliRunner().invoke(main, words, catch_exceptions=False).stdout


def _learn(name: str, examples: Labelled, background: Theory | None) -> tuple[Theory, float]:
    yes, no = ([Example("", shapes) for shapes, label in examples if label == side] for side in (True, False))
    start = time.process_time()
    learned = learn_concept(name, yes, no, background, seconds=600)
    return learned.theory, time.process_time() - start


def _accuracy(theory: Theory, name: str, examples: Labelled) -> float:
    return statistics.fmean((name in theory.classify(shapes).concepts) == label for shapes, label in examples)


def _paper(folder: Path) -> Iterator[list[object]]:
    """Accuracy is through the two commands. As in the paper, a right triangle builds on `triangle`."""
    for name, (source, label, published) in PAPER.items():
        rows, right, seconds = _truth(source), [], []
        seen = {row["file"]: find_shapes(read_image(Path(row["file"]))) for row in rows}
        for fold in range(1, 6):
            out, given = folder / f"{name}{fold}.pl", folder / f"triangle{fold}.pl"
            background = Theory.load(given) if name == "right_triangle" else None
            train = [row for row in rows if row["fold"] != fold]
            test = [row for row in rows if row["fold"] == fold]
            files = [f"--{'yes' if row['concept'] == label else 'no'}={row['file']}" for row in train]
            _foveal(
                "learn",
                name,
                *files,
                f"--out={out}",
                f"--theory={given}" if background else "--no-background",
            )
            looked = _foveal(
                "look", *(row["file"] for row in test), "--json", "--no-faces", f"--theory={out}"
            )
            for row, line in zip(test, looked.splitlines(), strict=True):
                right.append((name in json.loads(line)["concepts"]) == (row["concept"] == label))
            examples = [(seen[row["file"]], row["concept"] == label) for row in train]
            seconds.append(_learn(name, examples, background)[1])
        yield [
            name,
            published,
            at_least(statistics.fmean(right), 1),
            at_most(round(statistics.fmean(seconds), 4), 0.03),
        ]


def _seen(shapes: Shapes) -> Shapes:
    return find_shapes(scenes.picture(shapes))


def _generated() -> Iterator[list[object]]:
    """Each trial draws its training pictures from a pool of 160, and is tested on the rest."""
    triangle = None
    for name in PAPER:
        random, make = Random(1), scenes.polygon_task(name)
        yes, no = ([(_seen(make(random, label)), label) for _ in range(80)] for label in (True, False))
        noisy, seconds, few = [], [], []
        for _ in range(TRIALS):
            random.shuffle(yes)
            random.shuffle(no)
            flipped = set(random.sample(range(64), 6))
            train = [
                (shapes, label != (i in flipped)) for i, (shapes, label) in enumerate(yes[:32] + no[:32])
            ]
            theory, spent = _learn(name, train, triangle if name == "right_triangle" else None)
            triangle = theory if name == "triangle" else triangle
            noisy.append(_accuracy(theory, name, yes[32:] + no[32:]))
            seconds.append(spent)
            if name in scenes.SIDES:
                few.append(_accuracy(_learn(name, yes[:1] + no[:3], None)[0], name, yes[3:] + no[3:]))
        yield [
            name,
            at_least(statistics.fmean(noisy), 0.98),
            at_most(round(statistics.fmean(seconds), 3), 0.3),
            at_least(statistics.fmean(few), 0.98) if few else None,
        ]


def _kandinsky() -> Iterator[list[object]]:
    rows = _truth("kandinsky")
    for name, goal in (("onered", 0.98), ("onetriangle", 0.98), ("twopairs", 0.9)):
        halves: tuple[list[tuple[Shapes, bool]], ...] = ([], [])
        for row in rows:
            if row.get("concept", "").startswith(name):
                path = Path(row["file"])
                halves[int(path.stem[-1]) % 2].append(
                    (find_shapes(read_image(path)), row["concept"].endswith("true"))
                )
        theory, seconds = _learn(name, halves[0], builtin_theory())
        yield [
            f"`{name}`",
            len(halves[0]),
            at_least(_accuracy(theory, name, halves[1]), goal),
            round(seconds, 2),
        ]


def _taught() -> Iterator[list[object]]:
    """The negatives are near misses, of each kind in turn."""
    for make, misses in ((scenes.warning_sign, scenes.WARNING_MISSES), (scenes.house, scenes.HOUSE_MISSES)):
        random, name = Random(1), make.__name__
        yes = [(_seen(make(random, None)), True) for _ in range(50 + 84)]
        no = [(_seen(make(random, misses[index % len(misses)])), False) for index in range(100 + 84)]
        trials = [_learn(name, yes[5 * i :][:5] + no[10 * i :][:10], builtin_theory()) for i in range(10)]
        accuracy = statistics.fmean(_accuracy(theory, name, yes[50:] + no[100:]) for theory, _ in trials)
        yield [name, "5 + 10", at_least(accuracy, 0.95), round(statistics.fmean(s for _, s in trials), 2)]


def _unchosen() -> Iterator[list[object]]:
    """Three trials of each size on pictures of their own, all tested on 40 others of each label."""
    rows = []
    for name, goals in CONCEPTS.items():
        drawn = zip(sorted_scenes(goals, 85, Random(name)), (True, False), strict=True)
        yes, no = ([(_seen(shapes), label) for shapes in side] for side, label in drawn)
        row = []
        for few, more in ((5, 10), (15, 15)):
            lessons = [yes[start:][:few] + no[start:][:more] for start in (0, 15, 30)]
            theories = [_learn("it", lesson, builtin_theory())[0] for lesson in lessons]
            row.append(statistics.fmean(_accuracy(theory, "it", yes[45:] + no[45:]) for theory in theories))
        rows.append(row)
        yield [name, *(round(accuracy, 2) for accuracy in row)]
    yield ["Mean", *(round(statistics.fmean(column), 2) for column in zip(*rows, strict=True))]


def _running() -> Iterator[list[object]]:
    theory = builtin_theory()
    images = [read_image(path) for path in list_images([data_set("shapes/printed") / "images"])]
    found = [find_shapes(image) for image in images]

    def interpret(shapes: Shapes) -> list[bool]:
        figures = figures_of(shapes)
        interpreter = Interpreter(theory.program, figures)
        return [interpreter.holds(key, (figure,)) for figure in figures for key in theory.concept_keys]

    extract, compiled, interpreted = cpu_seconds(
        lambda: [find_shapes(image) for image in images],
        lambda: [theory.classify(shapes) for shapes in found],
        lambda: [interpret(shapes) for shapes in found],
    )
    yield ["Microseconds a picture", round(1e6 * compiled / len(images))]
    yield ["Share of the extraction time", at_most(round(compiled / extract, 3), 0.2)]
    yield ["Times as fast as the learner's interpreter", at_least(round(interpreted / compiled, 1), 20)]


def many_concepts(count: int) -> Theory:
    """The built-in theory and so many more concepts, half of them about two shapes."""
    rules = [
        f"c{n}(A) :- colour(A, {COLOURS[n % 11]}), sides(A, {3 + n % 5}), "
        + (f"size(A, X), X >= {n // 2}." if n % 2 else f"above(A, B), colour(B, {COLOURS[n // 11 % 11]}).")
        for n in range(count)
    ]
    return Theory.parse(builtin_theory().text + "\n".join(rules))


def _growth() -> Iterator[list[object]]:
    """On shapes as they were generated, with nothing drawn or extracted."""
    random = Random(1)
    misses = [random.choice(scenes.HOUSE_MISSES) if index % 2 else None for index in range(5000)]
    houses = [(scenes.house(random, miss), miss is None) for miss in misses]
    noisy = [(shapes, label != (random.random() < 0.1)) for shapes, label in houses]
    few, many, given = many_concepts(20), many_concepts(200), builtin_theory()
    crowds = [busy_scene(random, 9) for _ in range(300)]
    truth = Theory.parse(f"{given.text}it :- colour(A, red), contains(A, B), triangle(B).")
    busy = [(shapes, "it" in truth.classify(shapes).concepts) for shapes in crowds]
    most, frames = many_concepts(2000), [busy_scene(random, count) for count in (10, 100)]
    jobs = {
        "Learning `house` from 500 and 5,000 examples": (
            lambda: _learn("house", houses[:500], given),
            lambda: _learn("house", houses, given),
        ),
        "The same with 10% of labels flipped": (
            lambda: _learn("house", noisy[:500], given),
            lambda: _learn("house", noisy, given),
        ),
        "Learning it from 100 examples, given 20 and 200 concepts": (
            lambda: _learn("house", houses[:100], few),
            lambda: _learn("house", houses[:100], many),
        ),
        "Learning from 30 and 300 pictures of about 45 shapes": (
            lambda: _learn("it", busy[:30], given),
            lambda: _learn("it", busy, given),
        ),
        "Loading 200 and 2,000 concepts": (lambda: Theory.parse(many.text), lambda: Theory.parse(most.text)),
        "Naming 100 pictures with 200 and 2,000 concepts": (
            lambda: [many.classify(shapes) for shapes, _ in houses[:100]],
            lambda: [most.classify(shapes) for shapes, _ in houses[:100]],
        ),
        "Naming a picture of about 50 and 500 shapes with 200 concepts": (
            lambda: many.classify(frames[0]),
            lambda: many.classify(frames[1]),
        ),
    }
    for job, pair in jobs.items():
        small, large = cpu_seconds(*pair, rounds=1)
        yield [job, round(small, 4), round(large, 4), round(large / small, 1)]
