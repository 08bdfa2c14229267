"""A theory: Prolog text whose concepts name shapes and pictures."""

import re
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any, Self

from msgspec import Struct

from ..errors import FovealError
from ..files import read_text
from ..shapes.values import Shapes
from .checks import check
from .compiler import Program
from .geometry import figures_of
from .library import LIBRARY, TESTS
from .machine import Run, holding
from .parser import parse
from .primitives import PRIMITIVES, PROPERTIES
from .terms import Clause, Key, Var, calls, variables

FORMAT = 1
MAX_NAME = 100  # characters in the name of a learned concept
HEADER = f"% Foveal theory, format {FORMAT}.\n"
BUILTIN_FILE = Path(__file__).with_name("builtin.pl")


class Verdict(Struct):
    """`concepts` lists all that hold for the picture or any shape in it; `by_shape` goes by shape id.

    A shape's concepts each come after those that they build on, and otherwise in the theory's order.
    """

    concepts: list[str]
    by_shape: dict[str, list[str]]


class Theory:
    """Compiled once, and safe to share between threads.

    A concept is a predicate of one shape, or one with no arguments, which is about the whole picture.
    """

    def __init__(self, text: str, origin: str) -> None:
        self.text = unicodedata.normalize("NFC", text.removeprefix("\ufeff").replace("\r\n", "\n"))
        self.origin = origin
        if (header := re.match(r"% Foveal theory, format (\d{1,9})", self.text)) and int(header[1]) > FORMAT:
            raise FovealError(f"{origin} is a theory of format {header[1]}, which needs a newer Foveal.")
        self.clauses = parse(self.text, origin)
        self.program = Program(self.clauses, PRIMITIVES, origin)
        check(self.program, _if_built_in)
        self.concept_keys = [
            key for key, rules in self.program.definitions.items() if _is_concept(key, rules)
        ]
        self.concepts = list(dict.fromkeys(name for name, _ in self.concept_keys))
        ordered = sorted(self.concept_keys, key=_dependency_order(self.program).__getitem__)
        self._of_picture, self._of_shape = (
            [(key[0], self.program.predicate(key, (True,) * arity)) for key in ordered if key[1] == arity]
            for arity in (0, 1)
        )

    @classmethod
    def parse(cls, text: str, origin: str = "the theory") -> Self:
        """Compiles a text. `origin` names it in errors."""
        return cls(text, origin)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Compiles a file."""
        text = read_text(Path(path))
        if not text.strip():
            raise FovealError(f"{path} is empty, so it names no shapes.")
        return cls(text, str(path))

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

    def find(self, typed: str) -> str | None:
        """The concept that a person means, whatever case they type and whether with spaces or underscores."""
        if typed in self.concepts:
            return typed
        folded = _folded(typed)
        return next((name for name in self.concepts if _folded(name) == folded), None)

    def why(self, shapes: Shapes, concept: str | None = None) -> list[str]:
        """The proof of each concept that holds. For a named one, also the test that each shape fails."""
        from .proofs import explain

        keys = self.concept_keys if concept is None else self._keys_of(concept)
        return explain(self.program, figures_of(shapes), keys, failures=concept is not None)

    def in_words(self, concept: str) -> str:
        """A concept's rules in plain English."""
        from .words import in_words

        return " ".join(
            in_words(self.program, self.program.definitions[key]) for key in self._keys_of(concept)
        )

    def replacing(self, concept: str, rules: str) -> str:
        """The text, comments and all, with new rules in place of a concept's old ones or at its end."""
        pieces, position = [], 0
        for clause in self.clauses:
            if clause.head.key in ((concept, 0), (concept, 1)):
                start, end = clause.span
                pieces += [self.text[position:start], rules]
                rules, position = "", end + self.text.startswith("\n", end)
        text = "".join([*pieces, self.text[position:]])
        text += "\n" * (not text.endswith("\n")) + rules
        return text if text.startswith("% Foveal theory") else HEADER + text

    def _keys_of(self, concept: str) -> list[Key]:
        if (name := self.find(concept)) is None:
            known = ", ".join(self.concepts[:30]) + (", ..." if len(self.concepts) > 30 else "")
            raise FovealError(f"There is no concept {concept!r} in {self.origin}. It has: {known or 'none'}.")
        return [key for key in self.concept_keys if key[0] == name]


@cache
def builtin_theory() -> Theory:
    """The concepts that Foveal knows before it is taught any."""
    return Theory(BUILTIN_FILE.read_text(encoding="utf-8"), "the built-in theory")


def _if_built_in(key: Key) -> str | None:
    if key not in builtin_theory().concept_keys:
        return None
    return f"; a theory file replaces the built-in theory, so start from a copy of {BUILTIN_FILE}"


def concept_name(typed: str, background: Theory | None = None) -> str:
    """A name in its usual form: that of a known concept, if it differs from one only in case or spacing."""
    name = " ".join(unicodedata.normalize("NFC", typed).split())
    if not 0 < len(name) <= MAX_NAME or not name.isprintable() or not any(map(str.isalnum, name)):
        raise FovealError(
            f"A concept's name must be 1 to {MAX_NAME} printable characters, with a letter or digit."
        )
    if any((name, arity) in PRIMITIVES or (name, arity) in LIBRARY for arity in (0, 1)):
        raise FovealError(f"{name} is the name of a primitive. Choose another for the concept.")
    return (background and background.find(name)) or name


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().replace("_", " ").split())


def _dependency_order(program: Program) -> dict[Key, int]:
    """Each predicate's place in a depth-first post-order of the calls."""
    places: dict[Key, int] = {}
    entered, stack = set(), list(reversed(program.definitions))
    while stack:
        if (key := stack[-1]) in entered:
            places.setdefault(stack.pop(), len(places))
        else:
            entered.add(key)
            goals = [goal for clause in program.definitions.get(key, ()) for goal in calls(clause.body)]
            stack += [goal.key for goal in reversed(goals) if goal.key not in entered]
    return places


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
