"""Learns the built-in theory from generated examples: `python -m foveal.engine.logic.rebuild`.

Each concept builds on those before it. Its tolerance is not written here: it falls midway between the
examples, which are a little off as photographed shapes are, and the near misses.
"""

from collections.abc import Iterator
from random import Random

from ..errors import FovealError
from ..shapes.values import COLOURS, Ellipse, Polygon, Shapes
from .concepts import Example, learn_concept
from .outlines import Outline, irregular, parallelogram, placed, regular, with_angle
from .theory import BUILTIN_FILE, HEADER, Theory

PREAMBLE = "% The learner wrote these rules. To write them again: python -m foveal.engine.logic.rebuild\n\n"
SIDES = {"triangle": 3, "quadrilateral": 4, "pentagon": 5, "hexagon": 6, "octagon": 8}
COPIES = 12  # of each kind of shape


def _polygons(random: Random) -> Iterator[tuple[Outline, set[str]]]:
    """One of each kind, with the concepts, other than its number of sides, that it shows."""

    def off(least: float, most: float) -> float:
        return random.choice((-1, 1)) * random.uniform(least, most)

    for sides in range(3, 10):
        if sides > 4:
            yield irregular(random, sides), set()
        nearly, stretched = regular(sides, 1 + off(0, 0.06)), regular(sides, random.uniform(1.22, 1.4))
        yield nearly, {"regular", "rectangle", "square"} if sides == 4 else {"regular"}
        yield stretched, {"rectangle"} if sides == 4 else set()
    yield with_angle(random, 90 + off(0, 3)), {"right_triangle"}
    yield with_angle(random, 90 + off(2.5, 3)), {"right_triangle"}
    yield with_angle(random, random.uniform(96, 100)), set()
    yield with_angle(random, random.uniform(83, 84)), set()
    yield with_angle(random, random.uniform(100, 140)), set()
    yield parallelogram(random.uniform(1.3, 4), 90 + off(0, 3)), {"rectangle"}
    yield parallelogram(random.uniform(1.3, 4), 90 + off(6, 20)), set()
    yield parallelogram(1, 90 + off(6, 20)), set()
    yield regular(4) * [[1, 1], [random.uniform(0.3, 0.5), 1], [1, 1], [1, 1]], set()  # has two right angles


def _examples() -> Iterator[tuple[Shapes, set[str]]]:
    random = Random(0)
    for _ in range(COPIES):
        for outline, concepts in _polygons(random):
            vertices = placed(outline, (200, 200), random.uniform(20, 190), random.uniform(0, 360))
            named = {name for name, sides in SIDES.items() if sides == len(vertices)}
            yield Shapes([Polygon(vertices, colour=random.choice(COLOURS))]), concepts | named
        for stretch, concepts in ((random.uniform(1, 1.08), {"circle"}), (random.uniform(1.16, 1.5), set())):
            radius, angle = random.uniform(10, 120), random.uniform(0, 180)
            ellipse = Ellipse((200, 200), (radius * stretch, radius), angle, colour=random.choice(COLOURS))
            yield Shapes(ellipses=[ellipse]), concepts


def learn_builtin() -> Theory:
    """The built-in theory, learned afresh."""
    theory, labelled = Theory.parse(HEADER + PREAMBLE), list(_examples())
    for name in (*SIDES, "regular", "right_triangle", "rectangle", "square", "circle"):
        yes, no = (
            [
                Example(str(n), shapes)
                for n, (shapes, concepts) in enumerate(labelled)
                if (name in concepts) == label
            ]
            for label in (True, False)
        )
        learned = learn_concept(name, yes, no, theory, seconds=120)
        if learned.wrong:
            raise FovealError(f"{learned.rules.strip()} gets {len(learned.wrong)} of its examples wrong.")
        theory = learned.theory
    return theory


if __name__ == "__main__":
    BUILTIN_FILE.write_text(learn_builtin().text, encoding="utf-8")
    print(BUILTIN_FILE.read_text(encoding="utf-8"), end="")
