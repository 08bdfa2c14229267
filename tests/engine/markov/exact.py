"""Markov logic by the book, to check the engine against: every grounding, and every labelling."""

import itertools
import math

import numpy as np

from foveal.engine.markov import UNKNOWN, Network, Rules
from foveal.engine.markov.rules import HARD
from foveal.engine.markov.syntax import Fact, facts_of, statements
from foveal.engine.markov.weights import shifts_of


def network(text, people, evidence, labels=None, **options):
    net = Network(Rules.parse(text), **options)
    for person in people:
        net.add_person(person)
    for blob in evidence:
        net.observe(blob)
    for blob, atoms in evidence.items():
        net.observe(blob, atoms)
    for blob, person in (labels or {}).items():
        net.label(blob, person)
    return net


def marginals(net, blobs):
    return np.array([list(net.marginals(blob).values()) for blob in blobs])


def rules_and_priors(text):
    rules = []
    for line in statements(text):
        predicates = {fact.predicate for fact in facts_of(line.formula)}
        if "Label" in predicates:
            rules.append((line, []))
        elif predicates == {"="}:
            rules[-1][1].append(line)
    return rules


def holds(formula, values, fact_holds):
    if isinstance(formula, Fact):
        return fact_holds(formula, values)
    parts = [holds(part, values, fact_holds) for part in formula.parts]
    match formula.operator:
        case "!":
            return ~parts[0]
        case "=>":
            return ~parts[0] | parts[1]
        case "<=>":
            return parts[0] == parts[1]
    return sum(1 * part for part in parts) >= (1 if formula.operator == "v" else len(parts))


def joint(snapshot):
    """The probability of every labelling, with an axis for each blob. Variables a, b and c are blobs."""
    blobs, people = list(snapshot.evidence), [UNKNOWN, *snapshot.people]
    facts = {(a.predicate, (b, *a.args)) for b, atoms in snapshot.evidence.items() for a in atoms}
    constants = sorted({arg for _, args in facts for arg in args} - {*blobs, *people})
    states = dict(zip(blobs, np.indices((len(people),) * len(blobs)), strict=True))
    shifts = shifts_of(snapshot.weights)

    def fact_holds(fact, values):
        args = tuple(values[name] if is_variable else name for name, is_variable in fact.terms)
        if fact.predicate == "Label":
            return states[args[0]] == people.index(args[1])
        return np.bool_(args[0] == args[1] if fact.predicate == "=" else (fact.predicate, args) in facts)

    scores = np.zeros((len(people),) * len(blobs))
    for rule, priors in rules_and_priors(snapshot.rules):
        names = sorted({term.name for f in facts_of(rule.formula) for term in f.terms if term.is_variable})
        domains = [blobs if name in "abc" else people if name in "opq" else constants for name in names]
        for chosen in itertools.product(*domains):
            values = dict(zip(names, chosen, strict=True))
            used = [values[name] for name in names if name in "abc"]
            if len(set(used)) == len(used):
                weight, tie = HARD if rule.hard else rule.weight or 0.0, ""
                for prior in priors:
                    if holds(prior.formula, values, fact_holds):
                        weight, tie = prior.weight, prior.text
                weight += shifts.get((rule.text, tie), 0)
                weight += shifts.get((rule.text, tuple(values[name] for name in rule.plus)), 0)
                scores = scores + weight * holds(rule.formula, values, fact_holds)
    for blob, (person, not_people) in snapshot.labels.items():
        for state, other in enumerate(people):
            if other in not_people or person not in (None, other):
                scores[states[blob] == state] = -math.inf
    odds = np.exp(scores - scores.max())
    return odds / odds.sum()


def exact_marginals(snapshot):
    every = joint(snapshot)
    return np.array(
        [np.moveaxis(every, axis, 0).reshape(len(every), -1).sum(1) for axis in range(every.ndim)]
    )
