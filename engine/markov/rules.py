"""A rules file: checked, typed and ready to ground."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..errors import FovealError
from .cases import RuleCase, cases_of
from .syntax import Fact, Formula, RuleError, Statement, Term, facts_of, statements
from .values import UNKNOWN

MAX_RULES = 200
MAX_CASES = 1000  # in a file; each `v` or `!` among a rule's evidence doubles that rule's
MAX_PRIORS = 200  # lines under one rule
HARD = 30.0  # finite, so that hard rules which contradict each other still leave an answer

Place = tuple[str, int]  # a predicate and one of its arguments


class Prior(NamedTuple):
    """The starting weight of those constants that pass a test. They are also learned together."""

    text: str
    test: Formula | None
    weight: float


@dataclass(frozen=True, eq=False)
class Rule:
    line: int
    text: str
    hard: bool
    plus: tuple[str, ...]
    priors: tuple[Prior, ...]  # the rule's own comes first; the last that fits wins
    cases: tuple[RuleCase, ...]
    reads: frozenset[str]

    @property
    def pulls(self) -> bool:
        """Whether it rewards two blobs for agreeing. Such links echo each other, so they are rationed."""
        first = self.cases[0]
        signs = {-1 if prior.weight < 0 else 1 for prior in self.priors}
        rewarded = any((first.coefficients[..., 1, 1] * sign > 0).any() for sign in signs)
        return first.linked is not None and rewarded and not self.hard


@dataclass(frozen=True, eq=False)
class Rules:
    """Weighted first-order rules over the query `Label(blob, person)`."""

    text: str
    origin: str
    rules: tuple[Rule, ...]
    arities: Mapping[str, int]
    kinds: Mapping[Place, str]  # the arguments that hold a "blob" or a "person"

    @classmethod
    def parse(cls, text: str, origin: str = "rules") -> "Rules":
        """Raises FovealError, with `origin` and the line, for anything that is not supported."""
        try:
            lines = list(statements(text))
            formulas = [line for line in lines if not _is_prior(line)]
            arities = _arities(formulas)
            kinds = _kinds(formulas)
            return cls(text, origin, _rules(lines, kinds), arities, kinds)
        except RuleError as error:
            raise FovealError(f"{origin}:{error}") from None

    def check_evidence(self, supplied: Mapping[str, int]) -> None:
        """Refuses a rule that could never apply because its evidence is not among that supplied."""
        for rule in self.rules:
            for name in sorted(rule.reads):
                where = f"{self.origin}:{rule.line}"
                if name not in supplied:
                    raise FovealError(f"{where}: there is no {name}; the evidence is {', '.join(supplied)}")
                if supplied[name] != self.arities[name]:
                    raise FovealError(f"{where}: {name} takes {supplied[name]} arguments")


def _is_prior(line: Statement) -> bool:
    return all(fact.predicate == "=" for fact in facts_of(line.formula))


def _is_declaration(line: Statement) -> bool:
    if not isinstance(line.formula, Fact) or line.weight is not None or line.hard or line.plus:
        return False
    return all(term.is_variable for term in line.formula.terms)


def _atoms(line: Statement) -> list[Fact]:
    return [fact for fact in facts_of(line.formula) if fact.predicate != "="]


def _arities(lines: Iterable[Statement]) -> dict[str, int]:
    arities = {"Label": 2}
    for line in lines:
        for predicate, terms in _atoms(line):
            if (arity := arities.setdefault(predicate, len(terms))) != len(terms):
                raise RuleError(line.line, f"{predicate} takes {arity} arguments, not {len(terms)}")
    return arities


def _kinds(lines: list[Statement]) -> dict[Place, str]:
    """Finds the blobs and people: by declaration, or by sharing a variable with Label or a first argument."""
    kinds: dict[Place, str] = {("Label", 1): "person"}
    for line in lines:
        for predicate, terms in _atoms(line):
            kinds[predicate, 0] = "blob"
            for index, term in enumerate(terms):
                if _is_declaration(line) and term.name in ("blob", "person"):
                    _settle_kind(kinds, (predicate, index), term.name, line)
    rules = [line for line in lines if not _is_declaration(line)]
    if len(rules) > MAX_RULES:
        raise RuleError(rules[MAX_RULES].line, f"a file may hold at most {MAX_RULES} rules")
    while rules:
        before = len(kinds)
        for line in rules:
            _spread_kinds(line, kinds)
        if len(kinds) == before:
            break
    return kinds


def _spread_kinds(line: Statement, kinds: dict[Place, str]) -> None:
    variables = _variable_kinds(line, kinds)
    for predicate, terms in _atoms(line):
        for index, term in enumerate(terms):
            if term.is_variable and term.name in variables:
                _settle_kind(kinds, (predicate, index), variables[term.name], line)


def _settle_kind(kinds: dict[Place, str], place: Place, kind: str, line: Statement) -> None:
    if kinds.setdefault(place, kind) != kind:
        raise RuleError(line.line, f"argument {place[1] + 1} of {place[0]} is a {kinds[place]}, not a {kind}")


def _variable_kinds(line: Statement, kinds: Mapping[Place, str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for predicate, terms in _atoms(line):
        for index, term in enumerate(terms):
            if kind := kinds.get((predicate, index)):
                _check_constant(term, kind, line)
                if term.is_variable and found.setdefault(term.name, kind) != kind:
                    raise RuleError(line.line, f"{term.name} stands for both a blob and a person")
    return found


def _check_constant(term: Term, kind: str | None, line: Statement) -> None:
    if kind == "blob" and not term.is_variable:
        raise RuleError(line.line, f"a blob is a variable, in lower case, and {term.name!r} is not")
    if kind == "person" and term != Term(UNKNOWN, False) and not term.is_variable:
        raise RuleError(line.line, f"rules name nobody but {UNKNOWN}: write +o to learn a weight a person")


def _check_comparisons(line: Statement, variables: Mapping[str, str]) -> None:
    for predicate, terms in facts_of(line.formula):
        if predicate == "=":
            for term, other in (terms, terms[::-1]):
                _check_constant(other, variables.get(term.name) if term.is_variable else None, line)


def _rules(lines: list[Statement], kinds: Mapping[Place, str]) -> tuple[Rule, ...]:
    rules: dict[str, Rule] = {}
    last: Rule | None = None
    variables: dict[str, str] = {}
    for line in lines:
        if _is_prior(line):
            _check_comparisons(line, variables)
            last = _with_prior(last, line)
        elif _is_declaration(line):
            continue
        elif line.text in rules:
            raise RuleError(line.line, f"this rule is already on line {rules[line.text].line}")
        else:
            variables = _variable_kinds(line, kinds)
            last = _rule(line, variables)
            if len(last.cases) + sum(len(rule.cases) for rule in rules.values()) > MAX_CASES:
                raise RuleError(line.line, f"the rules' evidence may combine in at most {MAX_CASES:,} ways")
        rules[last.text] = last
    return tuple(rules.values())


def _rule(line: Statement, variables: Mapping[str, str]) -> Rule:
    _check_comparisons(line, variables)
    if any(variables.get(name) == "blob" for name in line.plus):
        raise RuleError(line.line, "a blob cannot take a +, because each is seen only once")
    prior = Prior("", None, HARD if line.hard else line.weight or 0.0)
    reads = frozenset(atom.predicate for atom in _atoms(line)) - {"Label"}
    return Rule(line.line, line.text, line.hard, line.plus, (prior,), cases_of(line, variables), reads)


def _with_prior(rule: Rule | None, line: Statement) -> Rule:
    if rule is None or rule.hard or line.weight is None:
        raise RuleError(
            line.line, "comparisons alone set a prior: give a weight, under a rule that is not hard"
        )
    for fact in facts_of(line.formula):
        for term in fact.terms:
            if term.is_variable and term.name not in rule.plus:
                raise RuleError(
                    line.line,
                    f'{term.name} is not a + variable of the rule above; for a constant write "{term.name}"',
                )
    if len(rule.priors) > MAX_PRIORS:
        raise RuleError(line.line, f"a rule may have at most {MAX_PRIORS} priors")
    return replace(rule, priors=(*rule.priors, Prior(line.text, line.formula, line.weight)))
