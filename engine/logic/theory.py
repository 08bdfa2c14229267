"""A theory: Prolog text whose concepts name shapes and pictures."""

import re
from functools import cache
from pathlib import Path
from typing import Any, Self

from msgspec import Struct

from ..errors import FovealError
from ..shapes.values import Shapes
from .compiler import Program, show_key
from .geometry import figures_of
from .library import LIBRARY, TESTS
from .machine import Run, holding
from .parser import MAX_CHARACTERS, parse
from .primitives import PRIMITIVES, PROPERTIES
from .terms import Clause, Key, Var, calls, variables

FORMAT = 1
HEADER = f"% Foveal theory, format {FORMAT}.\n"
BUILTIN_FILE = Path(__file__).with_name("builtin.pl")


class Verdict(Struct):
    """`concepts` lists all that hold for the picture or any shape in it; `by_shape` goes by shape id."""

    concepts: list[str]
    by_shape: dict[str, list[str]]


class Theory:
    """Compiled once, and safe to share between threads.

    A concept is a predicate of one shape, or one with no arguments, which is about the whole picture.
    """

    def __init__(self, text: str, origin: str) -> None:
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        self.origin = origin
        if (header := re.match(r"% Foveal theory, format (\d{1,9})", self.text)) and int(header[1]) > FORMAT:
            raise FovealError(f"{origin} is a theory of format {header[1]}, which needs a newer Foveal.")
        self.clauses = parse(self.text, origin)
        self.program = Program(self.clauses, PRIMITIVES, origin)
        _refuse_left_recursion(self.program)
        self.concept_keys = [
            key for key, rules in self.program.definitions.items() if _is_concept(key, rules)
        ]
        self.concepts = list(dict.fromkeys(name for name, _ in self.concept_keys))
        self._of_picture, self._of_shape = (
            [
                (key[0], self.program.predicate(key, (True,) * arity))
                for key in self.concept_keys
                if key[1] == arity
            ]
            for arity in (0, 1)
        )

    @classmethod
    def parse(cls, text: str, origin: str = "the theory") -> Self:
        """Compiles a text. `origin` names it in errors."""
        return cls(text, origin)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Compiles a file."""
        try:
            with Path(path).open(encoding="utf-8-sig") as file:
                return cls(file.read(MAX_CHARACTERS + 1), str(path))
        except UnicodeDecodeError:
            raise FovealError(f"{path} is not UTF-8 text. Save the theory as UTF-8.") from None
        except OSError as error:
            raise FovealError(f"Cannot read the theory {path}: {error.strerror}.") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return Theory, (self.text, self.origin)  # so that it can cross to a worker process

    def classify(self, shapes: Shapes) -> Verdict:
        """Names a picture and its shapes. A shape that the frame cuts gets no name and counts for nothing."""
        figures = figures_of(shapes)
        run = Run(figures)
        by_shape: dict[str, list[str]] = {shape.id: [] for shape in (*shapes.polygons, *shapes.ellipses)}
        found = set(holding(run, self._of_picture, ()))
        for figure in figures:
            by_shape[figure.shape.id] = names = holding(run, self._of_shape, (figure,))
            found.update(names)
        return Verdict([name for name in self.concepts if name in found], by_shape)


@cache
def builtin_theory() -> Theory:
    """The concepts that Foveal knows before it is taught any."""
    return Theory(BUILTIN_FILE.read_text(encoding="utf-8"), "the built-in theory")


def _is_concept(key: Key, definition: list[Clause]) -> bool:
    """False for a helper, whose argument is plainly a number, a name or a list."""
    if key[1] != 1:
        return key[1] == 0
    for clause in definition:
        subject = clause.head.args[0]
        if type(subject) is not Var:
            return False
        for goal in calls(clause.body):
            if goal.name in TESTS or goal.name == "is" or (goal.key in LIBRARY and goal.name != "member"):
                others = goal.args
            else:
                others = goal.args[1:] if goal.key in PROPERTIES or goal.name == "member" else ()
            if subject in variables(*others):
                return False
    return True


def _refuse_left_recursion(program: Program) -> None:
    """Finds, before any picture does, a predicate whose very first act leads straight back to itself."""
    leads_to = {}
    for key, (clause, *_) in program.definitions.items():
        args = clause.head.args
        if clause.body and clause.body[0].args == args and len(set(variables(*args))) == len(args):
            leads_to[key] = clause.body[0].key
    while leads_to:
        key, path = next(reversed(leads_to)), set()
        while key in leads_to:
            path.add(key)
            key = leads_to.pop(key)
        if key in path:
            problem = f"{show_key(key)} calls itself with the same arguments: runaway recursion"
            raise program.error(program.definitions[key][0], problem)
