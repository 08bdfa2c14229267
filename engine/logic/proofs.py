"""Why a concept holds, as its proof, and why it does not, as the test that failed."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from msgspec import Struct

from ..errors import FovealError
from .compiler import SPECIAL, Program, show_key
from .geometry import Figure
from .interpreter import Env, Interpreter, Solutions, match, value_of
from .library import Row
from .machine import Run
from .terms import Clause, Compound, Key, Term, Var, conjuncts, show, substitute, variables

MAX_LINES = 60  # of one proof
MAX_SHOWN = 8  # failed attempts, or measured values, for one goal
MAX_LEVELS = 6  # of failures within failures


class _ProofTree(Struct):
    goal: Compound
    env: Env
    parts: tuple["_ProofTree", ...]


class _Prover(Interpreter):
    """Its state is the proofs of the goals so far in the clause."""

    def step(self, goal: Compound, env: Env, state: Any) -> Solutions:
        for solved, parts in super().step(goal, env, ()):
            yield solved, (*state, _ProofTree(goal, solved, parts))


def explain(program: Program, figures: list[Figure], keys: Sequence[Key], failures: bool) -> list[str]:
    """Lines on each concept for the picture or each shape. Those that fail are left out unless `failures`."""
    lines, run, mentioned = [], Run(figures), set()
    for key in keys:
        compiled = program.predicate(key, (True,) * key[1])
        for args in [(figure,) for figure in figures] if key[1] else [()]:
            holds = bool(compiled.answers(run, args))
            if holds or failures:
                explainer = _Explainer(_Prover(program, figures))
                lines += explainer.lines(Compound(key[0], args), holds)
                mentioned |= explainer.mentioned
    if failures and not figures:
        lines.append("No whole shape was found.")
    return [_introduce(figure) for figure in figures if figure in mentioned] + lines


def _introduce(figure: Figure) -> str:
    form = f"polygon of {figure.sides} sides" if figure.is_polygon else "ellipse"
    return f"{figure} is the {figure.shape.colour} {form} at ({figure.x:.0f}, {figure.y:.0f})"


def _rounded(number: float) -> str:
    return f"{number:.0f}" if abs(number) >= 1000 else f"{round(number, 5):.4g}"


def _indented(lines: Iterator[str]) -> Iterator[str]:
    return ("  " + line for line in lines)


class _Explainer:
    def __init__(self, prover: _Prover) -> None:
        self.prover = prover
        self.mentioned: set[Figure] = set()

    def lines(self, goal: Compound, holds: bool) -> list[str]:
        try:
            if holds:
                _, (proof,) = next(self.prover.step(goal, {}, ()))
                reasons = self.proofs(proof.parts)
            else:
                reasons = self.failed_call(goal, {}, 0)
            lines = list(islice(_indented(reasons), MAX_LINES + 1))
        except RecursionError:
            lines = ["  (the proof is too deep to show)"]
        except (ArithmeticError, ValueError) as error:
            raise FovealError(f"{self.prover.program.origin}: {show_key(goal.key)}: {error}.") from None
        lines[MAX_LINES:] = ["  ..."] * (len(lines) > MAX_LINES)
        return [f"{self.text(goal, {})} {'holds' if holds else 'does not hold'}:", *lines]

    def text(self, term: Term, env: Env) -> str:
        self.mentioned.update(_figures_in(substitute(term, env)))
        return show(substitute(term, env), _rounded)

    def proofs(self, proofs: Sequence[_ProofTree]) -> Iterator[str]:
        for proof in proofs:
            if proof.goal.name not in (";", "->"):
                yield self.text(proof.goal, proof.env)
                yield from _indented(self.proofs(proof.parts))
            else:
                yield from self.proofs(proof.parts)

    def failed_call(self, goal: Compound, env: Env, level: int) -> Iterator[str]:
        args = tuple(value_of(arg, env) for arg in goal.args)
        clauses = self.prover.program.definitions[goal.key]
        for clause in islice((clause for clause in clauses if clause.body), MAX_SHOWN):
            if (start := match(clause.head.args, args, {})) is not None:
                yield from self.failed_clause(clause, start, level, len(clauses) > 1)

    def failed_clause(self, clause: Clause, env: Env, level: int, one_of_many: bool) -> Iterator[str]:
        """The attempts that got furthest, and the goal that stopped them."""
        attempts: list[tuple[Env, Any]] = [(env, ())]
        reached = 0
        while reached < len(clause.body):
            further = list(islice(self.prover.solve(clause.body[: reached + 1], env, ()), MAX_SHOWN))
            if not further:
                break
            attempts, reached = further, reached + 1
        if one_of_many:
            yield f"by the rule on line {clause.line}:"
        said = set()
        for solved, proofs in attempts if reached < len(clause.body) else ():
            for line in (*self.proofs(proofs), *self.failed_goal(clause.body[reached], solved, level)):
                if line not in said:
                    said.add(line)
                    yield "  " * one_of_many + line

    def failed_goal(self, goal: Compound, env: Env, level: int) -> Iterator[str]:
        measured = ", ".join(islice(self.instead(goal, env), MAX_SHOWN))
        yield f"fails: {self.text(goal, env)}" + (f"; found {measured}" if measured else "")
        if goal.key in self.prover.program.definitions and level < MAX_LEVELS:
            yield from _indented(self.failed_call(goal, env, level + 1))

    def instead(self, goal: Compound, env: Env) -> Iterator[str]:
        """What is true in place of a goal that failed."""
        program = self.prover.program
        if goal.key == ("aggregate_all", 3):
            result = Var("_#result")
            for solved, _ in self.prover.step(Compound(goal.name, (*goal.args[:2], result)), env, ()):
                yield self.text(result, solved)
        elif goal.key in (("\\+", 1), ("forall", 2)):
            for solved, _ in self.prover.solve(conjuncts(goal.args[0]), env, ()):
                if goal.name == "\\+" or not next(
                    self.prover.solve(conjuncts(goal.args[1]), solved, ()), None
                ):
                    yield self.text(goal.args[0], solved)
        elif goal.key not in SPECIAL and goal.key in program.primitives and variables(goal):
            primitive = program.primitives[goal.key]
            values = [value_of(arg, env) for arg in goal.args]
            if not primitive.needs and any(
                value is not None and type(value) is not Figure for value in values
            ):
                wider: Row = tuple(value if type(value) is Figure else None for value in values)
                for row in primitive.answers(self.prover.world, wider):
                    yield self.text(Compound(goal.name, row), {})


def _figures_in(term: Term) -> Iterator[Figure]:
    if type(term) is Figure:
        yield term
    for part in term.args if type(term) is Compound else term if type(term) is tuple else ():
        yield from _figures_in(part)
