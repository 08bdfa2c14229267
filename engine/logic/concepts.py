"""Teaches a visual concept: turns pictures into a task for the learner, and its result into a theory."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..errors import FovealError
from ..shapes.values import Shapes
from .compiler import Program
from .decoys import scrambled
from .geometry import Figure, figures_of
from .learner.induce import Result, induce
from .learner.metarules import Metarule, parse_metarules
from .learner.task import WINDOW, Case, Clock, Progress, Task, choice_bits
from .primitives import PRIMITIVES
from .terms import Clause, Compound, Key, calls, show_clause, tidy, variables
from .theory import HEADER, Theory, concept_name

MAX_LISTED = 10  # examples named in one note
# A rule about where a shape happens to be would not carry over to another picture.
UNLEARNED = {("centre", 3), ("in_zone", 2), ("side_length", 2)}
# What a primitive adds to the length of a rule: the less often people mean it, the more. Others add 2 bits.
EXTRA_BITS = {
    **dict.fromkeys(("shape", "sides", "colour", "is_ellipse", "irregularity", "angle"), 0),
    **dict.fromkeys(("contains", "inside", "supports", "on", "touching", "same_shape", "same_colour"), 0),
    **dict.fromkeys(("equal_pairs", "parallel_pairs", "tilt", "balance", "merges_to", "proportion"), 4),
}
WINDOW_SHAPES = 2500  # in the examples of one label that the search looks at together
TIE_BITS = 1e-5
AMPLE_BITS = 40  # labels that carry this much leave little room for a rule to fit by chance


class Example(Struct, frozen=True):
    """A picture. With `focus`, the id of one of its shapes, the label is about that shape alone."""

    name: str
    shapes: Shapes
    focus: str | None = None


class Learned(Struct, frozen=True):
    """`theory` is the background with the new `concept`, whose clauses are `rules`.

    `accuracy` is on all the examples given, and `wrong` names those that count against it.
    """

    theory: Theory
    concept: str
    rules: str
    accuracy: float
    wrong: list[str]
    notes: list[str]


def learn_concept(
    name: str,
    yes: Sequence[Example],
    no: Sequence[Example],
    background: Theory | None = None,
    seconds: float = 30,
    progress: Callable[[Progress], object] | None = None,
) -> Learned:
    """Learns a concept from the primitives and the background. An old one of that name is replaced."""
    clock = Clock(seconds, progress)
    background = background or Theory.parse(HEADER)
    name = concept_name(name, background)
    if not yes or not no:
        raise FovealError("Learning needs at least one example of the concept and one that is not.")
    examples = [*yes, *no]
    old = {(name, 0), (name, 1)}
    # Other concepts may rely on the old one, and then the new one must take the same arguments.
    needed = {g.key for c in background.clauses if c.head.key not in old for g in calls(c.body)} & old
    arity = int((name, 1) in needed or any(example.focus is not None for example in examples))
    if (name, 0) in needed and arity:
        raise FovealError(
            f"Other concepts use {name} for a whole picture, so its examples cannot be single shapes."
        )
    cases = [_case(example, index < len(yes), arity) for index, example in enumerate(examples)]
    if not any(case.positive and _has_shape(case) for case in cases):
        raise FovealError(
            f"No whole shape was found in any example of {name}: {_listed([e.name for e in yes])}."
        )
    task = _task((name, arity), examples, cases, background)
    result = induce(task, clock)
    clauses = result.clauses if needed or arity else _about_a_shape(result.clauses)
    rules = "".join(show_clause(clause) + "\n" for clause in clauses)
    theory = Theory.parse(background.replacing(name, rules), f"the theory with {name}")
    covered = replace(task, cases=cases).covered(result.clauses)
    wrong = [e.name for e, case, got in zip(examples, cases, covered, strict=True) if got != case.positive]
    notes = [*_notes_on_examples(examples, cases), *_notes_on_result(result, task, clock, wrong)]
    return Learned(theory, name, rules, 1 - len(wrong) / len(examples), wrong, notes)


def _has_shape(case: Case) -> bool:
    return bool(case.world and case.choices)


def _task(target: Key, examples: Sequence[Example], cases: Sequence[Case], background: Theory) -> Task:
    usable = [case for case in cases if not case.positive or _has_shape(case)]
    program = _without(background, {(target[0], 0), (target[0], 1)})
    pictures = WINDOW_SHAPES * len(usable) // sum(len(case.world) for case in usable)
    return Task(
        target,
        usable,
        program,
        _predicates(program, background),
        _metarules_for(usable),
        is_object=lambda value: type(value) is Figure,
        decoys=_decoys(examples, cases, target[1]),
        window=min(max(pictures, WINDOW // 8), WINDOW),
    )


@cache
def _metarules() -> list[Metarule]:
    text = Path(__file__).with_name("metarules.pl").read_text(encoding="utf-8")
    return parse_metarules(text, Program((), PRIMITIVES, "the primitives"))


def _metarules_for(cases: Sequence[Case]) -> list[Metarule]:
    """Where pictures hold one shape each, a rule about the whole picture says no more than one about that."""
    if sum(len(case.world) != 1 for case in cases) > len(cases) / 10:
        return _metarules()
    return [rule for rule in _metarules() if rule.head.args or rule.plain]


def _case(example: Example, positive: bool, arity: int) -> Case:
    world = figures_of(example.shapes)
    if not arity:
        return Case(world, ((),), positive)
    return Case(world, tuple((f,) for f in world if example.focus in (None, f.shape.id)), positive)


def _without(background: Theory, hidden: set[Key]) -> Program:
    """The background, less some predicates and all that depend on them."""
    callers = defaultdict(set)
    for clause in background.clauses:
        for goal in calls(clause.body):
            callers[goal.key].add(clause.head.key)
    hidden, waiting = set(hidden), list(hidden)
    while waiting:
        found = callers[waiting.pop()] - hidden
        hidden |= found
        waiting += found
    return Program((c for c in background.clauses if c.head.key not in hidden), PRIMITIVES, background.origin)


def _predicates(program: Program, background: Theory) -> dict[Key, float]:
    """Ties go to concepts that name one test, then sides and colour, then other concepts, then the rest."""
    concepts = set(background.concept_keys)
    known = [key for key in program.definitions if key[1] > 1 or key in concepts]
    plain = [key for key in known if sum(len(clause.body) for clause in program.definitions[key]) == 1]
    ordered = dict.fromkeys([*plain, ("sides", 2), ("colour", 2), *known, *PRIMITIVES])
    return {
        key: TIE_BITS * rank + (EXTRA_BITS.get(key[0], 2) if key in PRIMITIVES else 0)
        for rank, key in enumerate(ordered)
        if key not in UNLEARNED
    }


def _decoys(examples: Sequence[Example], cases: Sequence[Case], arity: int) -> list[list[Case]]:
    """Needed only where examples are few and the positives hold several shapes."""
    pairs = [(e, case.world) for e, case in zip(examples, cases, strict=True) if case.positive and case.world]
    worlds = [world for _, world in pairs]
    if (
        len(pairs) < 3
        or sum(map(len, worlds)) < 1.5 * len(pairs)
        or choice_bits(len(pairs), len(cases)) > AMPLE_BITS
    ):
        return []
    kinds = scrambled(worlds, [case.world for case in cases])
    return [
        [_case(Example("", shapes, pairs[i][0].focus), False, arity) for i, shapes in kind] for kind in kinds
    ]


def _about_a_shape(clauses: list[Clause]) -> list[Clause]:
    """Rules that each say "some shape is such and such", as rules that name that shape. Others are kept."""
    named = []
    for clause in clauses:
        first, *rest = clause.body
        if first.key != ("shape", 1):
            return clauses
        linked = set(first.args)
        for goal in rest:
            if linked.isdisjoint(variables(goal)):
                return clauses
            linked.update(variables(goal))
        # A negation or a count cannot find the shape by itself, should a caller leave that open.
        body = rest if rest and rest[0] in calls(tuple(rest[:1])) else clause.body
        named.append(tidy(Clause(Compound(clause.head.name, first.args), tuple(body))))
    return named


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - MAX_LISTED} more" if len(names) > MAX_LISTED else ""
    return ", ".join(names[:MAX_LISTED]) + more


def _notes_on_examples(examples: Sequence[Example], cases: Sequence[Case]) -> Iterator[str]:
    alike: dict[object, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    empty = []
    for example, case in zip(examples, cases, strict=True):
        if not _has_shape(case):
            empty.append(example.name)
            continue
        seen = frozenset(
            (f.sides, f.shape.colour, round(f.x), round(f.y), round(f.size), f.shape.id == example.focus)
            for f in case.world
        )
        alike[seen][case.positive].append(example.name)
    if empty:
        yield f"No whole shape was found in {_listed(empty)}."
    if clashes := [f"{yes[0]} and {no[0]}" for no, yes in alike.values() if yes and no]:
        yield f"These contradict each other, showing the same shapes as both yes and no: {_listed(clashes)}."


def _notes_on_result(result: Result, task: Task, clock: Clock, wrong: list[str]) -> Iterator[str]:
    if clock.expired:
        yield f"The search was stopped after {clock.seconds:g} s; this is the best rule that it had found."
    if wrong:
        yield (
            f"No rule that was found fits every example. Check the labels of {_listed(wrong)}; "
            "if they are right, the primitives may be unable to express this concept."
        )
    if result.bits > 2 * choice_bits(sum(case.positive for case in task.cases), len(task.cases)):
        yield "So few examples could fit a rule this long by chance. Read it, and add near misses if need be."
