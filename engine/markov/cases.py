"""Rewrites a formula as a sum of cases, each of which needs only atoms that are present.

The truth of a formula is a polynomial in the truth of its atoms: `A ^ !B => L` is 1 - A(1 - B)(1 - L).
Terms without a Label atom are the same for every labelling, and go. Each remaining product of evidence
atoms is a case. It is zero unless all of them hold, so it can be grounded by a join over the evidence,
whatever negations and disjunctions the rule was written with.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from .syntax import Fact, Formula, RuleError, Statement, Term, facts_of

MAX_ATOMS = 6  # evidence atoms in one rule; likewise comparisons
MAX_BLOBS = 3


@dataclass(frozen=True, eq=False)
class RuleCase:
    """A join over the evidence, and what each of its results adds to a labelling's score."""

    atoms: tuple[Fact, ...]  # ordered so that each mentions a blob that is already bound
    blobs: tuple[str, ...]  # variables; the join starts from the first, which is labelled
    linked: str | None  # the other labelled blob
    people: tuple[Term, ...]  # of the Label atoms, the first blob's first
    keys: tuple[str, ...]  # the bound variables on which the score depends
    comparisons: tuple[Fact, ...]
    # Indexed by the truth of each comparison, then by whether each Label atom is in the product.
    coefficients: NDArray[np.int64]

    @property
    def reach(self) -> int:
        """How many mentions away from the first blob a change of evidence can matter."""
        own = all(atom.terms[0].name == self.blobs[0] for atom in self.atoms)
        return 0 if own and len(self.blobs) == 1 + bool(self.linked) else len(self.blobs) - 1


def cases_of(statement: Statement, kinds: Mapping[str, str]) -> tuple[RuleCase, ...]:
    """`kinds` tells which variables are a "blob" and which a "person"."""
    facts = facts_of(statement.formula)
    labels = [fact for fact in facts if fact.predicate == "Label"]
    comparisons = [fact for fact in facts if fact.predicate == "="]
    atoms = [fact for fact in facts if fact.predicate not in ("Label", "=")]
    blobs = [name for name, kind in kinds.items() if kind == "blob"]
    if not 1 <= len(labels) <= 2:
        raise RuleError(statement.line, f"a rule needs one or two Label atoms, and this has {len(labels)}")
    if max(len(atoms), len(comparisons)) > MAX_ATOMS or len(blobs) > MAX_BLOBS:
        limits = f"{MAX_ATOMS} evidence atoms, {MAX_ATOMS} comparisons and {MAX_BLOBS} blobs"
        raise RuleError(statement.line, f"a rule may have at most {limits}")

    # Starting from the blob that holds the evidence lets a new blob be grounded alone.
    labels.sort(key=lambda label: -sum(atom.terms[0] == label.terms[0] for atom in atoms))
    blobs.sort(key=lambda name: name != labels[0].terms[0].name)
    polynomial = _polynomial(statement.formula, atoms, comparisons, labels)
    other = labels[-1].terms[0].name
    people = tuple(label.terms[1] for label in labels)
    matters = {*statement.plus, *_variables(comparisons), *(term.name for term in people if term.is_variable)}
    needed = _variables(facts) - {blobs[0]} - {term.name for term in people if term.is_variable}

    cases = []
    for chosen in np.ndindex(polynomial.shape[: len(atoms)]):
        if polynomial[chosen].any():
            present = [atom for atom, is_in in zip(atoms, chosen, strict=True) if is_in]
            joined = _join_order(present, blobs)
            if len(joined) < len(present) or needed - _variables(joined):
                raise RuleError(statement.line, _unbound(needed - _variables(joined), blobs))
            keys = tuple(sorted(matters & _variables(joined) - set(blobs)))
            linked = None if other == blobs[0] else other
            table = polynomial[chosen]
            cases.append(RuleCase(joined, tuple(blobs), linked, people, keys, tuple(comparisons), table))
    if not cases:
        raise RuleError(statement.line, "this rule is equally true whatever the labels are")
    return tuple(cases)


def truth(formula: Formula, known: Mapping[Fact, NDArray[np.bool_]]) -> NDArray[np.bool_]:
    """Evaluates a formula over arrays that broadcast together."""
    if isinstance(formula, Fact):
        return known[formula]
    parts = [truth(part, known) for part in formula.parts]
    if formula.operator == "!":
        return ~parts[0]
    if formula.operator == "=>":
        return ~parts[0] | parts[1]
    combine = {"^": np.logical_and, "v": np.logical_or, "<=>": np.equal}[formula.operator]
    return np.asarray(reduce(combine, parts))


def _polynomial(
    formula: Formula, atoms: list[Fact], comparisons: list[Fact], labels: list[Fact]
) -> NDArray[np.int64]:
    """An axis for each fact, and always two for labels. Comparisons stay as a truth table."""
    facts = [*atoms, *comparisons, *labels]
    axes = np.indices((2,) * (len(atoms) + len(comparisons) + 2), dtype=bool)
    table = truth(formula, dict(zip(facts, axes, strict=False))).astype(np.int64)
    for axis in (*range(len(atoms)), -2, -1):
        table = np.diff(table, axis=axis, prepend=0)
    table[..., 0, 0] = 0
    return table


def _variables(facts: list[Fact] | tuple[Fact, ...]) -> set[str]:
    return {term.name for fact in facts for term in fact.terms if term.is_variable}


def _join_order(atoms: list[Fact], blobs: list[str]) -> tuple[Fact, ...]:
    """The atoms that can be reached from the first blob, those that a bound blob holds first."""
    ordered: list[Fact] = []
    bound = {blobs[0]}
    while near := [atom for atom in atoms if atom not in ordered and bound & _variables([atom])]:
        ordered.append(min(near, key=lambda atom: atom.terms[0].name not in bound))
        bound |= _variables(ordered) & set(blobs)
    return tuple(ordered)


def _unbound(names: set[str], blobs: list[str]) -> str:
    if apart := sorted(names & set(blobs)):
        return f"evidence that must hold has to link the blobs {blobs[0]} and {apart[0]}"
    return f"the variable {min(names)} has to appear in evidence that must hold for the rule to matter"
