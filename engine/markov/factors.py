"""Factors: what one grounding of a rule adds to the score of each state. Groundings share them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .cases import RuleCase, truth
from .rules import Rule
from .syntax import MAX_WEIGHT, Fact, Term, facts_of
from .weights import Key

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

_FAINT = 1e-3  # stands for a prior of 0 when links are ranked, since learning may make it more


class Grid(NamedTuple):
    """A factor's ground formulas: one for each value of the person variables that evidence leaves free."""

    first: Indices  # the state in the first Label atom
    second: Indices
    coefficients: NDArray[np.int64]  # of the products (formula, has first atom, has second atom)
    priors: Indices  # which of the rule's priors applies
    constants: list[tuple[str, ...]]  # of the + variables


class Table(NamedTuple):
    """Scores: own[x] + other[y] + same[x] if x == y, + cross[x, y]. One-blob factors have only `own`."""

    own: Floats
    other: Floats | None = None
    same: Floats | None = None
    cross: Floats | None = None


class Factor:
    """One case of a rule, with the constants that the evidence gave it."""

    __slots__ = ("bound", "case", "index", "pull", "rule", "size", "table")

    def __init__(self, rule: Rule, case: RuleCase, constants: tuple[str, ...]) -> None:
        self.rule, self.case = rule, case
        self.bound = dict(zip(case.keys, constants, strict=True))
        self.pull = rule if rule.pulls else None  # links of one pulling rule are rationed together
        self.size = 0.0  # the strongest prior reward for two labels together
        self.table = Table(np.zeros(0))
        self.index = -1  # in the solver

    def weigh(self, states: Mapping[str, int], shifts: Mapping[Key, float]) -> None:
        """Fills in the table for these people and learned weights."""
        grid, text, count = self.grid(states), self.rule.text, len(states)
        weights = np.array([prior.weight for prior in self.rule.priors])[grid.priors]
        joint = grid.coefficients[:, 1, 1]
        if joint.any():
            sizes = joint * np.where(weights == 0, _FAINT, weights)
            self.size = float(sizes[np.abs(sizes).argmax()])
        if shifts and not self.rule.hard:
            tied = np.array([shifts.get((text, prior.text), 0.0) for prior in self.rule.priors])
            alone = [shifts.get((text, constants), 0.0) for constants in grid.constants]
            weights = np.clip(weights + tied[grid.priors] + alone, -MAX_WEIGHT, MAX_WEIGHT)

        def total(places: Indices, coefficients: NDArray[np.int64], size: int = count) -> Floats:
            return np.bincount(places, coefficients * weights, size).astype(np.float64)

        apart = joint * (grid.first != grid.second)
        own = total(grid.first, grid.coefficients[:, 1, 0])
        other = total(grid.second, grid.coefficients[:, 0, 1])
        same = total(grid.first, joint - apart)
        if self.case.linked is None:
            self.table = Table(own + other + same)
        elif apart.any():
            cross = total(grid.first * count + grid.second, apart, count * count)
            self.table = Table(own, other, same, cross.reshape(count, count))
        else:
            self.table = Table(own, other, same)

    def grid(self, states: Mapping[str, int]) -> Grid:
        people = self.case.people
        free = list(dict.fromkeys(t.name for t in people if t.is_variable and t.name not in self.bound))
        known = all(term.name in free or self._constant(term) in states for term in people)
        count = len(states) ** len(free) if known else 0
        places = dict(zip(free, np.divmod(np.arange(count), len(states))[::-1], strict=False))
        names = np.array(list(states) if free else [], dtype=object)

        def state(term: Term) -> Indices:
            if term.is_variable and term.name in places:
                return np.asarray(places[term.name])
            return np.full(count, states.get(self._constant(term), 0))

        def value(term: Term) -> NDArray[np.object_]:
            if term.is_variable and term.name in places:
                return np.asarray(names[places[term.name]])
            return np.full(count, self._constant(term), dtype=object)

        def equal(fact: Fact) -> NDArray[np.bool_]:
            return np.equal(value(fact.terms[0]), value(fact.terms[1]), dtype=bool)

        outcomes = tuple(equal(fact).astype(np.intp) for fact in self.case.comparisons)
        coefficients = np.broadcast_to(self.case.coefficients[outcomes], (count, 2, 2))
        priors = np.zeros(count, np.intp)
        for index, (_, test, _) in enumerate(self.rule.priors):
            if test is not None:
                priors[truth(test, {fact: equal(fact) for fact in facts_of(test)})] = index
        columns = [value(Term(name, True)).tolist() for name in self.rule.plus]
        constants = [tuple(column[index] for column in columns) for index in range(count)]
        return Grid(state(people[0]), state(people[-1]), coefficients, priors, constants)

    def _constant(self, term: Term) -> str:
        # Blobs are never keys. Their variables stand for themselves: different variables, different blobs.
        return self.bound.get(term.name, f"?{term.name}") if term.is_variable else term.name
