"""Compiles clauses into the machine's steps, once for each pattern of known arguments that is called."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..errors import FovealError
from . import machine
from .library import AGGREGATES, FUNCTIONS, LIBRARY, TESTS, AnswerFunction, Primitive, Row, make_list
from .machine import Branch, Call, CompiledRule, MatchPattern, Predicate, Step
from .operands import Applied, ListPattern, Value, Variable, number, same
from .terms import CONTROL, Clause, Compound, Key, Term, Var, conjuncts, show, show_atom, variables

MAX_STEPS = 200_000  # in a whole compiled program
IDENTITY = {"==": True, "\\==": False, "dif": False}  # whether each wants its two sides to be the same
SPECIAL = {*CONTROL, *((name, 2) for name in (*TESTS, *IDENTITY, "=", "\\=", "is"))}


def show_key(key: Key) -> str:
    """A predicate as Prolog's messages name it: `name/arity`."""
    return f"{show_atom(key[0])}/{key[1]}"


def aggregation(goal: Compound) -> tuple[Any, tuple[Term, ...]]:
    """Which of AGGREGATES a `findall` or `aggregate_all` asks for, and of what."""
    what = goal.args[0]
    if goal.name == "findall":
        return "bag", (what,)
    return (what.name, what.args) if type(what) is Compound else (what, ())


class Program:
    """Clauses and primitives, compiled on demand. Clauses that a person wrote go through `check` first."""

    def __init__(self, clauses: Iterable[Clause], primitives: Mapping[Key, Primitive], origin: str) -> None:
        self.origin = origin
        self.primitives = {**LIBRARY, **primitives}
        self.definitions: dict[Key, list[Clause]] = {}
        for clause in clauses:
            self.definitions.setdefault(clause.head.key, []).append(clause)
        self.steps = 0
        self._declared: dict[tuple[Key, tuple[bool, ...], bool], Predicate] = {}
        self._waiting: list[tuple[list[CompiledRule], Key, tuple[bool, ...], bool]] = []

    def where(self, clause: Clause) -> str:
        return f"{self.origin}, line {clause.line}"

    def error(self, clause: Clause, problem: str) -> FovealError:
        return FovealError(f"{self.where(clause)}: {problem}.")

    def defines(self, key: Key) -> bool:
        return key in self.definitions or key in self.primitives or key in SPECIAL

    def unaliased(self, goal: Compound) -> Compound:
        """The one primitive goal that a predicate such as `triangle(A) :- sides(A, 3)` stands for."""
        match self.definitions.get(goal.key):
            case [Clause(Compound(_, (Var() as subject,)), (Compound() as only,))]:
                primitive = self.primitives.get(only.key)
                if primitive and primitive.field and variables(only) == [subject] == [only.args[0]]:
                    return Compound(only.name, (*goal.args, *only.args[1:]))
        return goal

    def predicate(self, key: Key, known: tuple[bool, ...]) -> Predicate:
        """A predicate, ready to be called with those of its arguments known."""
        callee = self.declare(key, known, counted=False)
        self._finish()
        return callee

    def query(
        self, inputs: Sequence[Term], goals: Sequence[Compound], outputs: Sequence[Term]
    ) -> CompiledRule:
        """A rule that takes `inputs` and gives `outputs` for each way that the goals hold."""
        self.steps = 0
        clause = Clause(Compound("query", tuple(inputs)), tuple(goals))
        rule = _ClauseCompiler(self, clause, counted=False).rule((True,) * len(inputs), outputs, not outputs)
        self._finish()
        return rule

    def declare(self, key: Key, known: tuple[bool, ...], counted: bool) -> Predicate:
        """Like `predicate`, but its rules may not be compiled yet. Repeated answers matter if `counted`."""
        variant = key, known, counted
        if variant not in self._declared:
            if key in self.primitives:
                primitive = self.primitives[key]
                searches = not (all(known) or primitive.needs)
                callee = (machine.CachedPredicate if searches else Predicate)(primitive.answers)
            elif all(_is_plain_fact(clause) for clause in self.definitions[key]):
                callee = Predicate(_indexed([clause.head.args for clause in self.definitions[key]], known))
            else:
                rules: list[CompiledRule] = []
                name = f"{self.where(self.definitions[key][-1])}: {show_key(key)}"
                callee = machine.Procedure(name, rules, not counted)
                self._waiting.append((rules, *variant))
            self._declared[variant] = callee
        return self._declared[variant]

    def _finish(self) -> None:
        try:
            while self._waiting:
                rules, key, known, counted = self._waiting.pop()
                for clause in self.definitions[key]:
                    compiler = _ClauseCompiler(self, clause, counted)
                    rules.append(compiler.rule(known, clause.head.args, all(known) and not counted))
        except FovealError:
            self._declared.clear()  # some are half made
            self._waiting.clear()
            raise


def _is_plain_fact(clause: Clause) -> bool:
    return not clause.body and not any(type(arg) in (Var, Compound) for arg in clause.head.args)


def _indexed(rows: list[Row], known: tuple[bool, ...]) -> AnswerFunction:
    if True not in known:
        return lambda _, args: rows
    place = known.index(True)
    index = defaultdict(list)
    for row in rows:
        index[row[place]].append(row)
    return lambda _, args: index.get(args[place], [])


class _ClauseCompiler:
    """Follows a clause from left to right, keeping track of which variables have values."""

    def __init__(self, program: Program, clause: Clause, counted: bool) -> None:
        self.program, self.clause, self.counted = program, clause, counted
        self.where = program.where(clause)
        self.places: dict[object, int] = {"answers": 0}
        self.bound: set[Var] = set()
        self.unsure: set[Var] = set()  # given a value on only one side of a ";"

    def rule(self, known: tuple[bool, ...], outputs: Sequence[Term], enough: bool) -> CompiledRule:
        ignored = Variable(self.place("ignored"), True)
        pairs = zip(self.clause.head.args, known, strict=True)
        head = [self.pattern(arg) if given else ignored for arg, given in pairs]
        start = Step()
        last = self.extend(start, self.clause.body)
        last.then(machine.Keep([self.value(term) for term in outputs], 0, enough))
        return CompiledRule(head, start, len(self.places), self.where)

    def error(self, problem: str) -> FovealError:
        return self.program.error(self.clause, problem)

    def place(self, owner: object) -> int:
        return self.places.setdefault(owner, len(self.places))

    def is_known(self, term: Term) -> bool:
        return self.bound.issuperset(variables(term))

    def value(self, term: Term) -> Value:
        self.program.steps += 1
        if type(term) is Var:
            if term not in self.bound:
                raise self.error(
                    f"{show(term)} is used before it has a value; put a goal that finds it first"
                )
            return Variable(self.place(term), False)
        if type(term) is Compound:
            return Applied(make_list, [self.value(part) for part in self.list_parts(term)])
        return Value(term)

    def pattern(self, term: Term) -> Value:
        if type(term) is Compound:
            return ListPattern([self.pattern(part) for part in self.list_parts(term)])
        if type(term) is Var and term not in self.bound:
            if term in self.unsure:
                raise self.error(f"{show(term)} gets a value on only one side of a ';'")
            self.bound.add(term)
            self.program.steps += 1
            return Variable(self.place(term), True)
        return self.value(term)

    def list_parts(self, term: Compound) -> tuple[Term, ...]:
        if term.name != "[|]":
            raise self.error(f"{show(term)[:40]} cannot be an argument; use a name, number, variable or list")
        return term.args

    def arithmetic(self, term: Term) -> Value:
        if type(term) is Compound and term.key in FUNCTIONS:
            return Applied(FUNCTIONS[term.key], [self.arithmetic(part) for part in term.args])
        if type(term) not in (Var, int, float):
            raise self.error(f"{show(term)[:40]} is not arithmetic that a theory can do")
        return self.value(term)

    def extend(self, last: Step, goals: Sequence[Compound]) -> Step:
        """Adds goals to a chain, and returns its new last step."""
        for goal in goals:
            self.program.steps += 1
            if self.program.steps > MAX_STEPS:
                raise self.error(f"the theory compiles to more than the limit of {MAX_STEPS:,} steps")
            if goal.key in CONTROL or goal.key == ("\\=", 2):
                first, end = self.control(goal)
                last.then(first)
                last = end
            else:
                last = last.then(self.special(goal) if goal.key in SPECIAL else self.call(goal))
        return last

    def chain(self, goal: Compound, end: Step | None = None) -> Step:
        start = Step()
        self.extend(start, conjuncts(goal)).then(end or Step())
        return start

    def call(self, goal: Compound) -> Step:
        goal = self.program.unaliased(goal)
        primitive = self.program.primitives.get(goal.key)
        if primitive and primitive.field and self.is_known(goal.args[0]):
            subject, result = (*goal.args, True)[:2]
            return machine.Read(primitive.field, self.value(subject), self.pattern(result))
        if primitive and primitive.partners and [*map(self.is_known, goal.args)] == [True, False]:
            subject, partner = goal.args
            return machine.Follow(primitive.partners, self.value(subject), self.pattern(partner), self.where)
        needs = primitive.needs if primitive else ()
        known = tuple(place in needs or self.is_known(arg) for place, arg in enumerate(goal.args))
        inputs = [self.value(arg if given else None) for arg, given in zip(goal.args, known, strict=True)]
        callee = self.program.declare(goal.key, known, self.counted)
        return Call(callee, inputs, [self.pattern(arg) for arg in goal.args], self.where)

    def special(self, goal: Compound) -> Step:
        left, right = goal.args
        if goal.name in TESTS:
            return machine.Compare(TESTS[goal.name], self.arithmetic(left), self.arithmetic(right))
        if goal.name in IDENTITY:
            identical = Applied(same, [self.value(left), self.value(right)])
            return MatchPattern(identical, Value(IDENTITY[goal.name]))
        if goal.name == "is":
            return MatchPattern(Applied(number, [self.arithmetic(right)]), self.pattern(left))
        if self.is_known(left):
            left, right = right, left
        return MatchPattern(self.value(right), self.pattern(left))

    def control(self, goal: Compound) -> tuple[Step, Step]:
        """The first and last steps of a control construct."""
        if goal.name in ("findall", "aggregate_all"):
            return self.gather(goal)
        if goal.name in (";", "->"):
            return self.branch(goal)
        before = set(self.bound), set(self.unsure)
        if goal.name == "forall":
            denied = Compound(",", (*conjuncts(goal.args[0]), Compound("\\+", (goal.args[1],))))
        else:
            denied = Compound("=", goal.args) if goal.name == "\\=" else goal.args[0]
        for side in goal.args if goal.name == "\\=" else ():
            if type(side) is Var:
                self.value(side)  # with no value yet it could never hold, which nobody means
        condition = self.chain(denied)
        self.bound, self.unsure = before
        join = Step()
        return Branch(condition, None, join, self.where), join

    def branch(self, goal: Compound) -> tuple[Step, Step]:
        left, right = goal.args if goal.name == ";" else (goal, None)
        join, before, condition = Step(), (set(self.bound), set(self.unsure)), None
        if left.key == ("->", 2):
            condition, left = self.chain(left.args[0]), left.args[1]
        first = self.chain(left, join)
        if right is None:
            return Branch(condition, first, None, self.where), join
        bound, unsure = self.bound, self.unsure
        self.bound, self.unsure = before
        second = self.chain(right, join)
        self.unsure |= unsure | (bound ^ self.bound)
        self.bound &= bound
        return Branch(condition, first, second, self.where), join

    def gather(self, goal: Compound) -> tuple[Step, Step]:
        kind, terms = aggregation(goal)
        if kind not in AGGREGATES or len(terms) != (kind != "count"):
            raise self.error("aggregate_all takes count, sum(X), max(X), min(X) or bag(X)")
        before = set(self.bound), set(self.unsure), self.counted
        self.counted = True
        place, start = self.place(object()), Step()
        last = self.extend(start, conjuncts(goal.args[1]))
        kept = [self.value(t) if kind == "bag" else Applied(number, [self.arithmetic(t)]) for t in terms]
        last.then(machine.Keep(kept, place, False))
        self.bound, self.unsure, self.counted = before
        gather = machine.Gather(start, place)
        result = ListPattern([self.pattern(goal.args[2]), Value(())])
        return gather, gather.then(MatchPattern(Applied(AGGREGATES[kind], [Variable(place, False)]), result))
